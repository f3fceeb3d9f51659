// The public shapes of a task, as the API and the CLI give them.

import type { Budget } from "./budget.js";
import type { JsonObject } from "./json.js";
import type { DraftStep, ProposedStep } from "./plan-draft.js";
import type { Usage } from "./usage.js";

export const TASK_STATUSES = ["queued", "running", "waiting", "completed", "blocked", "failed", "cancelled"] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];
export type EndStatus = Extract<TaskStatus, "completed" | "blocked" | "failed" | "cancelled">;

export const STEP_STATUSES = [
  "not_started",
  "in_progress",
  "completed",
  "blocked",
  "failed",
  "skipped",
  "cancelled",
] as const;
export type StepStatus = (typeof STEP_STATUSES)[number];

export const MODES = ["auto", "plan", "direct"] as const;
export const APPROVAL_POLICIES = ["auto", "ask"] as const;
export const PENDING_KINDS = ["question", "approval", "budget", "plan"] as const;
export const VERIFIERS = ["check", "judge", "steps"] as const;
export type Verifier = (typeof VERIFIERS)[number];

/** `public` is the internet; `allow` is the internet and these private hosts. */
export type TaskNetwork = "none" | "public" | { allow: string[] };

export interface NewTask {
  prompt: string;
  agent?: string;
  model?: string;
  mode?: (typeof MODES)[number];
  approvals?: (typeof APPROVAL_POLICIES)[number];
  check?: string;
  network?: TaskNetwork;
  budget?: Partial<Budget>;
  files?: { path: string; base64: string }[];
  labels?: Record<string, string>;
  /** Each plan waits for a person, who may edit it. */
  approvePlan?: boolean;
  outputSchema?: JsonObject;
  /** A git URL, or a folder on the server. */
  repo?: string;
  image?: string;
  /** A command that runs once, before the first turn. */
  setup?: string;
  webhook?: string;
  /** A chat that is told its questions and its result, such as "slack:C0123". */
  chat?: string;
}

export interface FileInfo {
  path: string;
  size: number;
}

export interface Step {
  id: string;
  title: string;
  needs: string[];
  status: StepStatus;
  reason?: string;
  verifiedBy?: Exclude<Verifier, "steps">;
  /** The profile that the plan gave it to. Default: the task's. */
  agent?: string;
  /** The earlier step whose wrong result it failed on. */
  causedBy?: string;
}

/** Something that the team had stored, and that the agent was shown. */
export interface Used {
  kind: "knowledge" | "memory" | "skill";
  id: string;
  title: string;
  /** A file, an address, or the task that it came from. */
  source?: string;
}

/** A person's word on a task's result. */
export interface Mark {
  right: boolean;
  note?: string;
  at: string;
}

export interface PendingItem {
  id: string;
  kind: (typeof PENDING_KINDS)[number];
  text: string;
  step?: string;
  /** The rules that an approval with `always` adds, for the rest of the task. */
  always?: string[];
  /** For an approval: the id of its `tool_call`. */
  callId?: string;
  /** For the approval of an edit: what it would change, as a unified diff. */
  diff?: string;
  /** Those of a plan that waits for approval. */
  steps?: DraftStep[];
}

export type Resolution =
  | { answer: string }
  | { approve: boolean; reason?: string; always?: boolean; steps?: ProposedStep[] }
  | { budget: Partial<Budget> };

export interface Task {
  id: string;
  prompt: string;
  agent: string;
  model?: string;
  /** The user whose token started it. */
  owner?: string;
  labels: Record<string, string>;
  createdAt: string;
  endedAt?: string;
  status: TaskStatus;
  reason?: string;
  /** A person paused it, and `resume` goes on. */
  isPaused?: boolean;
  answer?: string;
  output?: unknown;
  /** The schema is the profile's and not the request's, so the answer is for people and the output goes beside it. */
  isOutputOfAgent?: boolean;
  verifiedBy?: Verifier;
  /** Files that the task's check runs or reads, and that the task changed. */
  checkFilesChanged?: string[];
  /** Where its repository came from. */
  repo?: string;
  forkedFrom?: { task: string; afterEvent: number };
  plan?: { title: string; rationale?: string; steps: Step[] };
  used?: Used[];
  mark?: Mark;
  pending: PendingItem[];
  files: FileInfo[];
  usage: Usage;
  /** The limits as they now stand. */
  budget: Budget;
  /** The task's page in Temporal's UI, where its address is known. */
  temporalUrl?: string;
}

export function hasEnded(status: TaskStatus): status is EndStatus {
  return status !== "queued" && status !== "running" && status !== "waiting";
}
