// A Vega-Lite spec that a model wrote. It is given the query's rows, and may have no other data.
import { Refusal } from "../../core/errors.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { datumOf, listColumns } from "./plot.js";
import type { Result } from "./source.js";

/** What transforms call their output when they have no `as`. */
const MADE_FIELDS = ["key", "value", "density", "prob"];

function* entriesIn(node: unknown): Generator<[string, unknown]> {
  if (typeof node !== "object" || node === null) return;
  for (const entry of Object.entries(node)) {
    yield entry;
    yield* entriesIn(entry[1]);
  }
}

const textsAt = (spec: JsonObject, wanted: string) =>
  [...entriesIn(spec)]
    .flatMap(([key, value]) => (key === wanted ? [value].flat() : []))
    .filter((each) => typeof each === "string");

export const fieldsOf = (spec: JsonObject) => textsAt(spec, "field").map((field) => field.replace(/\\(.)/g, "$1"));

export function withRows(spec: JsonObject, { columns, rows }: Result): JsonObject {
  const entries = [...entriesIn(spec)];
  for (const [key, value] of entries) {
    if (key === "url" || key === "href")
      throw new Refusal("invalid", `A spec may load and link nothing. Remove "${key}".`);
    if (key === "datasets" || (key === "data" && isObject(value) && Object.keys(value).some((each) => each !== "name")))
      throw new Refusal("invalid", `Remove "${key}" from the spec. Its rows come from file or query.`);
  }
  // Vega-Lite draws an empty chart for a field that is not there.
  const known = [...columns.map(({ name }) => name), ...textsAt(spec, "as"), ...(spec.transform ? MADE_FIELDS : [])];
  const unknown = fieldsOf(spec).find((field) => !known.includes(field) && !known.includes(field.replace(/_end$/, "")));
  if (unknown && !entries.some(([key]) => key === "pivot"))
    throw new Refusal(
      "invalid",
      `The spec's field "${unknown}" is no column. The columns are: ${listColumns(columns)}.`,
    );
  const unescaped = textsAt(spec, "field").find((field) => /(?<!\\)[.[\]]/.test(field));
  if (unescaped)
    throw new Refusal("invalid", `Vega-Lite reads "${unescaped}" as a path. Rename it in the query with AS.`);
  const values = rows.map((row) =>
    Object.fromEntries(columns.map((column, at) => [column.name, datumOf(row[at], column)])),
  );
  return { ...spec, data: { values } };
}
