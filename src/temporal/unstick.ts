import type { NativeConnection } from "@temporalio/worker";
import { workflowIdsOf } from "../core/task-record.js";
import type { JournalReader } from "../store/reader.js";

/** Temporal offers a workflow's next step to the worker that had the last, and waits a second for one that has died. */
export async function unstickRunningTasks(journal: JournalReader, connection: NativeConnection, namespace: string) {
  for (const id of await journal.idsWithStatus(["running"])) {
    for (const workflowId of workflowIdsOf(await journal.load(id))) {
      // A step that has not begun has no workflow.
      await connection.workflowService.resetStickyTaskQueue({ namespace, execution: { workflowId } }).catch(() => {});
    }
  }
}
