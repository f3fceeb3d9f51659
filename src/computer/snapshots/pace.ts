import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_MS = 5;
/** Work that is nearly done is worth finishing, even for a task that is being stopped. */
const GRACE_MS = 300;

export type Pace = () => Promise<void> | undefined;

/**
 * A synchronous call to the file system costs a fraction of one through the thread pool. A loop that makes them
 * awaits this between two, which lets the event loop have its turn every few milliseconds.
 */
export function pacer(signal?: AbortSignal): Pace {
  const began = performance.now();
  let sliceEnd = began + SLICE_MS;
  const pause = async () => {
    if (signal?.aborted && performance.now() > began + GRACE_MS) throw new Error("the work was interrupted");
    await nextTurn();
    sliceEnd = performance.now() + SLICE_MS;
  };
  return () => (performance.now() > sliceEnd ? pause() : undefined);
}
