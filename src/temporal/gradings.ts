import { GRADING_WORKFLOW, type TrialRef } from "../core/trials.js";
import type { Temporal } from "./connect.js";

export class GradingWorkflows {
  constructor(
    private readonly temporal: Temporal,
    private readonly taskQueue: string,
  ) {}

  /** Starts the trial's workflow or joins it, and waits for its end. */
  async run({ evaluationId, position }: TrialRef, signal: AbortSignal): Promise<void> {
    const { client } = this.temporal;
    await client.withAbortSignal(signal, () =>
      client.workflow.execute(GRADING_WORKFLOW, {
        workflowId: `grading-${evaluationId}-${position}`,
        workflowIdConflictPolicy: "USE_EXISTING",
        taskQueue: this.taskQueue,
        args: [{ evaluationId, position }],
        workflowTaskTimeout: "3s",
      }),
    );
  }
}
