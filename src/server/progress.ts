import type { TaskEvent } from "../core/events.js";

/** What a calling agent is told of an event while it waits, if anything. The first line can stand alone. */
export function describeProgress({ type, data }: TaskEvent): string | undefined {
  if (type === "plan")
    return [`Plan: ${data.title}`, ...data.steps.map(({ id, title }) => `${id}. ${title}`)].join("\n");
  if (type === "step") return `Step ${data.id} is ${data.status.replace("_", " ")}: ${data.title}`;
  return type === "tool_call" ? data.summary : undefined;
}
