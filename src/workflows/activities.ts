import { ActivityCancellationType, type ActivityOptions } from "@temporalio/workflow";

/** For a task's activities. Temporal's UI shows `summary`. */
export function optionsFor(summary: string): ActivityOptions {
  return {
    summary,
    // The heartbeat is what notices a dead worker. Commands and model calls keep their own deadlines.
    startToCloseTimeout: "366 days",
    heartbeatTimeout: "3s",
    retry: { initialInterval: "100ms", maximumInterval: "1s" },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  };
}
