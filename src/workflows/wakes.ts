import { condition, defineSignal, setHandler } from "@temporalio/workflow";
import { STEER_SIGNAL, WAKE_SIGNAL } from "../core/protocol.js";
import type { TaskStatus } from "../core/task.js";

/** Says only that the journal has something new. */
export const wakeSignal = defineSignal(WAKE_SIGNAL);
export const steerSignal = defineSignal(STEER_SIGNAL);
/** From a step to its task, which alone can show the status in Temporal's UI. */
export const statusSignal = defineSignal<[TaskStatus]>("status");

/** Counts wakes. Take `count` before looking in the journal and wait with `after`, so that none is missed. */
export class Wakes {
  count = 0;

  constructor(onWake?: () => void) {
    setHandler(wakeSignal, () => {
      this.count++;
      onWake?.();
    });
  }

  async after(seen: number, timeoutMs?: number): Promise<void> {
    const woken = () => this.count > seen;
    await (timeoutMs === undefined ? condition(woken) : condition(woken, Math.max(timeoutMs, 1)));
  }
}
