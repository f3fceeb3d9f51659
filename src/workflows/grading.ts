import { proxyActivities } from "@temporalio/workflow";
import type { GradingActivities, TrialRef } from "../core/trials.js";

const { gradeTrial } = proxyActivities<GradingActivities>({
  startToCloseTimeout: "1 day",
  heartbeatTimeout: "3s",
  retry: { initialInterval: "200ms", maximumInterval: "30s" },
});

/** Takes a trial whose task has ended to a worker, which has the sandboxes and the models. */
export function grading(ref: TrialRef): Promise<void> {
  return gradeTrial(ref);
}
