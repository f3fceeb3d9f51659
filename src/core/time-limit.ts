/**
 * Waits for the work, but no longer than `ms`, and then gives nothing. The timer holds the process up meanwhile: with one
 * that does not, a process whose connections have all broken ends in the middle of its stop.
 */
export async function waitAtMost<T>(ms: number, work: Promise<T> | T): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const passed = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, ms, undefined);
  });
  try {
    return await Promise.race([work, passed]);
  } finally {
    clearTimeout(timer);
  }
}
