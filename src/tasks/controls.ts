// What a person can do to a task. Each is one change to the journal; telling the workflow comes after.
import { DEFAULT_BUDGET, describeReached, reached, spentOf } from "../core/budget.js";
import { Refusal } from "../core/errors.js";
import { hasEnded, type PendingItem, type Resolution } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import type { TaskChange } from "../store/task-change.js";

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

export async function postMessage(change: TaskChange, text: string): Promise<void> {
  const { status } = change.task;
  await change.post("message", text);
  change.emit({ type: "message", data: { role: "user", text } });
  if (hasEnded(status)) change.reopen(status === "blocked");
}

export async function resolvePending(change: TaskChange, pendingId: string, resolution: Resolution): Promise<void> {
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
  if ("always" in resolution && resolution.always) {
    if (!resolution.approve || !item.grants)
      throw new Refusal("invalid", `"always" goes only with a yes to an item that offers it.`);
    state.granted = [...(state.granted ?? []), ...item.grants];
  }
  state.pending = state.pending.filter((each) => each !== item);
  change.emit({ type: "resolved", step: item.step, data: { id: item.id, ...resolution } });
  await change.post("resolution");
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

/** On a task that has not ended, it only cuts a wait for the model short. */
export async function resume(change: TaskChange): Promise<void> {
  const { status } = change.task;
  if (status === "completed") throw new Refusal("conflict", "The task is completed. Send it a message to go on.");
  await change.post(hasEnded(status) ? "resume" : "wake");
  if (hasEnded(status)) change.reopen(true);
}

export async function requestCancel(change: TaskChange): Promise<void> {
  const { status, state } = change.task;
  if (status === "completed" || status === "failed") {
    throw new Refusal("conflict", `The task has already ended as ${status}.`);
  }
  // Nothing runs for these, so no worker has anything to stop.
  if (status === "queued" || status === "blocked") await change.end("cancelled");
  else if (status !== "cancelled") state.cancelRow = await change.post("cancel");
}
