import { setTimeout as sleep } from "node:timers/promises";

/** Does the work at once, and again `pauseMs` after each end, until the signal comes. */
export async function repeatUntil(signal: AbortSignal, pauseMs: number, work: () => Promise<unknown>): Promise<void> {
  while (!signal.aborted) {
    await work();
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
