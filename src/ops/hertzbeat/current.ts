import { z } from "zod";
import { messageOf, Refusal } from "../../core/errors.js";
import { count } from "../../core/text.js";
import { inBatches } from "../batches.js";
import { listed, pairsOf } from "../names.js";
import { type Api, Rejection } from "./api.js";
import { findMonitors, findType, monitorsOf } from "./catalogue.js";
import { reading } from "./define.js";
import { bullets, numberOf, timeOf, withTable } from "./digest.js";
import { describeMetric, type Metric, metricsByType, metricsLike } from "./metric-tree.js";
import { currentShape, type Monitor } from "./shapes.js";

const AT_ONCE = 8;
/** The server keeps a last value for ever. */
const STALE = { intervals: 5, leastSeconds: 900 };

interface Reading {
  monitor: Monitor;
  metric: Metric;
  series?: string;
  time?: number | null;
  value?: string;
  /** Why there is no value. */
  missing?: string;
}

export const current = reading({
  name: "hertzbeat_current",
  description:
    "The latest values of a metric, for one monitor or for all at once. Saves them as a table for sql, and says which monitors have no data.",
  schema: z.object({
    metric: z.string().optional().describe("such as CPU, 响应时间, memory.used or cpu.*; default: all of one monitor"),
    monitor: z.string().optional().describe("a name, address or id; default: all"),
    type: z.string().optional().describe("only monitors of this type"),
  }),
  headline: ({ metric, monitor, type }) => `${metric ?? "all metrics"} of ${monitor ?? type ?? "all monitors"}`,
  normalize: (args) => (/^(all|\*|全部|所有)$/i.test(String(args.monitor)) ? { ...args, monitor: undefined } : args),
  async read(api, { metric, monitor, type }, context) {
    if (!metric && !monitor) throw new Refusal("invalid", "Give a metric, a monitor, or both.");
    const all = await monitorsOf(api);
    const app = type && (await findType(api, type));
    const monitors = (monitor ? findMonitors(all, monitor) : all).filter((each) => !app || each.app === app);
    const about = ["current", metric, monitor, app];
    if (monitors.length === 0)
      return withTable(context, api, about, [], () => [
        `${api.connection.label} has no such monitor, so there is no data.`,
      ]);
    const { chosen, skipped } = choose(await metricsByType(api, monitors), metric);

    const readOne = (each: Monitor) => readingsOf(api, each, chosen.get(each.app) ?? []);
    const readings = (await inBatches(monitors, readOne, AT_ONCE)).flat();
    const metrics = [...new Set(readings.map(({ metric }) => describeMetric(metric)))];
    const present = readings.filter(({ missing }) => !missing);
    if (metrics.length === 1) present.sort((a, b) => Number(b.value) - Number(a.value));
    const absent = readings.filter(({ missing }) => missing);
    const monitorsIn = (some: Reading[]) => new Set(some.map(({ monitor }) => monitor)).size;
    const gaps = absent.map(
      (each) => `${placeOf(each)}${metrics.length > 1 ? ` ${each.metric.group}` : ""}: ${each.missing}`,
    );
    return withTable(context, api, about, [...present, ...absent].map(rowOf), (table) => [
      `${listed(metrics, 4)}: ${monitorsIn(present)} of ${count(monitorsIn(readings), "monitor")} with data.`,
      bullets(
        present.map((each) => `${placeOf(each)} ${each.metric.path} = ${each.value} ${each.metric.unit}`),
        monitor ? 60 : 15,
      ),
      absent.length > 0 && `NO DATA, which is neither zero nor healthy. Name these in the answer:`,
      bullets([...new Set(gaps)]),
      skipped.length > 0 && `Not read, for their type has no one metric like it: ${listed(skipped)}.`,
      monitors.length > 1 && `To filter: SELECT monitor, metric, value, unit FROM ${table} WHERE value > …`,
    ]);
  },
});

/** Where the name means one metric in some types, a type in which it is vague would mix other things into the values. */
function choose(byType: Map<string, Metric[]>, given: string | undefined) {
  const matches = [...byType].map(([app, all]) => [app, given ? metricsLike(all, given) : all] as const);
  const hasSharp = given && !given.endsWith("*") && matches.some(([, found]) => found.length === 1);
  const chosen = new Map(matches.filter(([, { length }]) => (hasSharp ? length === 1 : length > 0)));
  if (chosen.size > 0) return { chosen, skipped: [...byType.keys()].filter((app) => !chosen.has(app)) };
  const paths = new Set([...byType.values()].flat().map(({ path }) => path));
  throw new Refusal("not_found", `No metric is like ${JSON.stringify(given)}. There are: ${listed([...paths], 80)}.`);
}

async function readingsOf(api: Api, monitor: Monitor, metrics: Metric[]): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const group of new Set(metrics.map(({ group }) => group))) {
    const wanted = metrics.filter((metric) => metric.group === group);
    const data = await api
      .call(`/api/monitor/${monitor.id}/metrics/${encodeURIComponent(group)}`, currentShape)
      .catch((error) => (error instanceof Rejection ? messageOf(error) : Promise.reject(error)));
    const state = monitor.status === "up" ? undefined : `the monitor is ${monitor.status}`;
    if (typeof data === "string" || !data?.valueRows.length) {
      const missing = typeof data === "string" ? data : (state ?? "nothing was collected");
      readings.push(...wanted.map((metric) => ({ monitor, metric, missing })));
      continue;
    }
    const { time, fields, valueRows } = data;
    const maxAge = Math.max(STALE.intervals * (monitor.intervals ?? 0), STALE.leastSeconds) * 1000;
    const stale = state ?? (time && Date.now() - time > maxAge ? "the value is old" : undefined);
    for (const { labels, values } of valueRows)
      for (const metric of wanted) {
        const value = values[fields.findIndex(({ name }) => name === metric.field)]?.origin ?? "";
        const has = metric.isNumber ? numberOf(value) !== undefined : value !== "";
        const last = `${stale}; ${metric.field} was last ${value} at ${timeOf(time)}`;
        const outcome = has ? (stale ? { missing: last } : { value }) : { missing: `${metric.field} is empty` };
        readings.push({ monitor, metric, series: pairsOf(labels), time, ...outcome });
      }
  }
  return readings;
}

const placeOf = ({ monitor, series }: Reading) => `${monitor.name} (${monitor.address})${series ? ` [${series}]` : ""}`;

const rowOf = ({ monitor, metric, series, time, value, missing }: Reading) => ({
  monitor: monitor.name,
  address: monitor.address,
  type: monitor.app,
  metric: metric.path,
  series,
  value: metric.isNumber ? value : undefined,
  unit: metric.unit,
  text: metric.isNumber ? undefined : value,
  collected_at: timeOf(time),
  missing,
});
