/** A few at a time. The default is for a Flink's JobManager, which has four threads for its API. */
export async function inBatches<T, R>(items: T[], read: (item: T) => Promise<R>, atOnce = 4): Promise<R[]> {
  const results: R[] = [];
  for (let at = 0; at < items.length; at += atOnce)
    results.push(...(await Promise.all(items.slice(at, at + atOnce).map(read))));
  return results;
}
