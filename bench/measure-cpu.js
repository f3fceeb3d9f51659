/** The processor's time, which other programs on the machine hardly change. It suits work that waits for nothing. */
export async function cpuSecondsOf(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}
