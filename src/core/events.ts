import type { PendingItem, Resolution, Step, Task, TaskStatus } from "./task.js";

export interface EventData {
  status: { status: TaskStatus; reason?: string };
  plan: NonNullable<Task["plan"]> & { revision: number };
  step: Step;
  message: { role: "user" | "assistant"; text: string; reasoning?: string };
  tool_call: { id: string; name: string; arguments: object; summary: string };
  /** `screenshot` is a path in the workspace. */
  tool_result: { id: string; name: string; text: string; isError: boolean; screenshot?: string };
  pending: PendingItem;
  resolved: { id: string } & (Resolution | { withdrawn: true });
  notice: { text: string };
  /** Live text. A new `attempt` for the same `id` replaces what came before it. */
  delta: { id: string; attempt: string; kind: "text" | "reasoning" | "output"; text: string };
}

export type EventType = keyof EventData;
export type EventDraft<T extends EventType = EventType> = {
  [K in T]: { type: K; step?: string; data: EventData[K] };
}[T];
export type TaskEvent = EventDraft & { at: string };

/** An event on its way to a viewer. Deltas are not stored, and have no id. */
export interface StreamedEvent {
  id?: number;
  event: TaskEvent;
}
