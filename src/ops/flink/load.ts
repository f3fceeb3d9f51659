// Busy time, back pressure and skew along the graph.
import { capped, type Digest, duration, type Finding, highest, percent, quoted, sum } from "./digest.js";
import { type Flow, rate, type Stage, upstreamOf } from "./flow.js";

/** Flink's own bound for "high". */
export const HIGH_PRESSURE = 0.5;
const BUSY = 0.7;
const SATURATED = 0.95;
const MAX_SUMMARIZED = 6;
const MAX_LISTED = 30;

const isFallingBehind = ({ pending, took = 0 }: Stage) => pending !== undefined && pending.by > 0 && pending.now > took;

function heldUpBy(flow: Flow, stage: Stage): Stage | undefined {
  const held = highest(upstreamOf(flow, stage), ({ backPressured }) => backPressured);
  return (held?.backPressured ?? 0) > HIGH_PRESSURE ? held : undefined;
}

/** The busy vertex furthest downstream that others, or the records outside, wait for. */
export function bottleneckOf(flow: Flow): Stage | undefined {
  return flow.stages.findLast((stage) => {
    const { busy = 0, isSource, operators } = stage;
    if (busy < BUSY) return false;
    if (heldUpBy(flow, stage) || [stage, ...upstreamOf(flow, stage)].some(isFallingBehind)) return true;
    // Within one chain there is no back pressure to see. A lone source may be busy only with waiting for records.
    return busy >= SATURATED && isSource && operators.length > 1;
  });
}

function describeLag(source: Stage | undefined): string {
  if (!source?.pending?.now) return "";
  const { now, by } = source.pending;
  const trend =
    by < 0
      ? `shrinking: it catches up in about ${duration((now / -by) * source.ms)}`
      : by === 0
        ? "steady"
        : `growing by ${rate(by, source)}`;
  return ` The lag is ${now} records, ${trend}.`;
}

function explain(flow: Flow, stage: Stage): Finding {
  const { name: operator, subtasks, took } = stage;
  const held = heldUpBy(flow, stage);
  const pressure = held ? ` Upstream, ${quoted(held.name)} is back-pressured ${percent(held.backPressured)}.` : "";
  const behind = pressure + describeLag(highest([stage, ...upstreamOf(flow, stage)], ({ pending }) => pending?.now));
  const busy = `${quoted(operator)} is busy ${percent(stage.busy)}`;
  if (took === 0) {
    const text = `${busy} but took no record in ${duration(stage.ms)}: it is blocked in a call.${behind}`;
    return { fault: "stalled_stream", cause: "blocked_sink", operator, text };
  }
  const hot = highest(subtasks, (each) => each.busy);
  const others = subtasks.filter((each) => each !== hot);
  const usual = (key: "busy" | "took") => sum(others.map((each) => each[key] ?? Number.NaN)) / others.length;
  const isUneven = usual("busy") < (stage.busy ?? 0) / 2;
  if (isUneven && took && hot?.took && hot.took > 2 * usual("took")) {
    const text = `Skew in ${quoted(operator)}: subtask ${hot.index} of ${subtasks.length} takes ${percent(hot.took / took)} of the records and is busy ${percent(hot.busy)}, the others ${percent(usual("busy"))}.${behind}`;
    return { fault: "backlog", cause: "hot_key", operator, text };
  }
  const spread = isUneven
    ? ` in subtask ${hot?.index} alone, which gets no more records than the others (a slow machine, or costly records)`
    : subtasks.length > 1
      ? `, across its ${subtasks.length} subtasks`
      : "";
  const text = `The bottleneck: ${busy}${spread}, and handles ${rate(took, stage)}.${behind}`;
  return { fault: "backlog", cause: "slow_operator", operator, text };
}

/** Where records wait and no vertex is busy. */
function unexplained({ stages }: Flow): Finding[] {
  const held = stages.findLast(({ backPressured = 0 }) => backPressured > HIGH_PRESSURE);
  const behind = stages.find(isFallingBehind);
  const text = held
    ? `${quoted(held.name)} is back-pressured ${percent(held.backPressured)}`
    : behind && `The records that wait for ${quoted(behind.name)} grew by ${behind.pending?.by}`;
  const hint = "but no operator is busy. Suspect asynchronous calls, the network, or a limit on the source.";
  return text ? [{ fault: "backlog", cause: "unknown", text: `${text}, ${hint}` }] : [];
}

function describeStage(stage: Stage, { stages }: Flow): string {
  const { name, subtasks, took, gave, busy, backPressured, pending, id, status } = stage;
  if (status === "FINISHED") return `- ${quoted(name)}: finished`;
  const out = stages.some(({ inputs }) => inputs.includes(id)) ? `, out ${rate(gave, stage)}` : "";
  const waiting = pending ? `, ${pending.now} waiting outside (${pending.by < 0 ? "" : "+"}${pending.by})` : "";
  return `- ${quoted(name)} x${subtasks.length}: in ${rate(took, stage)}${out}, busy ${percent(busy)}, back-pressured ${percent(backPressured)}${waiting}`;
}

export function loadDigest(flow: Flow, depth: "summary" | "details"): Digest {
  const { stages, missing } = flow;
  const bottleneck = bottleneckOf(flow);
  const known = stages.filter(({ took, backPressured }) => (took ?? backPressured) !== undefined);
  const shown = capped(known, depth === "summary" ? MAX_SUMMARIZED : MAX_LISTED, (stage) => describeStage(stage, flow));
  const busiest = bottleneck ?? highest(stages, ({ busy }) => busy);
  const subtasks = (busiest?.subtasks ?? []).toSorted((a, b) => (b.busy ?? 0) - (a.busy ?? 0));
  return {
    findings: bottleneck ? [explain(flow, bottleneck)] : unexplained(flow),
    summary: known.length > 0 ? [`Records over ${duration(flow.ms)}, sources first:`, ...shown] : [],
    details: [
      ...(busiest && subtasks.length > 1
        ? [
            `Subtasks of ${quoted(busiest.name)}:`,
            ...capped(
              subtasks,
              8,
              (each) => `- ${each.index}: in ${rate(each.took, busiest)}, busy ${percent(each.busy)}`,
            ),
          ]
        : []),
      ...(stages.some(({ pending }) => pending) ? [] : ["No source reports how many records wait outside Flink."]),
    ],
    missing,
  };
}
