// Where a job's task threads are, by a dump of each TaskManager.
import { z } from "zod";
import { inBatches } from "../batches.js";
import { capped, type Digest, quoted } from "./digest.js";
import type { Job, Vertex } from "./jobs.js";
import { workersOf } from "./processes.js";
import { isOwnFrame, plainFrame } from "./stack-trace.js";

const MAX_WORKERS = 8;
const dumpSchema = z.object({
  threadInfos: z.array(z.object({ threadName: z.string(), stringifiedThreadInfo: z.string() })),
});

function activityOf(dump: string): string | undefined {
  if (/LocalBufferPool\.request\w+Blocking/.test(dump)) return undefined;
  if (/TaskMailboxImpl\.take\b/.test(dump)) return undefined;
  const frames = [...dump.matchAll(/^\s+at (.+)/gm)].map(([, frame = ""]) => plainFrame(frame));
  const [top = "no frame"] = frames;
  const caller = frames.find(isOwnFrame) ?? frames.find((frame) => frame.startsWith("org."));
  const state = /\b(RUNNABLE|BLOCKED|TIMED_WAITING|WAITING)\b/.exec(dump)?.[1] ?? "";
  const owner = /owned by ("[^"]{0,100}")/.exec(dump)?.[1];
  return `${state} in ${top}${caller && caller !== top ? `, called from ${caller}` : ""}${owner ? `, for a lock of ${owner}` : ""}`;
}

export async function threadsDigest(job: Job, vertices: Vertex[] = job.vertices): Promise<Digest> {
  const { cluster } = job;
  const workers = await workersOf({ ...job, vertices });
  const dumps = await inBatches(workers.slice(0, MAX_WORKERS), ({ path }) =>
    cluster.get(`${path}/thread-dump`, dumpSchema),
  );
  const working = new Map<string, number>();
  let waiting = 0;
  for (const { threadName, stringifiedThreadInfo } of dumps.flatMap(({ threadInfos }) => threadInfos)) {
    const vertex = vertices.find(({ name }) =>
      threadName.replace(/^Legacy Source Thread - /, "").startsWith(`${name} (`),
    );
    if (!vertex) continue;
    const activity = activityOf(stringifiedThreadInfo);
    const line = `${quoted(vertex.name)}: ${activity}`;
    if (activity) working.set(line, (working.get(line) ?? 0) + 1);
    else waiting++;
  }
  const missing =
    workers.length > MAX_WORKERS ? [`the threads of ${workers.length - MAX_WORKERS} more TaskManagers.`] : [];
  if (working.size + waiting === 0) return { missing: [...missing, "the job's threads. No TaskManager runs one."] };
  return {
    summary: capped(
      [...working],
      6,
      ([line, threads]) => `${threads > 1 ? `${threads} threads` : "Thread"} of ${line}`,
    ),
    details: [
      `Task threads that only wait for input, or for room downstream: ${waiting}.`,
      "A dump shows one instant, and threads are known only by their operator's name, which another job may share.",
    ],
    missing,
  };
}
