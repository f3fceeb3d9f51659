import { defineQuery, proxyActivities, setHandler, sleep } from "@temporalio/workflow";
import { type Delivery, type DeliveryState, STATE_QUERY, type WebhookActivities } from "../core/webhook.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
/** The waits between tries, as the Standard Webhooks specification gives them. */
const WAITS_MS = [5000, 5 * MINUTE, 30 * MINUTE, ...[2, 5, 10, 14, 20, 24].map((hours) => hours * HOUR)];
/** So that the webhooks of a batch do not all come back in the same moment. */
const JITTER = 0.1;

const { sendWebhook } = proxyActivities<WebhookActivities>({
  startToCloseTimeout: "1 day",
  heartbeatTimeout: "3s",
  retry: { initialInterval: "200ms", maximumInterval: "1 minute" },
});

export async function webhook(delivery: Delivery): Promise<void> {
  let state: DeliveryState = "untried";
  setHandler(defineQuery(STATE_QUERY), () => state);
  for (const waitMs of [...WAITS_MS, undefined]) {
    const failure = await sendWebhook({ ...delivery, isLast: waitMs === undefined });
    state = failure ? "failing" : "over";
    if (!failure || waitMs === undefined) return;
    await sleep(Math.round(Math.max(waitMs * (1 + JITTER * Math.random()), failure.retryAfterMs)));
  }
}
