/**
 * Runs `work` with a signal that aborts after `ms`, or with any of `others`. `AbortSignal.timeout` will not do: where
 * only `AbortSignal.any` holds it, Node 20 may collect it before it fires.
 */
export async function withDeadline<T>(
  ms: number,
  others: (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new Error(`nothing in ${ms / 1000} s`)), ms);
  try {
    return await work(AbortSignal.any([late.signal, ...others.filter((signal) => signal !== undefined)]));
  } finally {
    clearTimeout(timer);
  }
}
