// A task's budget counts only work, and only between turns. A trial's also counts sleep and a call that never ends.
import { type TaskRecord, wakeTimeIn } from "../../core/task-record.js";
import type { Grade } from "../../core/trials.js";

/** A longer gap between two looks means that the machine slept. */
const LONGEST_GAP_MS = 10_000;

export class TrialClock {
  private spentMs = 0;
  private lookedAt = Date.now();

  /** Why the task must be stopped, if so. The queue, a pause, a full disk and Tenax's own downtime do not count. */
  look({ status, state }: TaskRecord): Grade | undefined {
    const now = Date.now();
    const gap = Math.min(now - this.lookedAt, LONGEST_GAP_MS);
    this.lookedAt = now;
    if (status === "queued" || state.isPaused || state.needsRoom) return undefined;
    this.spentMs = Math.max(this.spentMs + gap, state.meter.workedMs);
    const leftMs = state.budget.seconds * 1000 - this.spentMs;
    const limit = `its limit of ${state.budget.seconds} seconds`;

    const timers = Object.values(state.timers).map((text) => ({
      text,
      until: wakeTimeIn(text),
    }));
    const tooLong = timers.find(({ until }) => until && Date.parse(until) - now > leftMs);
    if (tooLong) return { state: "failed", faults: [`It went to sleep until ${tooLong.until}, past ${limit}.`] };
    if (leftMs > 0) return undefined;
    const forModel = timers.find(({ until }) => !until);
    return forModel
      ? { state: "error", faults: [`It reached ${limit} while it waited for the model. ${forModel.text}`] }
      : { state: "failed", faults: [`It ran out of time: it reached ${limit}.`] };
  }
}
