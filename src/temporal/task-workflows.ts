// All that Tenax asks of Temporal from outside a workflow.
import { WorkflowNotFoundError } from "@temporalio/client";
import {
  AGENT_ATTRIBUTE,
  STATUS_ATTRIBUTE,
  STEER_SIGNAL,
  TASK_WORKFLOW,
  type TaskInput,
  WAKE_SIGNAL,
} from "../core/protocol.js";
import type { TaskRecord } from "../core/task-record.js";
import { clip, escapeMarkdown, oneLine } from "../core/text.js";
import { inTime, type Temporal } from "./connect.js";

const SHOWN_PROMPT_CHARS = 2000;

/** `gone` is a workflow that ended by itself, or that Temporal does not know. */
export type WorkflowState = "open" | "gone" | "stopped" | "broken";

export class TaskWorkflows {
  /** `temporal` may start the server, so it is called only when the server is needed. */
  constructor(
    private readonly temporal: () => Promise<Temporal>,
    private readonly taskQueue: string,
  ) {}

  /** Tells the task's workflow to look in the journal, and opens one if there is none. */
  wake({ id, spec }: TaskRecord): Promise<unknown> {
    return this.call(({ client, searchable }) => {
      const input: TaskInput = { taskId: id, prompt: clip(spec.prompt, SHOWN_PROMPT_CHARS), searchable };
      const attributes = Object.entries({ [STATUS_ATTRIBUTE]: "queued", [AGENT_ATTRIBUTE]: spec.agent });
      return client.workflow.signalWithStart(TASK_WORKFLOW, {
        workflowId: id,
        taskQueue: this.taskQueue,
        args: [input],
        signal: WAKE_SIGNAL,
        staticSummary: escapeMarkdown(oneLine(spec.prompt, 90)),
        workflowTaskTimeout: "3s",
        typedSearchAttributes: searchable
          ? attributes.map(([name, value]) => ({ key: { name, type: "KEYWORD" }, value }))
          : [],
      });
    });
  }

  async steer(taskId: string): Promise<void> {
    await this.call(({ client }) => client.workflow.getHandle(taskId).signal(STEER_SIGNAL)).catch(unlessClosed);
  }

  async cancel(taskId: string, run: string): Promise<void> {
    await this.call(({ client }) => client.workflow.getHandle(taskId, run).cancel()).catch(unlessClosed);
  }

  async terminate(taskId: string, run: string, reason: string): Promise<void> {
    await this.call(({ client }) => client.workflow.getHandle(taskId, run).terminate(reason)).catch(unlessClosed);
  }

  async openRunOf(taskId: string): Promise<string | undefined> {
    const found = await this.describe(taskId);
    return found?.status.name === "RUNNING" ? found.runId : undefined;
  }

  async stateOf(taskId: string): Promise<WorkflowState> {
    const found = await this.describe(taskId);
    const status = found?.status.name ?? "COMPLETED";
    if (status === "COMPLETED") return "gone";
    if (status === "TERMINATED" || status === "CANCELLED") return "stopped";
    return status === "FAILED" || status === "TIMED_OUT" ? "broken" : "open";
  }

  /** The tasks whose workflow was stopped or broke after `since`. It may also name some that have gone on since. */
  stoppedSince(since: Date): Promise<string[]> {
    const query = [
      `TaskQueue = "${this.taskQueue}"`,
      `WorkflowType = "${TASK_WORKFLOW}"`,
      'ExecutionStatus IN ("Terminated", "Canceled", "Failed", "TimedOut")',
      `CloseTime > "${since.toISOString()}"`,
    ].join(" AND ");
    return this.call(async ({ client }) => {
      const ids: string[] = [];
      for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
      return ids;
    });
  }

  private describe(taskId: string) {
    return this.call(({ client }) => client.workflow.getHandle(taskId).describe()).catch(unlessClosed);
  }

  private async call<T>(use: (temporal: Temporal) => Promise<T>): Promise<T> {
    const temporal = await this.temporal();
    return inTime(temporal, () => use(temporal));
  }
}

export function workflowUrl({ uiUrl, namespace }: Temporal, taskId: string): string | undefined {
  return uiUrl && `${uiUrl}/namespaces/${encodeURIComponent(namespace)}/workflows/${taskId}`;
}

function unlessClosed(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}
