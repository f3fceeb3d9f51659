import type { Actor } from "./callers.js";
import type { FileInfo, PendingItem, Resolution, Step, Task, TaskStatus } from "./task.js";

/** What a call gives people to look at, besides the text that the model saw. */
export interface Shown {
  /** The path of a picture of what the call saw. */
  screenshot?: string;
  /** The path of a Vega-Lite specification that it wrote. */
  chart?: string;
  /** What it changed in a file, as a unified diff. */
  diff?: string;
}

export interface EventData {
  status: { status: TaskStatus; reason?: string };
  plan: NonNullable<Task["plan"]> & { revision: number };
  step: Step;
  /** `files` are those that came with the prompt. */
  message: { role: "user" | "assistant"; text: string; reasoning?: string; files?: FileInfo[] };
  tool_call: { id: string; name: string; arguments: object; summary: string };
  tool_result: { id: string; name: string; text: string; isError: boolean } & Shown;
  pending: PendingItem;
  resolved: { id: string; by?: Actor } & (Resolution | { withdrawn: true });
  /** `memory` is the id of one that it proposes. */
  notice: { text: string; memory?: string };
  /** Live text. A new `attempt` for the same `id` replaces what came before it. */
  delta: { id: string; attempt: string; kind: "text" | "reasoning" | "output"; text: string };
}

/** Proxies and clients drop a stream that stays silent, so one says something this often. */
export const KEEP_ALIVE_MS = 15_000;

export const STORED_EVENT_TYPES = [
  "status",
  "plan",
  "step",
  "message",
  "tool_call",
  "tool_result",
  "pending",
  "resolved",
  "notice",
] as const;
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

export type StoredEvent = Required<StreamedEvent>;

/** With `after`, the first events that match; without, the last. */
export interface EventQuery {
  after?: number;
  before?: number;
  type?: (typeof STORED_EVENT_TYPES)[number];
  limit?: number;
}

/** What a task's WebSocket sends. `task` comes with stored events, and is at least as new as they are. */
export interface LiveUpdate {
  events: StreamedEvent[];
  task?: Task;
}
