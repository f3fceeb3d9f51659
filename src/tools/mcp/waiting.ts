import { waitAtMost } from "../../core/time-limit.js";

/** Waits for `work`, but no longer than `ms`. It throws what `work` throws in that time. */
export async function isOverWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  const isOver = work.then(() => true);
  return (await waitAtMost(ms, isOver)) ?? false;
}

/** Stops waiting when the signal fires. The work goes on, for others who wait for it. */
export async function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  signal.throwIfAborted();
  const over = new AbortController();
  const aborted = new Promise<never>((_, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
  });
  return Promise.race([work, aborted]).finally(() => over.abort());
}
