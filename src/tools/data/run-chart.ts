import { mergeConfig } from "vega";
import { Workspace } from "../../computer/workspace.js";
import { messageOf, Refusal } from "../../core/errors.js";
import { type JsonObject, objectOf } from "../../core/json.js";
import { clip, count } from "../../core/text.js";
import { specOf, THEME } from "./chart-spec.js";
import { draw } from "./draw.js";
import type { Look } from "./look.js";
import { notesOf } from "./output.js";
import { fieldsOf, withRows } from "./own-spec.js";
import { distinct, MAX_POINTS, type Plot, plotOf } from "./plot.js";
import type { Result, Source, Tables } from "./source.js";

export interface ChartJob {
  job: "chart";
  query: string;
  look: Look;
  /** Of its files, without their endings. */
  name: string;
  maxChars: number;
}

const SCHEMA = "https://vega.github.io/schema/vega-lite/v6.json";

export async function runChart(tables: Tables, { root }: Source, job: ChartJob): Promise<string> {
  const { query, look, name } = job;
  const used = look.spec ? fieldsOf(look.spec) : [look.x, look.y, look.series].flat().flatMap((name) => name ?? []);
  const result = await tables.query(query, MAX_POINTS, used);
  const notes = notesOf(result, job.maxChars);
  try {
    if (result.rows.length === 0) throw new Refusal("invalid", "There are no rows to draw.");
    if (result.isCut)
      throw new Refusal("too_large", `That is over ${MAX_POINTS} rows. Aggregate, as with time_bucket.`);
    const { body, summary } = design(result, look);
    const config = mergeConfig(THEME as JsonObject, objectOf(body.config));
    const spec = { $schema: SCHEMA, ...(look.title && { title: look.title }), ...body, config };
    const { svg, png, warnings } = await draw(spec);
    const files = { [`${name}.png`]: png, [`${name}.svg`]: svg, [`${name}.vl.json`]: `${JSON.stringify(spec)}\n` };
    for (const [path, content] of Object.entries(files)) await new Workspace(root).write(path, content);
    return [
      `Wrote ${Object.keys(files).join(", ")}.`,
      summary,
      ...warnings.map((each) => `Warning: ${each}`),
      ...notes,
    ].join("\n");
  } catch (error) {
    throw new Error([messageOf(error), ...notes].join("\n"));
  }
}

function design(result: Result, look: Look): { body: JsonObject; summary: string } {
  if (look.spec)
    return { body: withRows(look.spec, result), summary: `Drawn from ${count(result.rows.length, "row")}.` };
  const plot = plotOf(result, look);
  return { body: specOf(plot, look), summary: [...describe(plot), ...plot.notes].join("\n") };
}

/** Enough to check the chart, and to speak of it, without seeing it. */
function describe({ kind, x, points }: Plot): string[] {
  const shown = (value: unknown) => clip(String(value).replace("T00:00:00", ""), 60);
  const series = distinct(points.map((point) => point.series)).map((name) => {
    const drawn = points
      .filter((point) => point.series === name && point.y !== null)
      .sort((a, b) => Number(a.y) - Number(b.y));
    const [low, high] = [drawn[0], drawn.at(-1)].map((point) => `${point?.y} at ${shown(point?.x)}`);
    return `${shown(name)}: ${count(drawn.length, "value")}${drawn.length > 0 ? `, lowest ${low}, highest ${high}` : ""}`;
  });
  return [`Kind: ${kind}. x: ${x.name}.`, ...series];
}
