import { continueAsNew, proxyActivities, sleep, workflowInfo } from "@temporalio/workflow";
import type { ScheduleActivities } from "../core/schedule.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;

const { fire } = proxyActivities<ScheduleActivities>({
  startToCloseTimeout: "1 day",
  heartbeatTimeout: "3s",
  retry: { initialInterval: "200ms", maximumInterval: "30s" },
});

/** What a Temporal Schedule starts. While it is open Temporal starts no other, so missed times become one. */
export async function firing(scheduleId: string): Promise<void> {
  for (let ms = FIRST_WAIT_MS; (await fire({ scheduleId, at: Date.now() })) === "wait"; ms *= 1.5) {
    await sleep(Math.round(Math.min(ms, LONGEST_WAIT_MS)));
    if (workflowInfo().continueAsNewSuggested) await continueAsNew<typeof firing>(scheduleId);
  }
}
