import { WorkflowExecutionAlreadyStartedError } from "@temporalio/client";
import { type Delivery, type DeliveryState, STATE_QUERY, WEBHOOK_WORKFLOW } from "../core/webhook.js";
import { inTime, type Temporal } from "./connect.js";

const workflowIdOf = ({ taskId, eventId }: Delivery) => `webhook-${taskId}-${eventId}`;

export class WebhookWorkflows {
  constructor(
    private readonly temporal: Temporal,
    private readonly taskQueue: string,
  ) {}

  /** An event has one workflow, however often this is called. */
  async start(delivery: Delivery): Promise<void> {
    await inTime(this.temporal, (client) =>
      client.workflow.start(WEBHOOK_WORKFLOW, {
        workflowId: workflowIdOf(delivery),
        workflowIdReusePolicy: "REJECT_DUPLICATE",
        taskQueue: this.taskQueue,
        args: [delivery],
        workflowTaskTimeout: "3s",
      }),
    ).catch((error) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
  }

  /** Those that are neither delivered nor given up. */
  async owed(): Promise<Delivery[]> {
    const { workflow } = this.temporal.client;
    const query = `TaskQueue = "${this.taskQueue}" AND WorkflowType = "${WEBHOOK_WORKFLOW}" AND ExecutionStatus = "Running"`;
    const owed: Delivery[] = [];
    for await (const { workflowId } of workflow.list({ query })) {
      const [, taskId, eventId] = /^webhook-(.+)-(\d+)$/.exec(workflowId) ?? [];
      // The search may lag.
      const isOpen = (await workflow.getHandle(workflowId).describe()).status.name === "RUNNING";
      if (taskId && isOpen) owed.push({ taskId, eventId: Number(eventId) });
    }
    return owed;
  }

  stateOf(delivery: Delivery): Promise<DeliveryState> {
    return inTime(this.temporal, (client) => client.workflow.getHandle(workflowIdOf(delivery)).query(STATE_QUERY));
  }
}
