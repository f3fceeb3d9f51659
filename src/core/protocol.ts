// What passes between workflows and activities. All of it is kept in Temporal's history, so it holds references
// and short summaries, and a change here must keep old histories replaying.

import type { CallRef, Claim, ThreadRef, TurnRef } from "./entries.js";
import type { Limits } from "./limits.js";
import type { ModelFailure } from "./model-failure.js";
import type { Plan, StepChange } from "./plan.js";
import type { PlanDraft } from "./plan-draft.js";
import type { StepControl } from "./steering.js";
import type { EndStatus, TaskStatus, Verifier } from "./task.js";

export const TASK_WORKFLOW = "task";
export const WAKE_SIGNAL = "wake";
/** Says that the journal has retries or skips of steps. */
export const STEER_SIGNAL = "steer";
export const STATUS_ATTRIBUTE = "TenaxStatus";
export const AGENT_ATTRIBUTE = "TenaxAgent";

/** In the id of a task's workflow, or of its step's or its webhook's. */
export const taskIdIn = (workflowId: string) => /^(?:webhook-)?([\da-z]{9}-[\da-z]{5})\b/.exec(workflowId)?.[1];

export interface TaskInput {
  taskId: string;
  /** The start of the prompt, for Temporal's UI. */
  prompt: string;
  /** Whether the namespace has Tenax's search attributes. */
  searchable: boolean;
}

export interface Opening {
  limits: Limits;
  turn: number;
  plan?: Plan;
  /** A person changed the plan while the task had ended. */
  wasSteered?: boolean;
}

/** How a thread ended. */
export interface Outcome {
  status: EndStatus;
  reason?: string;
  verifiedBy?: Verifier;
  /** The turn that holds the answer, where the model ended the thread itself. */
  claimTurn?: number;
  causedBy?: string;
  stoppedBy?: Stop;
}

/** What ended a thread that the model did not end itself. */
export type Stop = "turns" | "repeats" | "verification" | "unfinished plan" | "fault" | ModelFailure["kind"];

export interface ShortClaim extends Pick<Claim, "status" | "causedBy"> {
  reason?: string;
}

export interface Failed {
  kind: "failure";
  failure: ModelFailure;
}

/** The activity must wait, most often for a person. Call it again after the next wake, or after `forMs`. */
export interface Pending {
  kind: "pending";
  forMs?: number;
}

export const isPending = (result: { kind: string }): result is Pending => result.kind === "pending";

export interface CallSummary {
  position: number;
  summary: string;
  readOnly: boolean;
}

export interface Thought {
  kind: "reply";
  calls: CallSummary[];
  claim?: ShortClaim;
  /** A person's message was read in this turn. */
  heard?: boolean;
  /** If the thread is stuck after this turn, it gets one more, to hand over its output. */
  mayHaveLastWord?: boolean;
  inboxSeen: number;
}

/** No call has come for a while, in a task whose calls another agent makes. */
export interface Idle {
  kind: "idle";
  inboxSeen: number;
}

export interface Observed {
  kind: "observed";
  /** Stands for the call and its result. Absent where a repeat would be no sign of a loop. */
  digest?: string;
  whileWaiting?: boolean;
  /** The seconds that the call slept. */
  slept?: number;
  claim?: ShortClaim;
}

export type Verdict =
  | { kind: "verdict"; passed: boolean; reason: string; by?: Verifier; causedBy?: string }
  /** A message came in, which the thread must read before it may end. */
  | { kind: "unread" };

export type Change =
  | { type: "plan"; plan: Plan }
  | { type: "steps"; changes: StepChange[] }
  /** Starts the thread's wait on a timer or, with no reason, ends it. */
  | { type: "timer"; thread: string; reason?: string }
  | { type: "nudge" | "lastWord"; thread: string; turn: number }
  /** Tells the root where the plan stands: as the result of the call at `position`, or else before `turn`. */
  | { type: "report"; turn: number; position?: number }
  | { type: "planRefused"; turn: number; position: number };

export interface StartedStep {
  thread: string;
  turn: number;
  /** Its profile's, in place of the settings'. */
  turnCap?: number;
}

export interface Activities {
  /** Takes a task up. Gives nothing where it has ended and nothing new came in. */
  open(input: { taskId: string }): Promise<Opening | undefined>;
  think(input: TurnRef & { attempt: number }): Promise<Thought | (Failed & { inboxSeen: number }) | Pending | Idle>;
  act(input: CallRef): Promise<Observed | Pending | { kind: "plan"; draft: PlanDraft }>;
  verify(input: TurnRef): Promise<Verdict | Failed | Pending>;
  record(input: { taskId: string; change: Change }): Promise<TaskStatus>;
  /** Marks steps as running and gives each one's next turn, unless the root must first read a message. */
  startSteps(input: { taskId: string; threads: string[] }): Promise<StartedStep[] | "unread">;
  /** Gives the retries and skips that people have asked for, each once. */
  takeSteering(input: { taskId: string }): Promise<StepControl[]>;
  stopJobs(input: ThreadRef): Promise<void>;
  /** Ends the task. With `inboxSeen`, it refuses if a message came after that row. Gives the task's status. */
  finish(input: { taskId: string; outcome: Outcome; inboxSeen?: number }): Promise<TaskStatus>;
}

/** Named after the journal, so that homes which share a Temporal namespace never take each other's work. */
export function taskQueueOf(journalId: string): string {
  return `tenax-${journalId}`;
}
