// Draws one chart. A model wrote its specification, so it runs apart from the page, and can be stopped.
import { messageOf } from "@tenax/core/errors";
import { type JsonObject, objectOf } from "@tenax/core/json";
import * as vega from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { type Config, compile, type TopLevelSpec } from "vega-lite";

export interface ChartRequest {
  spec: string;
  width: number;
  isDark: boolean;
}

export interface Drawing {
  svg: string;
  width: number;
  height: number;
  /** What to show beside the pointer. */
  points: { x: number; y: number; text: string }[];
}

/** What is read here of Vega's scene graph: marks hold items, and a group's items are marks. */
interface Scene {
  role?: string;
  marktype?: string;
  x?: number;
  y?: number;
  description?: string;
  bounds: { x1: number; x2: number; y1: number; y2: number };
  items?: Scene[];
}

const MAX_POINTS = 5000;
/** An image cannot use the page's own fonts. */
const FONT = "-apple-system, Segoe UI, Roboto, Arial, sans-serif";
const refuse = () => Promise.reject(new Error("A chart may load nothing. Its data must be in it."));

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
const { textMetrics } = vega as unknown as { textMetrics: { width(item: JsonObject, text: unknown): number } };
if (ruler)
  textMetrics.width = ({ fontSize = 11, fontWeight = 400 }, text) => {
    ruler.font = `${fontWeight} ${fontSize}px ${FONT}`;
    return ruler.measureText(String(text ?? "").trim()).width;
  };

function looks(isDark: boolean): Config {
  const [ink, dim, line] = isDark ? ["#e9e7e4", "#aeaaa5", "#3f3d3a"] : ["#1c1917", "#625c57", "#e5e3e0"];
  const labels = {
    labelColor: dim,
    titleColor: dim,
    labelFontSize: 11,
    titleFontSize: 11,
    titleFontWeight: 500,
  } as const;
  return {
    font: FONT,
    view: { stroke: null },
    title: { color: ink, subtitleColor: dim, anchor: "start", fontSize: 14, fontWeight: 600 },
    axis: { ...labels, gridColor: line, domainColor: line, tickColor: line },
    legend: { ...labels, orient: "bottom" },
    header: labels,
    text: { color: ink },
    rule: { color: dim },
  };
}

async function draw({ spec: text, width, isDark }: ChartRequest): Promise<Drawing> {
  const given = objectOf(JSON.parse(text));
  const isSingle =
    ("mark" in given || "layer" in given) && !["row", "column", "facet"].some((key) => key in objectOf(given.encoding));
  // A pie has a radius of its own.
  const fitted = isSingle &&
    !/"arc"/.test(text) && {
      width,
      height: typeof given.height === "number" ? Math.min(given.height, Math.round(width * 0.45)) : given.height,
      autosize: { type: "fit-x", contains: "padding" },
    };
  const config = vega.mergeConfig(objectOf(given.config), objectOf(looks(isDark)));
  const spec = { ...given, ...fitted, config, padding: 4, background: "transparent" };
  const faults: unknown[] = [];
  const logger = vega.logger(vega.Warn, undefined, (_method, level, said) => {
    if (level === "ERROR" || said[0] === "Loading failed") faults.push(said.at(-1));
  });
  const view = new vega.View(
    vega.parse(compile(spec as unknown as TopLevelSpec, { logger }).spec, undefined, { ast: true }),
    {
      renderer: "none",
      loader: { load: refuse, sanitize: refuse, http: refuse, file: refuse },
      expr: expressionInterpreter,
      logger,
    },
  );
  const svg = await view.toSVG();
  if (faults.length > 0) throw faults[0];
  const [drawnWidth = 0, height = 0] = [/ width="([\d.]+)/, / height="([\d.]+)/].map((size) =>
    Number(size.exec(svg)?.[1]),
  );
  const [left, top] = view.origin();
  const points = pointsOf((view.scenegraph() as unknown as { root: Scene }).root, left + 4, top + 4);
  // A label that was cut short may end in half an emoji, which no address can hold.
  return {
    svg: svg.replace(/\p{Cs}/gu, ""),
    width: drawnWidth,
    height,
    points: points.length > MAX_POINTS ? [] : points,
  };
}

function pointsOf({ role, marktype, items = [] }: Scene, left: number, top: number): Drawing["points"] {
  return items.flatMap(({ x = 0, y = 0, bounds, description: text, items: marks = [] }) => {
    if (marktype === "group") return marks.flatMap((mark) => pointsOf(mark, left + x, top + y));
    if (role !== "mark" || !text) return [];
    const isPath = marktype === "line" || marktype === "area";
    return {
      x: left + (isPath ? x : (bounds.x1 + bounds.x2) / 2),
      y: top + (isPath ? y : (bounds.y1 + bounds.y2) / 2),
      text,
    };
  });
}

self.onmessage = ({ data }: MessageEvent<ChartRequest>) =>
  draw(data).then(postMessage, (error) => postMessage(messageOf(error)));
