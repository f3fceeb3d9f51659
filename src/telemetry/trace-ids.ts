// Ids follow from the journal, so that spans from any process, before a crash or after it, fall into one trace.
import { createHash } from "node:crypto";
import type { Work } from "../core/work.js";

const hexOf = (length: number, ...parts: unknown[]) =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, length);

/** Of the agent's span that stands for this work. */
export function idsOf({ taskId, runBegan, step }: Work): { traceId: string; spanId: string } {
  return { traceId: hexOf(32, taskId, runBegan), spanId: hexOf(16, taskId, runBegan, step?.thread, step?.began) };
}
