import { setMaxListeners } from "node:events";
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
    // The client adds a listener for each poll and never takes one off, so it gets a signal of its own.
    const own = new AbortController();
    setMaxListeners(0, own.signal);
    const abort = () => own.abort();
    signal.addEventListener("abort", abort);
    const execute = () =>
      client.workflow.execute(GRADING_WORKFLOW, {
        workflowId: `grading-${evaluationId}-${position}`,
        workflowIdConflictPolicy: "USE_EXISTING",
        taskQueue: this.taskQueue,
        args: [{ evaluationId, position }],
        workflowTaskTimeout: "3s",
      });
    await client.withAbortSignal(own.signal, execute).finally(() => signal.removeEventListener("abort", abort));
  }
}
