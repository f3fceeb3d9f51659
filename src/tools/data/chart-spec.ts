// A plot as Vega-Lite. Its fields are always x, y and series, because dots and brackets in a field's name have meanings.
import type { JsonObject } from "../../core/json.js";
import type { Look } from "./look.js";
import { distinct, type Plot } from "./plot.js";

const [WIDTH, HEIGHT] = [720, 380];
const DAY_MS = 86_400_000;
const MAX_TICKS = 8;
const MAX_LABELLED_BARS = 24;
const INK = "#374151";

export const THEME = {
  font: "Noto Sans SC, PingFang SC, Microsoft YaHei, Helvetica Neue, Arial, sans-serif",
  background: "white",
  padding: 20,
  view: { stroke: null, continuousWidth: WIDTH, continuousHeight: HEIGHT },
  title: { anchor: "start", fontSize: 18, fontWeight: 600, offset: 16, color: "#111827" },
  axis: {
    ...{ labelFontSize: 12, labelColor: INK, labelLimit: 260, labelPadding: 6 },
    ...{ titleFontSize: 13, titleColor: INK, titleFontWeight: 500, titlePadding: 12 },
    ...{ gridColor: "#e5e7eb", domainColor: "#9ca3af", tickColor: "#9ca3af" },
  },
  legend: {
    labelFontSize: 12,
    labelColor: INK,
    labelLimit: 260,
    titleFontSize: 13,
    titleColor: INK,
    titleFontWeight: 500,
  },
  mark: { color: "#4c78a8" },
  text: { color: INK },
};

/** In Latin letters, of which a Chinese character is as wide as two. */
const widthOf = (text: string) => text.length + (text.match(/[\u2e80-\uffef]/g)?.length ?? 0);

export function specOf(plot: Plot, look: Look): JsonObject {
  if (plot.kind === "pie") return pie(plot);
  const { kind, points, isDiscrete, ys } = plot;
  const names = distinct(points.map(({ series }) => series));
  const places = distinct(points.map(({ x }) => x));
  const isBars = kind.endsWith("bar");
  const isCrowded = isDiscrete && Math.max(...places.map((x) => widthOf(`${x}`))) * 7 * places.length > WIDTH;
  const lies = isBars && isCrowded && plot.x.kind === "text" && !places.every((x) => /^\d/.test(`${x}`));
  const isGrouped = kind === "bar" && names.length > 1;
  const [along, across] = lies ? ["y", "x"] : ["x", "y"];
  const categories = {
    type: "ordinal",
    sort: null,
    axis: { labelAngle: isCrowded && !lies ? -40 : 0, labelOverlap: !lies },
  };
  const values = points.flatMap(({ y }) => y ?? []);
  const encoding = {
    [along]: {
      field: "x",
      title: look.xTitle ?? (lies || plot.x.kind === "time" ? null : plot.x.name),
      ...(isDiscrete
        ? categories
        : plot.x.kind === "time"
          ? timeScale(places.map(String))
          : numberScale(places.map(Number), kind)),
    },
    [across]: {
      field: "y",
      type: "quantitative",
      title: look.yTitle ?? (ys.length === 1 ? ys[0]?.name : null),
      stack: kind === "stacked_bar" || kind === "area" ? "zero" : null,
      scale: { zero: isBars || kind === "area" },
      axis: { domain: false, ticks: false, ...numberTicks(values) },
    },
    ...(isGrouped && isDiscrete && { [`${along}Offset`]: { field: "series", sort: names } }),
  };
  const color = names.length > 1 && { color: colorOf("series", names, plot.series?.name) };
  const hasLabels = kind === "bar" && isDiscrete && points.length <= MAX_LABELLED_BARS * (lies ? 2 : 0.7);
  return {
    width: lies ? WIDTH - 120 : WIDTH,
    height: lies ? Math.max(120, places.length * (isGrouped ? names.length * 14 + 10 : 26)) : HEIGHT,
    data: { values: points },
    encoding,
    layer: [
      { mark: markOf(plot, places.length), encoding: { ...color } },
      ...(hasLabels ? [barLabels(lies, values)] : []),
    ],
  };
}

function markOf({ kind, points }: Plot, places: number): JsonObject {
  // A value between two gaps has no line, and would not be seen without its dot.
  const hasGaps = points.some(({ y }) => y === null);
  const point = places <= 40 ? { size: 45 } : hasGaps && { size: 6 };
  if (kind === "line") return { type: "line", strokeWidth: places > 200 ? 1.25 : 2.25, strokeJoin: "round", point };
  if (kind === "area") return { type: "area", opacity: 0.85 };
  if (kind === "scatter") return { type: "circle", size: points.length > 1000 ? 14 : 60, opacity: 0.7 };
  return { type: "bar" };
}

function colorOf(field: string, domain: unknown[], title?: string): JsonObject {
  const scale = { domain, scheme: domain.length > 10 ? "tableau20" : "tableau10" };
  return { field, type: "nominal", title: title ?? null, scale, legend: { symbolOpacity: 1 } };
}

function numberTicks(values: number[]): JsonObject {
  // Whole numbers get no ticks in between.
  return { tickCount: 6, format: ",.12~r", ...(values.every(Number.isInteger) && { tickMinStep: 1 }) };
}

function numberScale(values: number[], kind: Plot["kind"]): JsonObject {
  const isYears = values.every((value) => Number.isInteger(value) && value >= 1800 && value <= 2200);
  const isScatter = kind === "scatter";
  const axis = { ...numberTicks(values), tickCount: MAX_TICKS, grid: isScatter, ...(isYears && { format: "d" }) };
  return { type: "quantitative", scale: { zero: false, nice: isScatter, padding: isScatter ? 0 : 12 }, axis };
}

/** Labels are digits, which read the same in every language, and as fine as the data and its span call for. */
function timeScale(places: string[]): JsonObject {
  const times = places.toSorted();
  const [first = "", last = ""] = [times[0], times.at(-1)];
  const days = (Date.parse(last) - Date.parse(first)) / DAY_MS;
  const all = (ending: string) => times.every((time) => time.endsWith(`${ending}T00:00:00`));
  const date = first.slice(0, 4) === last.slice(0, 4) ? "%m-%d" : "%Y-%m-%d";
  const clock = days < 10 / 1440 ? "%H:%M:%S" : "%H:%M";
  const [format, context] =
    all("-01-01") || days > 6 * 365
      ? ["%Y"]
      : all("-01") || days > 200
        ? ["%Y-%m"]
        : all("") || days > 6
          ? [date, "%Y"]
          : [clock, "%Y-%m-%d"];
  const label = `timeFormat(datum.value, '${format}')`;
  // Below the first label, and below each midnight, stands what the labels leave out.
  const isMarked =
    format === clock ? `datum.index === 0 || timeFormat(datum.value, '%H%M%S') === '000000'` : "datum.index === 0";
  const hasContext = context && !format?.includes("%Y");
  const labelExpr = hasContext ? `${isMarked} ? [${label}, timeFormat(datum.value, '${context}')] : ${label}` : label;
  const isEven = times.length <= 12 && days * DAY_MS < 1.1 * (times.length - 1) * leastStep(times) + 1;
  const ticks = isEven ? { values: times } : { tickCount: Math.min(MAX_TICKS, times.length) };
  return { type: "temporal", scale: { padding: 12 }, axis: { ...ticks, labelExpr, grid: false, labelFlush: false } };
}

function leastStep(times: string[]): number {
  return Math.min(
    ...times.slice(1).map((time, index) => Date.parse(time) - Date.parse(times[index] ?? "")),
    Number.MAX_SAFE_INTEGER,
  );
}

function barLabels(lies: boolean, values: number[]): JsonObject {
  const either = (negative: unknown, positive: unknown) => ({
    expr: `datum.y < 0 ? ${JSON.stringify(negative)} : ${JSON.stringify(positive)}`,
  });
  const place = lies
    ? { align: either("right", "left"), dx: either(-4, 4) }
    : { baseline: either("top", "bottom"), dy: either(4, -4) };
  const format = values.some((value) => Math.abs(value) >= 1) ? ",.2~f" : ".3~r";
  return {
    mark: { type: "text", fontSize: 11, ...place },
    encoding: { text: { field: "y", type: "quantitative", format } },
  };
}

function pie({ points }: Plot): JsonObject {
  const total = points.reduce((sum, { y }) => sum + (y ?? 0), 0);
  const values = points.map(({ x, y }, order) => {
    const share = `${Number((((y ?? 0) / total) * 100).toFixed(1))}%`;
    // A thin slice has no room for its label, so the legend has every share too.
    return { x, y, order, legend: `${x} (${share})`, label: (y ?? 0) / total >= 0.03 ? share : "" };
  });
  return {
    width: HEIGHT + 60,
    height: HEIGHT,
    data: { values },
    encoding: {
      theta: { field: "y", type: "quantitative", stack: true },
      order: { field: "order", type: "quantitative" },
    },
    layer: [
      {
        mark: { type: "arc", outerRadius: 160, stroke: "white", strokeWidth: 1.5 },
        encoding: {
          color: colorOf(
            "legend",
            values.map(({ legend }) => legend),
          ),
        },
      },
      { mark: { type: "text", radius: 182, fontSize: 12 }, encoding: { text: { field: "label" } } },
    ],
  };
}
