import { CancellationScope, isCancellation, workflowInfo } from "@temporalio/workflow";
import type { ThreadRef } from "../core/entries.js";
import { messageOf, rootCause } from "../core/errors.js";
import { MAX_REASON_CHARS } from "../core/limits.js";
import { retryDelay } from "../core/model-failure.js";
import { type Change, type Failed, isPending, type Outcome, type Pending } from "../core/protocol.js";
import type { TaskStatus } from "../core/task.js";
import { clip } from "../core/text.js";
import type { Site } from "./site.js";
import type { Wakes } from "./wakes.js";

/** One conversation's way to the journal, and the two kinds of waiting that it can do. */
export class Thread {
  constructor(
    readonly ref: ThreadRef,
    readonly site: Site,
    private readonly wakes: Wakes,
    private readonly showStatus: (status: TaskStatus) => void,
  ) {}

  async record(summary: string, change: Change): Promise<void> {
    this.showStatus(await this.site.activities(summary).record({ taskId: this.ref.taskId, change }));
  }

  /** Repeats an activity after each wake, for as long as it has to wait. */
  async untilAnswered<T extends { kind: string }>(attempt: () => Promise<T | Pending>): Promise<T> {
    for (;;) {
      const seen = this.wakes.count;
      const result = await attempt();
      if (!isPending(result)) return result;
      this.showStatus("waiting");
      await this.wakes.after(seen, result.forMs);
      this.showStatus("running");
    }
  }

  /** Repeats an activity that calls a model, waiting on a durable timer while its failure may still clear. */
  async untilServed<T extends { kind: string }>(attempt: (number: number) => Promise<T>): Promise<T> {
    const { thread } = this.ref;
    for (let number = 1; ; number++) {
      const result = await attempt(number);
      if (!isFailed(result)) return result;
      const delay = retryDelay(result.failure, number);
      if (delay === undefined) return result;
      const seen = this.wakes.count;
      const reason = `${result.failure.message} Trying again at ${new Date(Date.now() + delay).toISOString()}.`;
      await this.record("wait for the model", { type: "timer", thread, reason });
      await this.wakes.after(seen, delay);
      await this.record("try the model again", { type: "timer", thread });
    }
  }
}

const isFailed = (result: { kind: string }): result is Failed => result.kind === "failure";

export function historyIsLong(turnsInThisRun: number, turnsPerRun: number): boolean {
  // The next run would not know of the cancel.
  if (CancellationScope.current().consideredCancelled) return false;
  return turnsInThisRun >= turnsPerRun || (turnsInThisRun > 0 && workflowInfo().continueAsNewSuggested);
}

/** The outcome of a thread that was stopped by an error. */
export function outcomeOfError(error: unknown): Outcome {
  if (isCancellation(error)) return { status: "cancelled" };
  return {
    status: "failed",
    reason: clip(`Tenax broke: ${messageOf(rootCause(error))}`, MAX_REASON_CHARS),
    stoppedBy: "fault",
  };
}
