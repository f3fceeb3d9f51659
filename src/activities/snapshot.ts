import { snapshotWorkspace } from "../computer/snapshots/snapshots.js";
import { messageOf } from "../core/errors.js";
import type { Snapshot } from "../core/snapshot.js";
import type { Attempt, Dependencies } from "./dependencies.js";

/** On a cluster, why the workspace is on this host alone. */
export const whyUnsaved = ({ sharedFiles }: Dependencies, snapshot: Snapshot | false): string | undefined =>
  sharedFiles && snapshot && "fault" in snapshot ? `The workspace could not be saved (${snapshot.fault}).` : undefined;

/**
 * For `addSnapshot`, in the transaction that tells of the change. On a cluster it is in the objects by then.
 * `withBasis` is for when the set-up has run.
 */
export async function takeSnapshot(
  { machine, boxes, sharedFiles }: Dependencies,
  taskId: string,
  { signal, isCancelled }: Attempt,
  withBasis = false,
): Promise<Snapshot> {
  if (!sharedFiles) return snapshotWorkspace(machine(taskId).dirs, boxes.settings.sandbox.snapshots, signal);
  // The snapshot is the only way for the files to leave this host, so not even a cancel cuts it short.
  const record = () => sharedFiles.record(taskId, { withBasis });
  return sharedFiles.waiting(taskId, signal, record).catch((error) => {
    if (isCancelled()) return { fault: messageOf(error) };
    throw error;
  });
}
