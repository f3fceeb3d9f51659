import { ROOT_THREAD } from "../core/entries.js";
import { releaseSteps, type StepChange } from "../core/plan.js";
import type { Opening } from "../core/protocol.js";
import { changesFor } from "../core/steering.js";
import { hasEnded } from "../core/task.js";
import { PLAN_REPORT } from "../store/history.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { firstTurnDue } from "./directed.js";
import { takeSnapshot } from "./snapshot.js";

/** A run starts from the journal alone, so that a task goes on even after Temporal has forgotten it. */
export async function open(
  dependencies: Dependencies,
  { taskId }: { taskId: string },
  attempt: Attempt,
): Promise<Opening | undefined> {
  const { journal, limits } = dependencies;
  if (hasEnded((await journal.load(taskId)).status)) return undefined;
  const snapshot = await takeSnapshot(dependencies, taskId, attempt);
  const { result } = await journal.change(taskId, async (change) => {
    const { status, spec, state } = change.task;
    if (hasEnded(status)) return undefined;
    await change.addSnapshot(snapshot, ROOT_THREAD, await change.historyOf(taskId).isUntouched());
    change.takeUp();
    change.stopWaiting(() => true);
    if (state.plan) {
      const orphans = state.plan.steps.filter((step) => step.status === "in_progress");
      const requeued = orphans.map(({ thread }): StepChange => ({ thread, status: "not_started" }));
      change.changeSteps(state.release ? releaseSteps(state.plan) : requeued);
    }
    const controls = state.steering ?? [];
    for (const control of controls) if (state.plan) change.changeSteps(changesFor(state.plan, control));
    Object.assign(state, { release: undefined, steering: undefined });
    const { turn, isReportDue } = await change.once(attempt.key, async () => ({
      turn: await (spec.isDirected ? firstTurnDue(change) : change.nextTurn({ taskId, thread: ROOT_THREAD })),
      isReportDue: (await change.takeUnfinished(PLAN_REPORT)) !== undefined,
    }));
    return { limits, turn, plan: state.plan, wasSteered: controls.length > 0 || isReportDue || undefined };
  });
  return result;
}
