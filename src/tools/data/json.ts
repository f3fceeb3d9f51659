// JSON and JSON Lines. The tables are the lists that a document holds, at whatever depth an API has put them.
import { messageOf, Refusal } from "../../core/errors.js";
import { isObject, type JsonObject, tryParseJson } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import { type Cell, type Grid, MAX_COLUMNS, type Part, tidy } from "./grid.js";
import { plainLines } from "./text.js";

const MAX_DEPTH = 4;
const LONG_INTEGER = /\d{16}/;
/** A string comes first, so that nothing inside one is touched. */
const TOKENS =
  /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\/\/.*|\/\*[\s\S]*?\*\/|,(?=\s*(?:[\]}]|$))|NaN|-?Infinity|-?\d[\d.]*(?:[eE][-+]?\d+)?/g;

export function readJson(bytes: Buffer): Part[] {
  const document = parseDocument(plainLines(bytes));
  const lists = listsIn(document, []);
  return lists.length > 0 ? lists : [{ name: "", grid: () => gridOf([document]) }];
}

function parseDocument(given: string): unknown {
  const plain = LONG_INTEGER.test(given) ? undefined : tryParseJson(given);
  if (plain !== undefined) return plain;
  const text = given.replace(TOKENS, mend);
  const lines = text.split("\n").map((line) => line.trim().replace(/,$/, ""));
  const first = lines.find(Boolean);
  const isLines = typeof tryParseJson(first ?? "") === "object" && lines.filter(Boolean).length > 1;
  return isLines ? lines.flatMap((line, index) => (line ? [parseAt(line, index + 1)] : [])) : parseAt(text, 1);
}

/** Drops comments and trailing commas, and quotes the numbers that JSON.parse would refuse or round. */
function mend(token: string): string {
  if (token.startsWith('"')) return token;
  if (/^[/,]/.test(token)) return token.replace(/[^\n]/g, "");
  return /^-?(\d{16}|Infinity|NaN)/.test(token) ? `"${token}"` : token;
}

function parseAt(text: string, firstLine: number): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const [cause = "", position] = messageOf(error).split(/ in JSON at position | at position /);
    const line = firstLine + text.slice(0, Number.parseInt(position ?? "0", 10)).split("\n").length - 1;
    const place = position || firstLine > 1 ? ` in line ${line}` : "";
    throw new Refusal("invalid", `It is not valid JSON${place}: ${oneLine(cause, 200)}.`);
  }
}

function listsIn(value: unknown, path: string[]): Part[] {
  const part = (records: () => unknown[]) => [{ name: path.join("_"), grid: () => gridOf(records()) }];
  if (Array.isArray(value)) return path.length === 0 || typeof value[0] === "object" ? part(() => value) : [];
  if (!isObject(value) || path.length > MAX_DEPTH) return [];
  const entries = Object.entries(value);
  const { columns, data } = value;
  if (Array.isArray(columns) && Array.isArray(data) && columns.every((name) => typeof name === "string"))
    return part(() => [columns, ...data]);
  const series = entries.filter((entry): entry is [string, unknown[]] => isPlainList(entry[1]));
  const [[, longest] = ["", []]] = series;
  if (
    series.length > 1 &&
    series.length * 2 > entries.length &&
    series.every(([, { length }]) => length === longest.length)
  ) {
    const at = (index: number) => entries.map(([name, each]) => [name, isPlainList(each) ? each[index] : each]);
    return part(() => longest.map((_, index) => Object.fromEntries(at(index))));
  }
  const keyed = entries.filter((entry): entry is [string, JsonObject] => isObject(entry[1]));
  const shapes = new Set(keyed.map(([, each]) => String(Object.keys(each).sort())));
  if (keyed.length > 1 && keyed.length === entries.length && shapes.size === 1)
    return part(() => keyed.map(([key, each]) => ({ ["key" in each ? "_key" : "key"]: key, ...each })));
  return entries.flatMap(([name, each]) => listsIn(each, [...path, name]));
}

const isNested = (value: unknown) => typeof value === "object" && value !== null;
const isPlainList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && value.length > 0 && !value.some(isNested);

function cellOf(value: unknown): Cell {
  if (typeof value === "number") return value;
  return isNested(value) ? JSON.stringify(value) : tidy(String(value ?? ""));
}

function gridOf(items: unknown[]): Grid {
  const grid = (rows: unknown[][]): Grid => ({
    unit: "record",
    notes: [],
    rows: rows.map((cells, index) => ({ line: index + 1, cells: cells.map(cellOf) })),
  });
  if (items.length > 0 && items.every(Array.isArray)) return grid(items);
  const records = items.map((item) => (isObject(item) ? item : { value: item }));
  const keys = new Set<string>();
  for (const record of records) for (const key of Object.keys(record)) keys.add(key);
  if (keys.size > MAX_COLUMNS) throw new Refusal("too_large", `It has more than ${MAX_COLUMNS} columns.`);
  const names = [...keys];
  const rows = records.map((record) => names.map((name) => (Object.hasOwn(record, name) ? record[name] : null)));
  const isAllNested = (index: number) =>
    rows.some((row) => isNested(row[index])) && rows.every((row) => typeof row[index] === "object");
  return { ...grid(rows), names: names.map(tidy), nested: new Set([...names.keys()].filter(isAllNested)) };
}
