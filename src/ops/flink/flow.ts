// What moved through a job between two samples.
import { duration, highest, quoted, sum } from "./digest.js";
import type { Job, Vertex } from "./jobs.js";
import { type SubtaskSample, sample, type VertexSample } from "./sample.js";

const DEFAULT_FETCH_MS = 10_000;
const LEAST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 120_000;
/** Unset is the least 64-bit integer, which no double holds exactly. */
const UNSET_BELOW = -9e18;

export interface Change {
  now: number;
  by: number;
}

export interface Operator {
  name: string;
  read?: Change;
  written?: Change;
  late?: Change;
}

/** A vertex, which is a chain of operators. What is undefined is missing. */
export interface Stage extends Vertex {
  isSource: boolean;
  ms: number;
  subtasks: (SubtaskSample & { took?: number })[];
  /** Of the subtask that has most. */
  busy?: number;
  backPressured?: number;
  /** Records between the samples. A source takes them from outside. */
  took?: number;
  gave?: number;
  operators: Operator[];
  /** The lowest of its subtasks': a source's output, or else the input. */
  watermark?: Change | "unset";
  hasAnyWatermark: boolean;
  /** Records that wait outside a source. */
  pending?: Change;
  silentMs?: number;
}

export interface Flow {
  stages: Stage[];
  ms: number;
  /** By the JobManager's clock. */
  now: number;
  missing: string[];
}

export async function measure(job: Job): Promise<Flow> {
  const { cluster } = job;
  if (job.vertices.length === 0) throw new Error("Flink lists none of the job's operators.");
  const interval = parseDuration(await cluster.setting("metrics.fetcher.update-interval")) ?? DEFAULT_FETCH_MS;
  if (interval > LONGEST_WAIT_MS)
    throw new Error(`This cluster refreshes its metrics only every ${duration(interval)}, too seldom to wait for.`);
  await cluster.refreshMetrics();
  const first = await sample(job);
  // Two reads within one interval are equal, and would look like a stall.
  await cluster.clock.sleep(Math.max(interval, LEAST_WAIT_MS), cluster.signal);
  await cluster.refreshMetrics();
  const stages = (await sample(job)).map((after, index) => compare(first[index] ?? after, after));
  const lacking = (what: string, lacks: (stage: Stage) => boolean) => {
    const [one, ...more] = stages.filter((stage) => stage.status !== "FINISHED" && lacks(stage));
    return one ? [`${what} of ${quoted(one.name)}${more.length > 0 ? ` and ${more.length} more` : ""}.`] : [];
  };
  return {
    stages,
    now: job.now,
    ms: highest(stages, ({ ms }) => ms)?.ms ?? 0,
    missing: [
      ...lacking("fresh record counts", ({ took }) => took === undefined),
      // The one subtask that is not heard from may be the one that is overloaded.
      ...lacking(
        "busy time and back pressure",
        ({ backPressured, subtasks }) =>
          backPressured === undefined || subtasks.some((each) => !each.isFinished && each.backPressured === undefined),
      ),
      ...lacking(
        "watermarks and the counts by operator",
        ({ operators, watermark }) => operators.length === 0 && watermark === undefined,
      ),
    ],
  };
}

/** As Flink's configuration writes it: `500`, `10 s`, `1min`, `PT10S`. */
function parseDuration(text = ""): number | undefined {
  const [, amount, unit = ""] = /^(?:pt)?([\d.]+)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const ms = /^(ms|milli|$)/.test(unit) ? 1 : { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }[unit.charAt(0)];
  return amount && ms ? Number(amount) * ms : undefined;
}

function compare(before: VertexSample, after: VertexSample): Stage {
  const { vertex } = after;
  const isSource = vertex.inputs.length === 0;
  const earlier = (index: number) => before.subtasks.find((each) => each.index === index);
  const aged = after.subtasks.flatMap(({ index, age }) => change(earlier(index)?.age, age)?.by ?? []);
  const ms = aged.length > 0 ? Math.max(...aged) : after.at - before.at;
  // A restart resets the counters, and a store that was not refreshed repeats them.
  const isComparable = ms > 0 && after.subtasks.every(({ index, attempt }) => earlier(index)?.attempt === attempt);
  const between = (from?: number, to?: number) => (isComparable ? change(from, to) : undefined);
  // The store may be refreshed between two requests, so these metrics have their own span, and are scaled to the other.
  const span = ageOf(after) - ageOf(before);
  const metric = (id: string | undefined, of: "sum" | "min" = "sum") => {
    const found = id && span !== 0 ? between(before.metrics.get(id)?.[of], after.metrics.get(id)?.[of]) : undefined;
    return found && span > 0 ? { ...found, by: Math.round((found.by * ms) / span) } : found;
  };
  const ending = (end: string) => [...after.metrics.values()].filter(({ id }) => id.endsWith(end));
  const counted = (key: "read" | "written") =>
    after.subtasks.map((now) => between(earlier(now.index)?.[key], now[key])?.by);
  const total = (values: (number | undefined)[]) =>
    values.length > 0 && values.every((value) => value !== undefined) ? sum(values) : undefined;

  const chain = vertex.name.split(/ -> |, /).map((name) => name.replace(/^\(|\)$/g, ""));
  const operators = ending(".numRecordsOut").map(({ id }): Operator => {
    const scope = id.slice(0, id.lastIndexOf("."));
    return {
      name: chain.find((name) => name.slice(0, 80).replace(/[ .:,]/g, "_") === scope) ?? scope,
      read: metric(`${scope}.numRecordsIn`),
      written: metric(id),
      late: metric(`${scope}.numLateRecordsDropped`),
    };
  });
  const outputs = ending(".currentOutputWatermark");
  const watermarkId = isSource ? highest(outputs, ({ min }) => min)?.id : "currentInputWatermark";
  const watermark = metric(watermarkId, "min");
  const reads = counted(isSource ? "written" : "read");
  const most = (key: "busy" | "backPressured") => highest(after.subtasks, (each) => each[key])?.[key];
  return {
    ...vertex,
    isSource,
    ms,
    operators,
    subtasks: after.subtasks.map((subtask, index) => ({ ...subtask, took: reads[index] })),
    busy: most("busy"),
    backPressured: most("backPressured"),
    // A vertex counts only what passes between vertices, so a source's own operator is asked.
    took: isSource
      ? (operators.find(({ name }) => name.startsWith("Source"))?.written?.by ?? (total(reads) || undefined))
      : total(reads),
    gave: total(counted("written")),
    watermark: watermark && watermark.now < UNSET_BELOW ? "unset" : watermark,
    hasAnyWatermark: outputs.some(({ max }) => max !== undefined && max > UNSET_BELOW),
    pending: metric(ending(".pendingRecords")[0]?.id) ?? metric(ending(".records-lag-max")[0]?.id),
    silentMs: ending(".sourceIdleTime")[0]?.min,
  };
}

/** The mean time that its subtasks had run, or NaN. */
const ageOf = ({ metrics, subtasks }: VertexSample) =>
  sum(["Busy", "Idle", "BackPressured"].map((kind) => metrics.get(`accumulate${kind}TimeMs`)?.sum ?? Number.NaN)) /
  subtasks.length;

const change = (from?: number, to?: number): Change | undefined =>
  from === undefined || to === undefined ? undefined : { now: to, by: to - from };

/** All that feed it, directly or not. */
export function upstreamOf({ stages }: Flow, stage: Stage): Stage[] {
  const ids = new Set(stage.inputs);
  for (const id of ids) for (const input of stages.find((each) => each.id === id)?.inputs ?? []) ids.add(input);
  return stages.filter(({ id }) => ids.has(id));
}

export function rate(records: number | undefined, { ms }: Stage): string {
  if (records === undefined) return "missing";
  const perSecond = (records * 1000) / ms;
  return `${perSecond >= 10 ? Math.round(perSecond) : Number(perSecond.toFixed(1))}/s`;
}
