// Memory and garbage collection of the processes that run a job.
import { formatBytes } from "../../core/text.js";
import { inBatches } from "../batches.js";
import { capped, type Digest, type Finding, percent } from "./digest.js";
import type { Job } from "./jobs.js";
import { JOB_MANAGER, workersOf } from "./processes.js";

const JVM = "Status.JVM.";
const GC = "GarbageCollector.All.TimeMsPerSecond";
const IDS = ["Memory.Heap.Used", "Memory.Heap.Max", "Memory.Metaspace.Used", "Memory.Metaspace.Max", GC, "CPU.Load"];
/** A full heap alone is no alarm: it is what a heap looks like just before a collection. */
const MUCH_GC = 0.25;
const FULL = 0.95;

/** The metrics must have been refreshed. */
export async function memoryDigest(job: Job): Promise<Digest> {
  const { cluster } = job;
  const processes = await inBatches([JOB_MANAGER, ...(await workersOf(job))], async ({ name, path }) => {
    const metrics = await cluster.metrics(
      path,
      IDS.map((id) => JVM + id),
    );
    const pool = (kind: string) => {
      const [used, max = 0] = ["Used", "Max"].map((end) => metrics.get(`${JVM}Memory.${kind}.${end}`));
      if (used === undefined) return { text: "missing" };
      return max > 0
        ? { share: used / max, text: `${percent(used / max)} of ${formatBytes(max)}` }
        : { text: formatBytes(used) };
    };
    const [heap, metaspace, gcMs] = [pool("Heap"), pool("Metaspace"), metrics.get(JVM + GC)];
    const gc = gcMs === undefined ? undefined : gcMs / 1000;
    const text = `${name}: heap ${heap.text}, metaspace ${metaspace.text}, time in GC ${percent(gc)}, CPU ${percent(metrics.get(`${JVM}CPU.Load`))}`;
    return { name, heap: heap.share, metaspace: metaspace.share, gc, text };
  });
  processes.sort((a, b) => (b.gc ?? 0) - (a.gc ?? 0) || (b.heap ?? 0) - (a.heap ?? 0));
  const short = processes.filter(({ gc = 0, metaspace = 0 }) => gc > MUCH_GC || metaspace > FULL);
  const unread = processes.filter(({ heap }) => heap === undefined);
  const most = (key: "heap" | "gc") => {
    const known = processes.flatMap((each) => each[key] ?? []);
    return percent(known.length > 0 ? Math.max(...known) : undefined);
  };
  return {
    findings: short
      .slice(0, 1)
      .map(({ text }): Finding => ({ fault: "backlog", cause: "out_of_memory", text: `Memory is short on ${text}.` })),
    summary: [`Memory, at most: heap ${most("heap")}, time in GC ${most("gc")}.`],
    details: capped(processes, 10, ({ text }) => `- ${text}`),
    missing: capped(unread, 2, ({ name }) => `memory metrics of the ${name}.`),
  };
}
