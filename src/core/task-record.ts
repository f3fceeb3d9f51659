// A task as the journal holds it, and the rules that follow from that.

import { describeRule, type Rule } from "./approval-rules.js";
import type { Budget } from "./budget.js";
import { type CallRef, ROOT_THREAD } from "./entries.js";
import type { TrialSpec } from "./evals.js";
import type { ImageRef } from "./images.js";
import { ancestors, type Plan, type PlanStep, publicPlan } from "./plan.js";
import type { Stop } from "./protocol.js";
import type { Repository } from "./repository.js";
import type { StepControl } from "./steering.js";
import type { FileInfo, Mark, NewTask, PendingItem, Task, TaskStatus, Used, Verifier } from "./task.js";
import { oneLine } from "./text.js";
import { type Meter, publicUsage } from "./usage.js";

/** What was asked for. It never changes, except that a trial loses its site when it ends. */
export interface TaskSpec
  extends Required<Pick<NewTask, "prompt" | "agent" | "mode" | "approvals" | "labels">>,
    Pick<
      NewTask,
      "model" | "check" | "network" | "approvePlan" | "outputSchema" | "image" | "setup" | "webhook" | "chat"
    >,
    Pick<Task, "forkedFrom" | "isOutputOfAgent" | "owner"> {
  repo?: Repository;
  /** What Tenax tells the model besides the prompt, such as the time of a scheduled run. */
  background?: string;
  trial?: TrialSpec;
  /** Another agent makes its calls, and no model is asked. */
  isDirected?: boolean;
  /** Whoever gave its check and its set-up may not approve, so the rules hold for them as for a model's commands. */
  hasUnapprovedCommands?: boolean;
  /** The limits that the request or the settings chose. */
  budget: Partial<Budget>;
  inputs: FileInfo[];
  /** The inputs that the model is shown. */
  images?: ImageRef[];
  createdAt: string;
  /** The host that holds the workspace. */
  host: string;
}

/** A request for more budget belongs to no thread, so that it stays when a step is stopped. */
export const BUDGET_WAITER = "budget";

export interface OpenPending extends Omit<PendingItem, "always"> {
  grants?: Rule[];
  call: Omit<CallRef, "taskId">;
}

export interface TaskState {
  reason?: string;
  answer?: string;
  output?: unknown;
  /** It has once completed with the output that its agent's profile asks for. */
  hasGivenOutput?: boolean;
  checkFilesChanged?: string[];
  verifiedBy?: Verifier;
  stoppedBy?: Stop;
  endedAt?: string;
  /** When each step that is in progress began and, under the root's thread, when the task was last reopened. */
  began?: Record<string, string>;
  plan?: Plan;
  used?: Used[];
  mark?: Mark;
  pending: OpenPending[];
  /** Why each thread that waits on a timer does so. */
  timers: Record<string, string>;
  files: FileInfo[];
  meter: Meter;
  budget: Budget;
  /** What each thread's model call that is under way is expected to use. */
  reserved: Record<string, Partial<Budget>>;
  isBudgetDenied?: boolean;
  /** What a person allowed for the rest of the task. */
  granted?: Rule[];
  /** The tools that each thread has loaded, oldest first. */
  loaded?: Record<string, string[]>;
  /** Digests of the notices that need not be given again. */
  told: string[];
  /** Since the task last completed, the root changed something itself. */
  rootChanged?: boolean;
  /** Since the task last completed, these unfinished steps were dropped from the plan. */
  dropped?: string[];
  /** The unfinished steps are to run again when the task is next taken up. */
  release?: boolean;
  isPaused?: boolean;
  /** It has waited, and is queued again because others have taken all the places. Its workflow is open. */
  needsPlace?: boolean;
  /** Why it waits for room on the disk. */
  needsRoom?: string;
  /** Retries and skips that the plan does not show yet. */
  steering?: StepControl[];
  /** Those that the workflow has taken, until a step starts or the root is told. */
  steered?: StepControl[];
  /** A person asked for a new plan, and the root has not made it yet. */
  needsNewPlan?: boolean;
  /** The set-up command has succeeded. */
  isSetUp?: boolean;
  /** The inbox row that asks for a cancel. */
  cancelRow?: number;
}

export interface TaskRecord {
  id: string;
  status: TaskStatus;
  spec: TaskSpec;
  state: TaskState;
  lastEvent: number;
  inboxLast: number;
  /** The last inbox row of which the workflow was told. */
  inboxWoken: number;
}

export function stepOf(task: TaskRecord, thread: string): PlanStep | undefined {
  return task.state.plan?.steps.find((step) => step.thread === thread);
}

/** The steps whose results the thread's step builds on. */
export function stepsBefore(task: TaskRecord, thread: string): PlanStep[] {
  const step = stepOf(task, thread);
  return step ? ancestors(task.state.plan?.steps ?? [], step) : [];
}

export const agentNameOf = (task: TaskRecord, thread: string): string => stepOf(task, thread)?.agent ?? task.spec.agent;

export const sleepingUntil = (time: Date) => `Sleeping until ${time.toISOString()}. A message wakes it.`;
/** Nothing for a timer that is no sleep. */
export const wakeTimeIn = (timer: string) => /^Sleeping until (\S+Z)/.exec(timer)?.[1];

/** A task that a worker has is `waiting` when it needs a person, or when all that could work is on a timer. */
export function liveStatus({ pending, timers, plan, isPaused, needsRoom }: TaskState): {
  status: TaskStatus;
  reason?: string;
} {
  if (isPaused) return { status: "waiting", reason: "Paused: nothing new starts until it is resumed." };
  if (needsRoom) return { status: "waiting", reason: needsRoom };
  const [item] = pending;
  if (item) {
    const needs = { question: "an answer", approval: "approval", plan: "approval", budget: "more budget" }[item.kind];
    return { status: "waiting", reason: `Waiting for ${needs}: ${oneLine(item.text, 200)}` };
  }
  const running = plan?.steps.filter((step) => step.status === "in_progress").map((step) => step.thread) ?? [];
  const reasons = (running.length > 0 ? running : [ROOT_THREAD]).map((thread) => timers[thread]);
  return reasons.every(Boolean) ? { status: "waiting", reason: reasons[0] } : { status: "running" };
}

export function publicPending({ id, kind, text, step, grants, steps, callId, diff }: OpenPending): PendingItem {
  return { id, kind, text, step, steps, callId, diff, always: grants?.map(describeRule) };
}

export function publicTask({ id, status, spec, state }: TaskRecord): Task {
  return {
    id,
    prompt: spec.prompt,
    agent: spec.agent,
    model: spec.model,
    owner: spec.owner,
    labels: spec.labels,
    createdAt: spec.createdAt,
    endedAt: state.endedAt,
    status,
    reason: state.reason,
    isPaused: state.isPaused,
    answer: state.answer,
    output: state.output,
    isOutputOfAgent: spec.isOutputOfAgent,
    checkFilesChanged: state.checkFilesChanged,
    repo: spec.repo?.source,
    forkedFrom: spec.forkedFrom,
    verifiedBy: state.verifiedBy,
    plan: state.plan && publicPlan(state.plan),
    used: state.used,
    mark: state.mark,
    pending: state.pending.map(publicPending),
    files: state.files,
    usage: publicUsage(state.meter),
    budget: state.budget,
  };
}

export const workflowIdsOf = ({ id, state }: TaskRecord) => [
  id,
  ...(state.plan?.steps.map(({ thread }) => `${id}.${thread}`) ?? []),
];
