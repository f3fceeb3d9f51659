// The journal's tables. Free text is always stored as JSON, which keeps NUL and half surrogate pairs intact.
import type { EntryKind } from "../core/entries.js";
import type { EventType } from "../core/events.js";
import type { TaskStatus } from "../core/task.js";
import type { AlertTables } from "./alert-tables.js";
import type { ChatTables } from "./chat-tables.js";
import type { ClusterTables } from "./cluster-tables.js";
import type { EvaluationTables } from "./evaluation-tables.js";
import type { FileTables } from "./file-tables.js";
import type { HostTables } from "./host-tables.js";
import type { MemoryTables } from "./memory-tables.js";
import type { SignInTables } from "./sign-in-tables.js";
import type { TokenTables } from "./token-tables.js";

/** A row that was written after this event of its task, and so no later than the next. A fork goes by that. */
export interface Dated {
  task_id: string;
  after_event: number;
}

export interface Schema
  extends FileTables,
    MemoryTables,
    EvaluationTables,
    SignInTables,
    AlertTables,
    TokenTables,
    ChatTables,
    ClusterTables,
    HostTables {
  meta: { name: string; value: string };
  /** The one row that changes. Writing transactions lock it. */
  tasks: {
    id: string;
    status: TaskStatus;
    state: string;
    last_event: number;
    inbox_last: number;
    /** The last inbox row of which the workflow was told. */
    inbox_woken: number;
  };
  requests: {
    task_id: string;
    spec: string;
    idempotency_key: string | null;
    digest: string | null;
    owner: string | null;
  };
  labels: { task_id: string; name: string; value: string };
  entries: Dated & { thread: string; turn: number; kind: EntryKind; position: number; body: string };
  inbox: Dated & { seq: number; kind: InboxKind; text: string | null };
  /** An event with `thread`, `turn` and `position` takes its text from that result, so that it is stored once. */
  events: {
    task_id: string;
    id: number;
    type: EventType;
    at: string;
    step: string | null;
    data: string;
    thread: string | null;
    turn: number | null;
    position: number | null;
  };
  /** `description` is JSON. */
  images: Dated & { hash: string; base64: string; description: string | null };
  /** The events of which a task's webhook is yet to be told. */
  webhooks: { task_id: string; event_id: number };
  /** The changes that were made, so that a retried activity makes none twice. */
  applied: { task_id: string; key: string; result: string };
  /** How the workspace stood from then on. */
  snapshots: Dated & { body: string };
  /** The lasting part of the task's state, as it stood until then. */
  past_states: Dated & { body: string };
  /** In a forked or restored task, the turn that a thread is to finish before it begins another. */
  unfinished: { task_id: string; thread: string; turn: number };
}

export type InboxKind = "task" | "message" | "resolution" | "resume" | "cancel" | "wake";
