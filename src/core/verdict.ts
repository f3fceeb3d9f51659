import { type JsonObject, objectsIn } from "./json.js";

/** A judge's `{passed, reason}`. Small models leave a quote open, which is read where it can mean only one thing. */
export function verdictIn(text: string): JsonObject | undefined {
  const whole = objectsIn(text).findLast(({ passed }) => typeof passed === "boolean");
  if (whole || text.split('"passed"').length !== 2) return whole;
  const [, passed, reason] = /^\s*\{\s*"passed":\s*(true|false),\s*"reason":\s*"(.+)\}\s*$/s.exec(text) ?? [];
  return reason ? { passed: passed === "true", reason } : undefined;
}
