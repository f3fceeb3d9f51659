// The isolated process of `sql` and `chart`. It loads only the libraries that its one job needs.
import { serveIsolated } from "../serve-isolated.js";
import type { Job } from "./jobs.js";
import { runQuery } from "./run-query.js";
import { MEGABYTES, type Source, type Tables } from "./source.js";

// Times are shown as their source has them, whatever the zone of this machine.
process.env.TZ = "UTC";

// Neither the heap's limit nor the engine's counts everything, such as one huge value.
setInterval(() => {
  if (process.memoryUsage.rss() < MEGABYTES * 1024 * 1024) return;
  process.stderr.write("out of memory", () => process.kill(process.pid, "SIGKILL"));
}, 50).unref();

async function openTables(source: Source): Promise<Tables> {
  const { database, seconds } = source;
  if (database) return (await import("./database-tables.js")).DatabaseTables.open(database, seconds);
  return (await import("./file-tables.js")).FileTables.open(source);
}

serveIsolated(async ({ source, job }: { source: Source; job: Job }) => {
  const tables = await openTables(source);
  if (job.job === "query") return runQuery(tables, source, job);
  return (await import("./run-chart.js")).runChart(tables, source, job);
});
