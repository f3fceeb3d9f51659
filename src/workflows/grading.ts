import type { GradingActivities, TrialRef } from "../core/trials.js";
import { Site } from "./site.js";

/** Takes a trial whose task has ended to a worker, which has the sandboxes, the models and the workspace. */
export function grading(ref: TrialRef): Promise<void> {
  const { gradeTrial } = new Site().following<GradingActivities>({
    startToCloseTimeout: "1 day",
    heartbeatTimeout: "3s",
    retry: { initialInterval: "200ms", maximumInterval: "30s" },
  });
  return gradeTrial(ref);
}
