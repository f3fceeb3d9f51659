import { createCanvas } from "@napi-rs/canvas";
import * as vega from "vega";
import { expressionInterpreter } from "vega-interpreter";
import { compile, type TopLevelSpec } from "vega-lite";
import { messageOf, Refusal } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { clip } from "../../core/text.js";
import { fontFor } from "./fonts.js";

const PIXELS_A_POINT = 2;
const MAX_POINTS_A_SIDE = 5000;

interface TextItem {
  fontSize?: number;
  fontWeight?: string | number;
}

/** Vega has this hook for measuring text, and no type for it. */
const { textMetrics } = vega as unknown as { textMetrics: { width(item: TextItem, text: unknown): number } };

const refuse = () => Promise.reject(new Error("A chart may load nothing."));
const NO_LOADING: vega.Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };

export async function draw(spec: JsonObject): Promise<{ svg: string; png: Buffer; warnings: string[] }> {
  const { family, missing } = fontFor(`${JSON.stringify(spec)}…−`);
  const ruler = createCanvas(1, 1).getContext("2d");
  textMetrics.width = ({ fontSize = 11, fontWeight = 400 }, text) => {
    ruler.font = `${fontWeight} ${fontSize}px ${family}`;
    return ruler.measureText(String(text ?? "").trim()).width;
  };
  const warnings = new Set<string>();
  const svg = await render(spec, warnings, (view) => view.toSVG());
  const [width = 0, height = 0] = [/ width="([\d.]+)/, / height="([\d.]+)/].map((size) => Number(size.exec(svg)?.[1]));
  if (!(Math.max(width, height) <= MAX_POINTS_A_SIDE))
    throw new Refusal("too_large", `The chart would be ${width} by ${height}, over ${MAX_POINTS_A_SIDE}. Draw less.`);
  const canvas = createCanvas(Math.ceil(width * PIXELS_A_POINT), Math.ceil(height * PIXELS_A_POINT));
  const externalContext = canvas.getContext("2d");
  externalContext.scale(PIXELS_A_POINT, PIXELS_A_POINT);
  const withOwnFont = JSON.parse(JSON.stringify({ ...spec, data: undefined }), (key, value) =>
    /^font$|Font$/.test(key) && typeof value === "string" ? family : value,
  );
  await render({ ...withOwnFont, data: spec.data }, warnings, (view) => view.toCanvas(1, { externalContext }));
  const unseen = missing.filter((character) => svg.includes(character));
  if (unseen.length > 0)
    warnings.add(
      `No font here has ${clip(unseen.join(""), 40)}, so the PNG shows boxes for them. The SVG has them as text.`,
    );
  return { svg, png: await canvas.encode("png"), warnings: [...warnings].slice(0, 5) };
}

async function render<T>(spec: JsonObject, warnings: Set<string>, output: (view: vega.View) => Promise<T>): Promise<T> {
  const errors: unknown[] = [];
  const logger = vega.logger(vega.Warn, undefined, (_method, level, [message]) => {
    if (level === "ERROR") errors.push(message);
    else warnings.add(clip(messageOf(message), 200));
  });
  try {
    const compiled = compile(spec as unknown as TopLevelSpec, { logger }).spec;
    // Expressions are interpreted, so that no text of a spec becomes JavaScript.
    const options = { renderer: "none", loader: NO_LOADING, expr: expressionInterpreter, logger } as const;
    const drawn = await output(new vega.View(vega.parse(compiled, undefined, { ast: true }), options));
    if (errors.length === 0) return drawn;
  } catch (error) {
    errors.push(error);
  }
  throw new Refusal("invalid", `Vega-Lite cannot draw this: ${clip(messageOf(errors[0]), 300)}`);
}
