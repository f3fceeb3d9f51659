import { WorkflowNotFoundError } from "@temporalio/client";
import { tsToDate } from "@temporalio/common";
import { Refusal } from "../core/errors.js";
import { TASK_WORKFLOW } from "../core/protocol.js";
import type { Log } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import { openTemporal, type Temporal } from "./connect.js";

/** A worker's poll lasts a minute at most. */
const POLL_MS = 75_000;

/** For a restore: ends the workflows of tasks and steps, which stand at another moment than the journal does. */
export async function endWorkflows(
  settings: Settings,
  taskQueue: string,
  knownIds: string[],
  log: Log,
  say: (line: string) => void,
): Promise<void> {
  const temporal = await openTemporal(settings, log, say);
  const { client, namespace, options, close } = temporal;
  try {
    const { pollers } = await client.workflowService.describeTaskQueue({ namespace, taskQueue: { name: taskQueue } });
    if (
      pollers.some(({ lastAccessTime }) => lastAccessTime && Date.now() - tsToDate(lastAccessTime).getTime() < POLL_MS)
    ) {
      throw new Refusal(
        "conflict",
        `The home that was backed up still works for Temporal at ${options.address}. Stop it and wait two minutes, or restore for another Temporal.`,
      );
    }
    await terminateWorkflows(temporal, taskQueue, knownIds, "The home was restored from a backup.");
  } finally {
    await close();
  }
}

/** Those of tasks and steps. */
export async function terminateWorkflows(
  { client }: Temporal,
  taskQueue: string,
  knownIds: string[],
  reason: string,
): Promise<void> {
  // The search may lag, so the journal's ids count too.
  const ids = new Set(knownIds);
  const query = `TaskQueue = "${taskQueue}" AND WorkflowType IN ("${TASK_WORKFLOW}", "step") AND ExecutionStatus = "Running"`;
  for await (const { workflowId } of client.workflow.list({ query })) ids.add(workflowId);
  for (const id of ids) {
    await client.workflow
      .getHandle(id)
      .terminate(reason)
      .catch((error) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      });
  }
}
