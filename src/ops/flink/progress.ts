// Whether records and event time move, and where they stop.
import { capped, type Digest, duration, type Finding, percent, quoted } from "./digest.js";
import { type Flow, type Operator, type Stage, upstreamOf } from "./flow.js";
import { bottleneckOf, HIGH_PRESSURE } from "./load.js";

const SINK = /sink|writer|committer/i;
const FILTER = /filter|^calc/i;
const MANY_RECORDS = 1000;
const FOREVER = 9e18;
/** A shorter silence is only a gap between records. */
const LONG_SILENCE_MS = 60_000;
/** Timestamps may be coarse, so a watermark this near to the present may stand for a while. */
const NEAR_MS = 15 * 60_000;

const isStuck = ({ watermark }: Stage) => watermark === "unset" || (watermark?.by === 0 && watermark.now < FOREVER);
const isSilent = ({ took, backPressured = 0 }: Stage) => took === 0 && backPressured <= HIGH_PRESSURE;
const isPausing = ({ silentMs = Number.POSITIVE_INFINITY }: Stage) => silentMs < LONG_SILENCE_MS;
const liveSources = (stages: Stage[]) => stages.filter(({ isSource, status }) => isSource && status !== "FINISHED");
const holdsBack = ({ name, read, written }: Operator) => !SINK.test(name) && (read?.by ?? 0) > 0 && written?.by === 0;
const stalled = (finding: Omit<Finding, "fault">): Finding => ({ fault: "stalled_stream", ...finding });

function describeWatermark({ watermark }: Stage): string {
  if (watermark === undefined) return "missing";
  if (watermark === "unset") return "never set";
  const time = new Date(watermark.now).toJSON()?.replace(/\.\d+Z/, "Z") ?? "the end of time";
  if (watermark.by === 0) return `standing at ${time}`;
  return `advancing, at ${time}`;
}

function silence(flow: Flow): Finding[] {
  const sources = liveSources(flow.stages);
  const [source] = sources;
  if (!source || !sources.every(isSilent) || sources.some(isPausing) || bottleneckOf(flow)) return [];
  const which =
    sources.length > 1 ? `All ${sources.length} sources, such as ${quoted(source.name)},` : quoted(source.name);
  const quiet = `${which} read no record in ${duration(Math.max(source.silentMs ?? 0, source.ms))}, with no back pressure`;
  if (source.pending?.now)
    return [
      stalled({
        cause: "external_system",
        operator: source.name,
        text: `${quiet}, though ${source.pending.now} wait outside.`,
      }),
    ];
  const text = `${quiet}: nothing arrives from outside. That is normal only for input that comes in rare bursts.`;
  return [stalled({ cause: "upstream_silent", operator: source.name, text })];
}

/** A watermark that stands does harm only where an operator waits for it, in a job that uses event time. */
function stuckWatermark(flow: Flow): Finding[] {
  const waiting = flow.stages.find(
    (stage) =>
      isStuck(stage) &&
      stage.operators.some((operator) => holdsBack(operator) && !FILTER.test(operator.name)) &&
      [stage, ...upstreamOf(flow, stage)].some(({ hasAnyWatermark }) => hasAnyWatermark),
  );
  // Behind a bottleneck, watermarks queue with the records.
  if (!waiting || bottleneckOf(flow)) return [];
  const effect = `${quoted(waiting.name)} took ${waiting.took} records and emitted none, because its watermark is ${describeWatermark(waiting)}.`;
  const feeding = [...upstreamOf(flow, waiting), waiting];
  const { watermark } = waiting;
  const silent = liveSources(feeding).find(
    (source) => isSilent(source) && (watermark === "unset" || !isPausing(source)),
  );
  if (!silent && typeof watermark === "object" && Math.abs(flow.now - watermark.now) < NEAR_MS) return [];
  const partly = feeding.find(
    (stage) => isStuck(stage) && stage.subtasks.some(({ took }) => took === 0) && stage.isSource,
  );
  const idle = silent ?? partly;
  if (!idle) {
    const text = `${effect} Every source delivers, so check the timestamps and the watermark strategy.`;
    return [stalled({ cause: "unknown", operator: waiting.name, text })];
  }
  const text = `${effect} The input ${quoted(idle.name)} ${silent ? "sends nothing" : "has a subtask that sends nothing"} and holds the watermark back, while other records flow.`;
  return [stalled({ cause: "idle_input", operator: idle.name, text })];
}

function drops({ stages }: Flow): Finding[] {
  return stages
    .flatMap(({ operators }) => operators)
    .flatMap(({ name, read, written, late }) => {
      const dropped = (text: string) => [
        stalled({ cause: "records_dropped", operator: name, text: `${quoted(name)} ${text}` }),
      ];
      if (late && read?.by && late.by > read.by / 2)
        return dropped(`dropped ${percent(late.by / read.by)} of ${read.by} records as late.`);
      if (FILTER.test(name) && read && read.now >= MANY_RECORDS && written?.now === 0)
        return dropped(`has passed on none of ${read.now} records. That is normal only if matches are that rare.`);
      return [];
    });
}

export function progressDigest(flow: Flow): Digest {
  const { stages, missing } = flow;
  const findings = [...silence(flow), ...drops(flow), ...stuckWatermark(flow)];
  const usesEventTime = stages.some(({ hasAnyWatermark }) => hasAnyWatermark);
  const holding = stages.flatMap((stage) => stage.operators.filter(holdsBack).map(({ name }) => ({ name, stage })));
  const last = stages.findLast(({ watermark }) => watermark !== undefined);
  const describeOperator = ({ name, read, written, late }: Operator) =>
    `- ${quoted(name)}: ${read?.by ?? "missing"} in, ${written?.by ?? "missing"} out${late?.now ? `, ${late.by} late (${late.now} in all)` : ""}`;
  return {
    findings,
    summary: [
      ...capped(
        liveSources(stages).filter((source) => isSilent(source) && isPausing(source)),
        2,
        ({ name, silentMs = 0 }) =>
          `${quoted(name)} has been quiet for ${duration(silentMs)}, too short to call it a stall.`,
      ),
      ...(last
        ? [usesEventTime ? `Watermark at the end: ${describeWatermark(last)}.` : "No watermarks are in use."]
        : []),
      ...capped(
        findings.length > 0 ? [] : holding,
        2,
        ({ name }) =>
          `${quoted(name)} takes records and emitted none meanwhile, as is normal for a window that is not yet due, or a narrow filter.`,
      ),
    ],
    details: [
      ...(usesEventTime
        ? ["Watermarks:", ...capped(stages, 15, (stage) => `- ${quoted(stage.name)}: ${describeWatermark(stage)}`)]
        : []),
      `Records by operator over ${duration(flow.ms)}:`,
      ...capped(
        stages.flatMap(({ operators }) => operators),
        20,
        describeOperator,
      ),
    ],
    missing,
  };
}
