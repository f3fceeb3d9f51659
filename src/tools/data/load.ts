// Makes one file, or one sheet of it, a table of the engine.
import { createWriteStream } from "node:fs";
import { extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { sha256 } from "../../computer/hash.js";
import type { Workspace } from "../../computer/workspace.js";
import { Refusal } from "../../core/errors.js";
import { containerOf } from "../documents/container.js";
import { fillCells } from "./cells.js";
import { type TypedColumn, typeColumns } from "./columns.js";
import { readCsv } from "./csv.js";
import type { Engine } from "./engine.js";
import { dropExtraRows } from "./extra-rows.js";
import { filled, type Grid, type Part } from "./grid.js";
import { readJson } from "./json.js";
import { findLayout } from "./layout.js";
import { distinctNames, quoteName, quoteText, type ReadOptions } from "./source.js";
import { toUtf8 } from "./text.js";

const MB = 1024 * 1024;
const MAX_BYTES = { parquet: 2048 * MB, csv: 300 * MB, other: 100 * MB };

export interface Loaded {
  notes: string[];
  columns: TypedColumn[];
}

export const isParquet = (path: string) => extname(path).toLowerCase() === ".parquet";

/** The engine reads only what it needs of a Parquet file, so it is left a private copy. Gives that copy's path. */
export async function loadParquet(engine: Engine, workspace: Workspace, scratch: string, path: string, table: string) {
  const copy = join(scratch, `${sha256(table)}.parquet`);
  const { file, size } = await workspace.open(path);
  if (size > MAX_BYTES.parquet) throw new Refusal("too_large", `It is over the limit of ${MAX_BYTES.parquet} bytes.`);
  await pipeline(file.createReadStream({ end: size, highWaterMark: MB }), createWriteStream(copy));
  await engine.run(`CREATE VIEW ${table} AS FROM read_parquet(${quoteText(copy)})`).catch((error: Error) => {
    throw new Refusal(
      "invalid",
      `It is not a Parquet file, or is damaged. ${error.message.split("\n")[0]?.replaceAll(copy, path)}`,
    );
  });
  return copy;
}

export async function partsOf(workspace: Workspace, path: string, options: ReadOptions): Promise<Part[]> {
  const type = extname(path).toLowerCase();
  const isJson = [".json", ".jsonl", ".ndjson"].includes(type);
  const isWorkbook = [".xlsx", ".xlsm"].includes(type);
  const bytes = await workspace.read(path, isJson || isWorkbook ? MAX_BYTES.other : MAX_BYTES.csv);
  if (bytes.length === 0) throw new Refusal("invalid", "It is empty.");
  const container = containerOf(bytes);
  if (container === "compound")
    throw new Refusal("invalid", "It has a password, or is in the old .xls format. Save it as a plain .xlsx.");
  // By its content, because a workbook is often renamed .csv.
  if (container === "zip") {
    const [{ OfficeFile }, { readWorkbook }] = await Promise.all([
      import("../documents/office-file.js"),
      import("./xlsx.js"),
    ]);
    return readWorkbook(await OfficeFile.open(bytes));
  }
  if (isWorkbook) throw new Refusal("invalid", "It is not an xlsx workbook. If it is text, rename it .csv.");
  const { utf8, notes } = await toUtf8(bytes, options.encoding);
  if (/^\s*<(!doctype|html|\?xml)/i.test(utf8.toString("utf8", 0, 200)))
    throw new Refusal("invalid", "It holds HTML or XML and no table, as when a download gave an error page.");
  const parts = isJson ? readJson(utf8) : [{ name: "", grid: () => readCsv(utf8, options.separator) }];
  return parts.map(({ name, grid }) => ({ name, grid: async () => withNotes(await grid(), notes) }));
}

const withNotes = (grid: Grid, notes: string[]): Grid => ({ ...grid, notes: [...notes, ...grid.notes] });

/** The first part that looks like a table, and not like a cover or a page of notes. */
export async function mainPart(parts: Part[]): Promise<{ name: string; grid: Grid }> {
  let first: { name: string; grid: Grid } | undefined;
  for (const { name, grid: read } of parts) {
    const grid = await read();
    if (grid.rows.slice(0, 100).filter((row) => filled(row).length > 1).length > 1) return { name, grid };
    if (!first?.grid.rows.length) first = { name, grid };
  }
  if (first) return first;
  throw new Refusal("invalid", "It is empty.");
}

export async function loadGrid(
  engine: Engine,
  scratch: string,
  grid: Grid,
  table: string,
  options: ReadOptions,
  isNeeded: (column: string) => boolean,
): Promise<Loaded> {
  const layout = findLayout(grid, options.header);
  const cells = await fillCells(engine, scratch, grid, layout, options.last);
  const dropped = grid.names || options.last ? [] : await dropExtraRows(engine, cells, layout.header);
  const [counts = []] = await engine.all<number[]>(
    `SELECT ${cells.columns.map((cell) => `count(${cell})`)} FROM cells`,
  );
  const kept = [...cells.columns.keys()].filter((index) => layout.names[index] || counts[index]);
  const names = distinctNames(kept.map((index, at) => layout.names[index]?.replace(/\s+/g, " ") || `column${at + 1}`));
  const given = new Map(Object.entries(options.columns ?? {}).map(([name, as]) => [name.toLowerCase(), as]));
  const unknown = [...given.keys()].find((key) => !names.some((name) => name.toLowerCase() === key));
  if (unknown) throw new Refusal("not_found", `read names the column "${unknown}". It has: ${names.join(", ")}.`);
  const columns = await typeColumns(
    { engine, unit: cells.unit, separator: grid.separator },
    names.map((name, at) => ({
      name,
      cell: `c${kept[at]}`,
      isNested: grid.nested?.has(kept[at] ?? -1) ?? false,
      isNeeded: isNeeded(name),
      given: given.get(name.toLowerCase()),
    })),
  );
  const selected = columns.map(({ name, sql }) => `${sql} AS ${quoteName(name)}`);
  await engine.run(`CREATE TABLE ${table} AS SELECT ${selected} FROM cells`);
  return { columns, notes: [...grid.notes, ...layout.notes, ...cells.notes, ...dropped] };
}
