import { ROOT_THREAD } from "../core/entries.js";
import type { TaskRecord } from "../core/task-record.js";
import type { TaskChange } from "../store/task-change.js";
import { takeOver } from "../tasks/take-over.js";

/** Has an open task go on from the journal alone, in a new workflow. `what` is as in "The task was ...". */
export async function queueAgain(change: TaskChange, what: string, notice: string): Promise<void> {
  const { state } = change.task;
  if (state.cancelRow !== undefined) return change.end("cancelled");
  change.notice(ROOT_THREAD, notice);
  // The new workflow asks each open question again, under the same id.
  change.stopWaiting(() => true);
  await change.forgetApplied("ask/");
  await takeOver(change, { what, runsTheRest: true });
  Object.assign(state, { needsPlace: undefined, needsRoom: undefined });
  change.setStatus("queued");
  await change.post("wake");
}

export const workflowIdsOf = ({ id, state }: TaskRecord) => [
  id,
  ...(state.plan?.steps.map(({ thread }) => `${id}.${thread}`) ?? []),
];
