// What passes between a webhook's workflow and the worker.

export const WEBHOOK_WORKFLOW = "webhook";
export const STATE_QUERY = "state";
/** `failing`: it waits for another try. */
export type DeliveryState = "untried" | "failing" | "over";

/** The event that a webhook tells of. */
export interface Delivery {
  taskId: string;
  eventId: number;
}

export interface Try extends Delivery {
  isLast: boolean;
}

export interface Retry {
  fault: string;
  retryAfterMs: number;
}

export interface WebhookActivities {
  sendWebhook(input: Try): Promise<Retry | undefined>;
}
