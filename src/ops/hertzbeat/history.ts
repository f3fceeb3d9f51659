import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { isObject, tryParseJson } from "../../core/json.js";
import { count } from "../../core/text.js";
import { listed, pairsOf } from "../names.js";
import { amountIn } from "./amounts.js";
import type { Api } from "./api.js";
import { describeMonitor, monitorsOf } from "./catalogue.js";
import { reading } from "./define.js";
import { bullets, numberOf, timeOf, withTable } from "./digest.js";
import { describeMetric, type Metric, metricsOf, monitorWith, oneMetric } from "./metric-tree.js";
import { historyShape, type Monitor } from "./shapes.js";

/** The default store of 1.8 gives only this many, the newest. */
const MAX_RAW_POINTS = 20_000;
const MAX_MINUTES = 366 * 24 * 60;
/** A pause of this many usual steps is a gap. */
const GAP_STEPS = 3;

interface Point {
  time: number;
  series: string;
  value: string;
}

export const history = reading({
  name: "hertzbeat_history",
  description: "One metric of one monitor over time. Saves the full series as a file for chart and sql.",
  schema: z.object({
    monitor: z.string().describe("a name, address or id"),
    metric: z.string().describe("such as CPU, 响应时间 or memory.used"),
    period: z.string().default("6h").describe("up to now, such as 30m, 6h, 1d or 2w"),
  }),
  headline: ({ monitor, metric, period }) => `${metric} of ${monitor}, ${period}`,
  async read(api, args, context) {
    const minutes = minutesOf(args.period);
    // The server cannot parse `1d`, and then silently gives all that it has.
    const span = minutes % 60 === 0 ? `${minutes / 60}h` : `${minutes}m`;
    const all = await monitorsOf(api);
    const monitor = await monitorWith(api, all, args.monitor, args.metric);
    const metric = oneMetric(await metricsOf(api, monitor.app), args.metric, monitor.app);
    const raw = await pointsOf(api, monitor, metric, span, false);
    const isCut = raw.length === MAX_RAW_POINTS;
    const averages = isCut ? await pointsOf(api, monitor, metric, span, true) : [];
    const points = averages.length > 0 ? averages : raw;

    const title = `${describeMetric(metric)} of ${describeMonitor(monitor)}, last ${span}`;
    const about = ["history", monitor.name, metric.path, span];
    if (!points.some(({ value }) => value))
      return withTable(context, api, about, [], () => [
        `${title}: NO DATA, which is neither zero nor healthy. The monitor is ${monitor.status}. HertzBeat also answers so when its store fails.`,
      ]);
    const bySeries = [...new Set(points.map(({ series }) => series))];
    const hasSeries = bySeries.length > 1;
    const rows = points.map(({ time, series, value }) => ({ time: timeOf(time), ...(hasSeries && { series }), value }));
    const twins = all.filter(
      ({ id, app, address }) => id !== monitor.id && app === monitor.app && address === monitor.address,
    );
    const look = { kind: "line", x: "time", y: ["value"], ...(hasSeries && { series: "series" }) };
    const yTitle = metric.unit ? `${metric.path} (${metric.unit})` : metric.path;
    return withTable(context, api, about, rows, (table) => [
      `${title}. Times are UTC.`,
      bullets(bySeries.map((name) => summarize(name, points, metric, minutes))),
      isCut &&
        `The server gives at most ${MAX_RAW_POINTS} points, so ${points === raw ? "the oldest are missing" : "these are its averages, which flatten peaks"}.`,
      monitor.dialect === "1.8" &&
        twins.length > 0 &&
        `HertzBeat 1.8 keeps history by address, so this is mixed with that of: ${listed(twins.map(({ name }) => name))}.`,
      metric.isNumber &&
        `To draw it, call chart with a title and ${JSON.stringify({ file: `${table}.csv`, ...look, yTitle })}`,
    ]);
  },
});

function minutesOf(period: string): number {
  const bare = period.trim().replace(/^((the )?(last|past)|最近|过去|近)\s*/i, "");
  const [, digits, unit = ""] = /^([\d.]+|一|)\s*(\D+)$/.exec(bare) ?? [];
  const amount = /^一?$/.test(digits ?? "") ? 1 : Number(digits);
  const isMonths = /^(M|mo|months?|个?月)$/.test(unit);
  const minutes =
    unit && amount && Math.ceil(isMonths ? amount * 30 * 24 * 60 : Number(amountIn("min", `${amount} ${unit}`)));
  if (minutes && minutes <= MAX_MINUTES) return minutes;
  throw new Refusal("invalid", "Give a period of up to a year, such as 30m, 6h, 1d or 2w.");
}

/** Oldest first. */
async function pointsOf(api: Api, monitor: Monitor, metric: Metric, history: string, interval: boolean) {
  // The wrong key gives an empty success.
  const key = monitor.dialect === "1.8" ? monitor.address : monitor.id;
  const app = monitor.app === "prometheus" ? `_prometheus_${monitor.name}` : monitor.app;
  const path = `/api/monitor/${encodeURIComponent(key)}/metric/${encodeURIComponent(`${app}.${metric.path}`)}`;
  const data = await api.call(path, historyShape, { query: { history, interval } });
  return Object.entries(data?.values ?? {})
    .flatMap(([key, values]) => {
      const labels = tryParseJson(key);
      const series = isObject(labels) ? pairsOf(labels) : key;
      return values.map(({ time, origin, mean }): Point => ({ time, series, value: mean || origin }));
    })
    .sort((a, b) => a.time - b.time);
}

function summarize(name: string, all: Point[], { isNumber }: Metric, minutes: number): string {
  const own = all.filter(({ series }) => series === name);
  const points = own.filter(({ value }) => (isNumber ? numberOf(value) !== undefined : value));
  const [first, last] = [points[0], points.at(-1)];
  const lead = name && `${name}: `;
  if (!first || !last) return `${lead}no data`;
  const facts = [`${count(points.length, "point")} from ${timeOf(first.time)} to ${timeOf(last.time)}`];
  if (isNumber) {
    const sorted = points.toSorted((a, b) => Number(a.value) - Number(b.value));
    const [low = first, high = last] = [sorted[0], sorted.at(-1)];
    const mean = points.reduce((sum, { value }) => sum + Number(value), 0) / points.length;
    facts.push(`min ${low.value}, mean ${Number(mean.toFixed(3))}, max ${high.value} at ${timeOf(high.time)}`);
  }
  facts.push(`last ${last.value}`);
  if (points.length < own.length) facts.push(`${own.length - points.length} empty`);

  const now = Date.now();
  const edges = [now - minutes * 60_000, ...points.map(({ time }) => time), now];
  const pauses = edges.slice(1).map((to, index) => ({ from: edges[index] ?? to, to }));
  const steps = pauses.slice(1, -1).map(({ from, to }) => to - from);
  const usual = Math.max(steps.sort((a, b) => a - b)[steps.length >> 1] ?? 0, 60_000);
  const gaps = pauses.filter(({ from, to }) => to - from > GAP_STEPS * usual);
  const spans = gaps.map(({ from, to }) => `${timeOf(from)} to ${timeOf(to)}`);
  if (gaps.length > 0) facts.push(`NO DATA from ${listed(spans, 3)}`);
  return lead + facts.join("; ");
}
