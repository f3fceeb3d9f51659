import { ROOT_THREAD } from "../../core/entries.js";
import { hasEnded } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import type { SharedFiles } from "../../files/shared-files.js";
import { placeOn, storedPlacementOf } from "../../store/hosts.js";
import type { Journal } from "../../store/journal.js";

/**
 * Makes the host's folder of a task that ended before `before` count no more, if the objects have all of its workspace.
 * True if the folder may then be removed. Call it with the folder locked.
 */
export async function evict(
  { journal, files, host }: { journal: Journal; files: SharedFiles; host: string },
  taskId: string,
  before: Date,
): Promise<boolean> {
  const isDue = ({ status, state }: TaskRecord) => hasEnded(status) && (state.endedAt ?? "") < before.toISOString();
  if (!isDue(await journal.load(taskId))) return false;
  // As after a crash in the middle of this. What is left of the folder must not be recorded.
  if (!(await storedPlacementOf(journal.access, taskId))?.isRestored || !files.hasCopy(taskId)) return true;
  // A cancel takes no snapshot.
  const snapshot = await files.record(taskId);
  if (!("id" in snapshot) || snapshot.leftOut) return false;
  const { result } = await journal.change(taskId, async (change) => {
    if (!isDue(change.task) || (await storedPlacementOf(change.access, taskId))?.host !== host) return false;
    await change.addSnapshot(snapshot, ROOT_THREAD);
    await placeOn(change.access, taskId, host);
    return true;
  });
  return result;
}
