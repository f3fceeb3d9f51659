// A query's result, as a digest and as a table.
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import { clip, count } from "../../core/text.js";
import { toCsv } from "../../tools/data/output.js";
import { type Labels, labelsSchema, selectorOf } from "./api.js";
import { showTime } from "./times.js";

const ROWS_A_TURN = 5000;

type Point = [time: number, value: string];

export interface Series {
  labels: Labels;
  points: Point[];
  /** Native histograms, which have no one value. */
  histograms: number;
}

const point = z.tuple([z.number(), z.string()]);
const series = z
  .object({
    metric: labelsSchema,
    value: point.optional(),
    values: z.array(point).optional(),
    histogram: z.unknown().optional(),
    histograms: z.array(z.unknown()).optional(),
  })
  .transform(
    ({ metric, value, values, histogram, histograms }): Series => ({
      labels: metric,
      points: values ?? (value ? [value] : []),
      histograms: histograms?.length ?? (histogram ? 1 : 0),
    }),
  );

export const resultSchema = z
  .object({
    result: z.union([
      z.array(series),
      point.transform((only): Series[] => [{ labels: {}, points: [only], histograms: 0 }]),
    ]),
  })
  .transform(({ result }) => result);

const isFinitePoint = ([, value]: Point) => value !== "" && Number.isFinite(Number(value));
const show = (value: number) => String(Math.abs(value) >= 1e5 ? Math.round(value) : Number(value.toPrecision(5)));
const showValue = (each: Point) =>
  isFinitePoint(each) ? show(Number(each[1])) : `${clip(each[1], 200)} (not a usable number)`;

/** A line for each series, highest first. `steps` is what a range query asked for. */
export function describeSeries(all: Series[], steps?: { count: number; end: number }): string[] {
  const described = all.map(({ labels, points, histograms }) => {
    const usable = points.filter(isFinitePoint).map(([time, value]) => ({ time, value: Number(value) }));
    const peak = usable.reduce((best, each) => (each.value > (best?.value ?? each.value) ? each : best), usable[0]);
    const last = points.at(-1);
    const parts = histograms > 0 ? ["a native histogram: wrap it in histogram_quantile or histogram_count"] : [];
    if (last && !steps && points.length === 1) parts.push(showValue(last));
    else if (last) {
      parts.push(`last ${showValue(last)}`);
      if (peak) {
        const least = usable.reduce((min, { value }) => Math.min(min, value), peak.value);
        const mean = usable.reduce((sum, { value }) => sum + value, 0) / usable.length;
        parts.push(
          least === peak.value
            ? `always ${show(least)}`
            : `first ${show(usable[0]?.value ?? least)}, min ${show(least)}, mean ${show(mean)}, max ${show(peak.value)} at ${showTime(peak.time)}`,
        );
      }
      if (usable.length < points.length)
        parts.push(`NaN or infinite at ${count(points.length - usable.length, "point")}`);
      if (steps && points.length < steps.count)
        parts.push(`no data at ${steps.count - points.length} of ${steps.count} steps`);
      if (steps && last[0] < steps.end) parts.push(`none after ${showTime(last[0])}`);
    }
    return { line: `${clip(selectorOf(labels), 300)}: ${parts.join(", ")}`, rank: peak?.value ?? -Number.MAX_VALUE };
  });
  return described.sort((a, b) => b.rank - a.rank).map(({ line }) => line);
}

/** A row for each point. What is not a finite number is left empty, so that the column stays one of numbers. */
export async function tableOf(all: Series[]): Promise<{ names: string[]; rows: number; csv: string }> {
  const labelNames = [...new Set(all.flatMap(({ labels }) => Object.keys(labels)))].sort();
  const own = ["time", "series", "value"];
  const names = [...own, ...labelNames.map((name) => (own.includes(name.toLowerCase()) ? `label_${name}` : name))];
  const columns = names.map((name) => ({ name, kind: name === "value" ? ("number" as const) : ("text" as const) }));
  // A legend needs only what tells the series apart.
  const telling = labelNames.filter((name) => all.some(({ labels }) => labels[name] !== all[0]?.labels[name]));
  const rows = all.flatMap(({ labels, points }) => {
    const legend = telling.map((name) => labels[name] ?? "-").join(" ") || selectorOf(labels);
    const cells = labelNames.map((name) => labels[name] ?? null);
    return points.map((each) => ({ each, legend, cells }));
  });
  let csv = "";
  for (let from = 0; from < rows.length; from += ROWS_A_TURN) {
    const some = rows
      .slice(from, from + ROWS_A_TURN)
      .map(({ each, legend, cells }) => [showTime(each[0]), legend, isFinitePoint(each) ? each[1] : null, ...cells]);
    const text = toCsv({ columns, rows: some, isCut: false, notes: [], paths: [] });
    csv += from === 0 ? text : text.slice(text.indexOf("\n") + 1);
    await nextTurn();
  }
  return { names, rows: rows.length, csv };
}
