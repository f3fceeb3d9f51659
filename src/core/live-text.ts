// The text that is being written at this moment: tokens of a reply, and a command's output. It is never stored.
import type { TaskEvent } from "./events.js";
import { MAX_TEXT_CHARS } from "./limits.js";
import { hasEnded } from "./task.js";

export type Delta = Extract<TaskEvent, { type: "delta" }>;

/** Whether a stored event makes live text out of date. */
export function supersedes(event: TaskEvent, delta: Delta): boolean {
  if (event.at < delta.at) return false;
  if (event.type === "status") return hasEnded(event.data.status);
  if (event.step !== delta.step) return false;
  if (event.type === "tool_result") return event.data.id === delta.data.id;
  if (event.type === "step") return event.data.status !== "in_progress";
  return event.type === "tool_call" || (event.type === "message" && event.data.role === "assistant");
}

/** The live text after an event, as one delta for each id and kind. A very long one keeps its end. */
export function liveAfter(live: readonly Delta[], event: TaskEvent): Delta[] {
  if (event.type !== "delta") return live.filter((delta) => !supersedes(event, delta));
  const { id, attempt, kind } = event.data;
  const current = live.filter(({ data }) => data.id !== id || data.attempt === attempt);
  const earlier = current.find(({ data }) => data.id === id && data.kind === kind);
  if (!earlier) return [...current, event];
  const whole = earlier.data.text + event.data.text;
  const text = whole.length > 2 * MAX_TEXT_CHARS ? whole.slice(-MAX_TEXT_CHARS) : whole;
  return current.map((delta) => (delta === earlier ? { ...event, data: { ...event.data, text } } : delta));
}
