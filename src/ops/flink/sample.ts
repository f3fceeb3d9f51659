// What a running job's vertices count and gauge at one moment.
import { z } from "zod";
import { inBatches } from "../batches.js";
import { measured } from "./cluster.js";
import type { Job, Vertex } from "./jobs.js";

/** An operator's metric starts with its name, so they are listed and then matched by their end. */
const WANTED =
  /(^|\.)(numRecordsIn|numRecordsOut|numLateRecordsDropped|pendingRecords|records-lag-max|sourceIdleTime|current(In|Out)putWatermark|accumulate\w+TimeMs)$/;
/** Flink refuses a request line of over 4,096 bytes. */
const MAX_QUERY_CHARS = 3000;

const vertexSchema = z.object({
  subtasks: z.array(
    z.object({
      subtask: z.number(),
      status: z.string().catch(""),
      attempt: z.number().catch(0),
      metrics: z.record(z.string(), z.unknown()).catch({}),
    }),
  ),
});
const pressureSchema = z.object({
  // It has none while its status is "deprecated", which means that no data is held yet.
  subtasks: z
    .array(z.object({ subtask: z.number(), ratio: measured, busyRatio: measured, idleRatio: measured }))
    .catch([]),
});
const aggregatesSchema = z.array(z.object({ id: z.string(), min: measured, max: measured, sum: measured }));

type Aggregate = z.output<typeof aggregatesSchema>[number];

export interface SubtaskSample {
  index: number;
  attempt: number;
  isFinished: boolean;
  read?: number;
  written?: number;
  /** How long it had run when its metrics were taken, which may be well before they were asked for. */
  age?: number;
  busy?: number;
  backPressured?: number;
}

export interface VertexSample {
  vertex: Vertex;
  at: number;
  subtasks: SubtaskSample[];
  metrics: Map<string, Aggregate>;
}

export function sample(job: Job): Promise<VertexSample[]> {
  const { cluster } = job;
  return inBatches(job.vertices, async (vertex) => {
    const path = `${job.path}/vertices/${vertex.id}`;
    const at = cluster.clock.now();
    const { subtasks } = await cluster.get(path, vertexSchema);
    // Flink 2.2 answers with HTTP 500 at times, which leaves the load missing and the counts good.
    const pressure = await cluster.get(`${path}/backpressure`, pressureSchema).catch(() => undefined);
    const ids = (await cluster.get(`${path}/subtasks/metrics`, aggregatesSchema)).map(({ id }) => id);
    const metrics = new Map<string, Aggregate>();
    for (const get of joinedInParts(ids.filter((id) => WANTED.test(id))))
      for (const each of await cluster.get(`${path}/subtasks/metrics`, aggregatesSchema, { get }))
        metrics.set(each.id, each);
    const loadOf = (index: number) => {
      const { ratio, busyRatio, idleRatio } = pressure?.subtasks.find(({ subtask }) => subtask === index) ?? {};
      // A metric that is missing is given as 0, but the three of a real task add up to 1. An old source has no busy time.
      const isKnown = ratio || busyRatio || idleRatio || (ratio === 0 && busyRatio === undefined);
      return isKnown ? { busy: busyRatio, backPressured: ratio } : {};
    };
    return {
      vertex,
      at,
      metrics,
      subtasks: subtasks.map(({ subtask: index, status, attempt, metrics: io }) => {
        const counter = (name: string) => (io[`${name}-complete`] === false ? undefined : measured.parse(io[name]));
        const time = (name: string) => measured.parse(io[`accumulated-${name}-time`]) ?? Number.NaN;
        const age = time("busy") + time("idle") + time("backpressured") || undefined;
        return {
          index,
          attempt,
          age,
          isFinished: status === "FINISHED",
          read: counter("read-records"),
          written: counter("write-records"),
          ...loadOf(index),
        };
      }),
    };
  });
}

function joinedInParts(ids: string[]): string[] {
  const parts: string[] = [];
  for (const id of ids) {
    const longer = `${parts.at(-1)},${id}`;
    if (parts.length > 0 && encodeURIComponent(longer).length <= MAX_QUERY_CHARS) parts[parts.length - 1] = longer;
    else parts.push(id);
  }
  return parts;
}
