import { snapshotWorkspace } from "../computer/snapshots/snapshots.js";
import type { Snapshot } from "../core/snapshot.js";
import type { Attempt, Dependencies } from "./dependencies.js";

/** For `addSnapshot`, in the transaction that tells of the change. */
export function takeSnapshot({ machine, boxes }: Dependencies, taskId: string, { signal }: Attempt): Promise<Snapshot> {
  return snapshotWorkspace(machine(taskId).dirs, boxes.settings.sandbox.snapshots, signal);
}
