import { NOTE, ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { droppedSteps, publicPlan, readySteps, unfinishedSteps } from "../core/plan.js";
import { planMarkdown } from "../core/plan-text.js";
import type { Activities, Change } from "../core/protocol.js";
import { hasEnded, type TaskStatus } from "../core/task.js";
import { agentNameOf, stepOf, type TaskRecord } from "../core/task-record.js";
import { isDiskFull } from "../store/disk.js";
import type { TaskChange } from "../store/task-change.js";
import { reportOf } from "./briefs.js";
import { LAST_WORD } from "./closing.js";
import type { Attempt, Dependencies } from "./dependencies.js";

const NUDGE =
  "You are repeating the same call and getting the same result, which is no progress. If you have what you need, give your answer now. If not, try something different, or call terminate. One more repeat stops your work.";
const NO_PLANS_LEFT =
  "This plan was refused: you have reached the limit on new plans. Call terminate, with status blocked or failure if work is left.";

export async function record(
  dependencies: Dependencies,
  { taskId, change }: { taskId: string; change: Change },
  attempt: Attempt,
): Promise<TaskStatus> {
  const { task } = await dependencies.journal.change(taskId, (tx) => tx.once(attempt.key, () => apply(tx, change)));
  if (change.type === "plan" || change.type === "steps") await mirrorPlan(dependencies, task);
  return task.status;
}

async function apply(tx: TaskChange, change: Change): Promise<unknown> {
  const { id: taskId, state, status } = tx.task;
  if (hasEnded(status)) return;
  switch (change.type) {
    case "plan": {
      const dropped = droppedSteps(state.plan, change.plan).map(({ title }) => title);
      if (dropped.length > 0) state.dropped = [...(state.dropped ?? []), ...dropped];
      Object.assign(state, { plan: change.plan, needsNewPlan: undefined, steered: undefined });
      return tx.emit({ type: "plan", data: { ...publicPlan(change.plan), revision: change.plan.revision } });
    }
    case "steps":
      return tx.changeSteps(change.changes);
    case "timer":
      if (change.reason) state.timers[change.thread] = change.reason;
      else delete state.timers[change.thread];
      return;
    case "nudge":
      await tx.append(change.thread, { turn: change.turn, kind: "note", position: NOTE.nudge, body: { text: NUDGE } });
      return tx.notice(change.thread, "The model is repeating itself, and was told so.");
    case "lastWord":
      await tx.append(change.thread, {
        turn: change.turn,
        kind: "note",
        position: NOTE.lastWord,
        body: { text: LAST_WORD },
      });
      return tx.notice(change.thread, "The model still repeats itself, and was told to end with what it has.");
    case "planRefused":
      return tx.appendResult({ taskId, thread: ROOT_THREAD, ...change }, "planning", {
        text: NO_PLANS_LEFT,
        isError: true,
      });
    case "report": {
      const { turn, position } = change;
      if (state.plan && readySteps(state.plan).length === 0) state.steered = undefined;
      const text = state.plan ? await reportOf(tx, taskId, state.plan) : "";
      if (position === undefined)
        return tx.append(ROOT_THREAD, { turn, kind: "note", position: NOTE.report, body: { text } });
      const isError = unfinishedSteps(state.plan).some((step) => step.reason);
      return tx.appendResult({ taskId, thread: ROOT_THREAD, turn, position }, "planning", { text, isError });
    }
  }
}

export async function startSteps(
  dependencies: Dependencies,
  { taskId, threads }: { taskId: string; threads: string[] },
  attempt: Attempt,
): ReturnType<Activities["startSteps"]> {
  const { result, task } = await dependencies.journal.change(taskId, (tx) =>
    tx.once(attempt.key, async () => {
      if (await tx.hasUnreadMessages({ taskId, thread: ROOT_THREAD })) return "unread" as const;
      const isSkipped = (thread: string) => stepOf(tx.task, thread)?.status === "skipped";
      tx.changeSteps(
        threads.filter((thread) => !isSkipped(thread)).map((thread) => ({ thread, status: "in_progress" })),
      );
      tx.task.state.steered = undefined;
      const started = [];
      for (const thread of threads) {
        const agent = dependencies.profiles.read().find(agentNameOf(tx.task, thread));
        const turnCap = typeof agent === "string" ? undefined : agent.budget.turns;
        started.push({ thread, turn: await tx.nextTurn({ taskId, thread }), turnCap });
      }
      return started;
    }),
  );
  await mirrorPlan(dependencies, task);
  return result;
}

export async function takeSteering(
  { journal }: Dependencies,
  { taskId }: { taskId: string },
  attempt: Attempt,
): ReturnType<Activities["takeSteering"]> {
  const { result } = await journal.change(taskId, (tx) =>
    tx.once(attempt.key, async () => {
      const { status, state } = tx.task;
      const controls = hasEnded(status) ? [] : (state.steering?.splice(0) ?? []);
      state.steered = [...(state.steered ?? []), ...controls];
      return controls;
    }),
  );
  return result;
}

export async function mirrorPlan({ machine }: Dependencies, { id, state: { plan } }: TaskRecord): Promise<void> {
  if (!plan) return;
  await machine(id)
    .workspace.write(".tenax/todo.md", planMarkdown(plan))
    .catch((error) => {
      // The agent may have put something else in its place, which is no reason to stop its task.
      if (!(error instanceof Refusal || isDiskFull(error))) throw error;
    });
}
