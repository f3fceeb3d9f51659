// What a person can do to a task. Each is one change to the journal; telling the workflow comes after.

import { sha256 } from "../computer/hash.js";
import { DEFAULT_BUDGET, describeReached, reached, spentOf } from "../core/budget.js";
import { type Actor, isYes } from "../core/callers.js";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { fromDenial, fromMark, fromMessage, fromReplan, isCorrection } from "../core/lesson-corrections.js";
import { draftSteps } from "../core/plan-draft.js";
import { controlFor, type StepControl } from "../core/steering.js";
import { hasEnded, type Mark, type PendingItem, type Resolution } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import { clipMiddle } from "../core/text.js";
import { recordApproval } from "../store/approvals.js";
import type { TaskChange } from "../store/task-change.js";
import { proposeCorrection, withdrawCorrection } from "./memories.js";

const MAX_RECORDED_CHARS = 8000;
const APPROVAL = { takes: ["approve"], advice: 'an approval: send {"approve": true or false}' };
const RESPONSES: Record<PendingItem["kind"], { takes: string[]; advice: string }> = {
  question: { takes: ["answer"], advice: 'a question: send {"answer": text}' },
  budget: {
    takes: ["budget", "approve"],
    advice: 'about the budget: send {"budget": new limits} or {"approve": true or false}',
  },
  approval: APPROVAL,
  plan: APPROVAL,
};

export const saidKeyOf = (key: string): string => `said/${sha256(key)}`;

/**
 * With a key, what a person said may be sent again when the reply to it was lost. Messages and answers share their
 * keys, because a question may have come or gone by then.
 */
export async function onceFor(
  change: TaskChange,
  key: string | undefined,
  said: string,
  make: () => Promise<void>,
): Promise<void> {
  if (key === undefined) return make();
  const first = await change.once(saidKeyOf(key), () => make().then(() => sha256(said)));
  if (first !== sha256(said)) throw new Refusal("conflict", "This Idempotency-Key was used for something else.");
}

export async function postMessage(change: TaskChange, text: string): Promise<void> {
  const { status } = change.task;
  await change.post("message", text);
  change.emit({ type: "message", data: { role: "user", text } });
  if (hasEnded(status)) change.reopen(status === "blocked");
}

/** A person's own message, which may correct what the agent has done. */
export async function sendMessage(change: TaskChange, text: string): Promise<void> {
  await postMessage(change, text);
  if (isCorrection(text) && (await change.lastEntry({ taskId: change.task.id, thread: ROOT_THREAD }, "reply")))
    await proposeCorrection(change, fromMessage(change.asStored(text)));
}

export async function resolvePending(
  change: TaskChange,
  pendingId: string,
  resolution: Resolution,
  by?: Actor,
): Promise<void> {
  const { state } = change.task;
  const item = state.pending.find(({ id }) => id === pendingId);
  if (!item) {
    throw new Refusal("not_found", `The task waits for no item ${JSON.stringify(pendingId)}. It may have an answer.`);
  }
  const { takes, advice } = RESPONSES[item.kind];
  if (!takes.some((field) => field in resolution)) throw new Refusal("invalid", `The item ${item.id} is ${advice}.`);
  const { thread, turn, position } = item.call;
  if (item.kind === "budget") changeBudget(change.task, resolution);
  else await change.append(thread, { turn, kind: "resolution", position, body: resolution });
  if ("steps" in resolution && resolution.steps) {
    if (!resolution.approve || item.kind !== "plan")
      throw new Refusal("invalid", `"steps" goes only with a yes to a plan.`);
    draftSteps(resolution.steps);
  }
  if ("always" in resolution && resolution.always) {
    if (!resolution.approve || !item.grants)
      throw new Refusal("invalid", `"always" goes only with a yes to an item that offers it.`);
    state.granted = [...(state.granted ?? []), ...item.grants];
  }
  state.pending = state.pending.filter((each) => each !== item);
  change.emit({ type: "resolved", step: item.step, data: { id: item.id, ...resolution, by } });
  if (by && item.kind !== "question") {
    const text = clipMiddle(item.text, MAX_RECORDED_CHARS);
    await recordApproval(change, { kind: item.kind, text, approved: isYes(resolution), resolution, by });
  }
  await change.post("resolution");
  if (item.kind !== "budget" && "approve" in resolution && !resolution.approve && resolution.reason?.trim())
    await proposeCorrection(change, fromDenial(item, change.asStored(resolution.reason)));
}

/** New limits replace the old ones. A plain yes allows as much again as the task began with. */
function changeBudget({ spec, state }: TaskRecord, resolution: Resolution): void {
  const spent = spentOf(state.meter);
  if ("budget" in resolution) {
    const before = reached(state.budget, spent);
    state.budget = { ...state.budget, ...resolution.budget };
    const still = reached(state.budget, spent);
    if (before.some((kind) => !still.includes(kind))) return;
    throw new Refusal(
      "invalid",
      `A budget is a total, and the task has used ${describeReached(state.budget, spent)}. Give more.`,
    );
  }
  state.isBudgetDenied = "approve" in resolution && !resolution.approve;
  const allowance = { ...DEFAULT_BUDGET, ...spec.budget };
  if (!state.isBudgetDenied)
    for (const kind of reached(state.budget, spent)) state.budget[kind] = spent[kind] + allowance[kind];
}

export function pause(change: TaskChange): void {
  const { status, state } = change.task;
  if (hasEnded(status)) throw new Refusal("conflict", `The task has already ended as ${status}.`);
  state.isPaused = true;
  change.takeUp();
}

export async function steerStep(
  change: TaskChange,
  verb: StepControl["verb"],
  stepId: string,
  by?: Actor,
): Promise<void> {
  const { status, state } = change.task;
  state.steering = [...(state.steering ?? []), controlFor(state.plan, verb, stepId)];
  await change.post("resume");
  if (hasEnded(status)) return change.reopen(false);
  if (status === "queued" || state.plan?.steps.some((step) => step.status === "in_progress")) return;
  // The plan is not running, and goes on only when the root says so. The root may be asleep, or asking what to do.
  const text = `I have ${verb === "retry" ? "asked for a retry of" : "skipped"} step ${stepId}. Reply with a sentence and no tool call, and the plan goes on.`;
  const question = state.pending.find(({ kind }) => kind === "question");
  await (question ? resolvePending(change, question.id, { answer: text }, by) : postMessage(change, text));
}

export async function requestNewPlan(change: TaskChange, reason: string | undefined, by?: Actor): Promise<void> {
  const { spec, state, status } = change.task;
  if (spec.mode === "direct") throw new Refusal("conflict", 'The task has the mode "direct", and makes no plan.');
  const waiting = state.pending.find(({ kind }) => kind === "plan");
  if (waiting) await resolvePending(change, waiting.id, { approve: false }, by);
  await postMessage(change, `Make a new plan. ${reason ?? ""}`.trim());
  state.needsNewPlan = true;
  if (hasEnded(status)) state.release = false;
  if (reason?.trim()) await proposeCorrection(change, fromReplan(change.asStored(reason)));
}

/** It replaces an earlier mark, and the lesson that that one proposed. */
export async function markTask(change: TaskChange, { right, note: given }: Omit<Mark, "at">): Promise<void> {
  const { status, state } = change.task;
  if (!hasEnded(status)) throw new Refusal("conflict", `The task is ${status}. Mark it once it has ended.`);
  const note = given ? change.asStored(given) : undefined;
  const { mark: earlier, answer } = state;
  if (earlier?.right === right && earlier.note === note) return;
  state.mark = { right, note, at: new Date().toISOString() };
  change.notice(ROOT_THREAD, `The user marked the task ${right ? "right" : "wrong"}${note ? `: ${note}` : "."}`);
  if (earlier?.note && !earlier.right) await withdrawCorrection(change, fromMark(earlier.note, answer));
  if (note && !right) await proposeCorrection(change, fromMark(note, answer));
}

/** On a task that has not ended, it ends a pause and cuts a wait for the model short. */
export async function resume(change: TaskChange): Promise<void> {
  const { status } = change.task;
  if (status === "completed") throw new Refusal("conflict", "The task is completed. Send it a message to go on.");
  change.task.state.isPaused = undefined;
  await change.post(hasEnded(status) ? "resume" : "wake");
  if (hasEnded(status)) change.reopen(true);
}

export async function requestCancel(change: TaskChange): Promise<void> {
  const { status, state } = change.task;
  if (status === "completed" || status === "failed") {
    throw new Refusal("conflict", `The task has already ended as ${status}.`);
  }
  // Nothing runs for these, so no worker has anything to stop.
  if ((status === "queued" && !state.needsPlace) || status === "blocked") return change.end("cancelled");
  if (status === "cancelled") return;
  state.cancelRow = await change.post("cancel");
  change.takeUp();
}
