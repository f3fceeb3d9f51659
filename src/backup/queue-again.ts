import { ROOT_THREAD } from "../core/entries.js";
import type { TaskChange } from "../store/task-change.js";
import { type Handover, takeOver } from "../tasks/take-over.js";

/** Has an open task go on from the journal alone, in a new workflow. */
export async function queueAgain(
  change: TaskChange,
  how: Pick<Handover, "what" | "losesHome">,
  notice: string,
): Promise<void> {
  const { state } = change.task;
  if (state.cancelRow !== undefined) return change.end("cancelled");
  change.notice(ROOT_THREAD, notice);
  // The new workflow asks each open question again, under the same id.
  change.stopWaiting(() => true);
  await change.forgetApplied("ask/");
  await takeOver(change, { ...how, runsTheRest: true });
  Object.assign(state, { needsPlace: undefined, needsRoom: undefined });
  change.setStatus("queued");
  await change.post("wake");
}
