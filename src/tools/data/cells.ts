// Fills the engine's table `cells` (line, c0, c1, ...) with a grid's rows of data, all as text.
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../../core/errors.js";
import { count } from "../../core/text.js";
import type { Engine } from "./engine.js";
import { filled, type Grid, MAX_COLUMNS, type Row, tidySql } from "./grid.js";
import { type Layout, preview, secondHeaderIn } from "./layout.js";
import { STORED } from "./readings.js";
import { quoteText } from "./source.js";

export interface Cells {
  /** The names of the columns of `cells`, without `line`. */
  columns: string[];
  /** What a line's number is called in a message. */
  unit: string;
  notes: string[];
}

const columnsFor = (width: number) => Array.from({ length: width }, (_, index) => `c${index}`);

export async function fillCells(
  engine: Engine,
  scratch: string,
  grid: Grid,
  layout: Layout,
  last = Infinity,
): Promise<Cells> {
  const quick = last === Infinity && (await readByEngine(engine, join(scratch, "cells.csv"), grid, layout));
  if (quick) return quick;
  const rows = (grid.whole?.rows() ?? grid.rows).filter(
    (row) => row.line >= layout.start && row.line <= last && row.cells.some((cell) => cell !== ""),
  );
  const second = last === Infinity && !grid.names && secondHeaderIn(rows, layout.header);
  if (second) {
    throw new Refusal(
      "invalid",
      `A second table seems to begin in ${grid.unit} ${second.line}: ${preview(second)}. In read, set "last" to the last ${grid.unit} of data of the first, or "header" to ${second.line} for the second.`,
    );
  }
  const width = rows.reduce((most, { cells }) => Math.max(most, cells.length), layout.names.length);
  if (width > MAX_COLUMNS) throw new Refusal("too_large", `It has more than ${MAX_COLUMNS} columns.`);
  if (width === 0) throw new Refusal("invalid", "It holds no record, so its columns are unknown.");
  const notes = grid.separator && layout.header ? checkWidths(rows, layout.header) : [];
  const columns = columnsFor(width);
  await engine.run(`CREATE OR REPLACE TABLE cells (line INTEGER, ${columns.map((name) => `${name} VARCHAR`)})`);
  const appender = await engine.connection.createAppender("cells");
  for (const { line, cells } of rows) {
    appender.appendInteger(line);
    for (let index = 0; index < width; index++) {
      const cell = cells[index] ?? "";
      if (cell === "") appender.appendNull();
      else appender.appendVarchar(typeof cell === "number" ? STORED + cell : cell);
    }
    appender.endRow();
  }
  appender.closeSync();
  return { columns, unit: grid.unit, notes };
}

/** In CSV, a cell too many or too few moves every later one into the wrong column. */
function checkWidths(rows: Row[], header: Row): string[] {
  const width = header.cells.length;
  const long = rows.find(({ cells }) => cells.length > width && cells.slice(width).some((cell) => cell !== ""));
  if (long) {
    throw new Refusal(
      "invalid",
      `Line ${long.line} has ${long.cells.length} cells, and the header in line ${header.line} has ${width}: ${preview(long)}. Put quotes around a cell that holds the separator, or set "header", "last" or "separator" in read.`,
    );
  }
  const named = header.cells.findLastIndex((cell) => cell !== "") + 1;
  const short = rows.filter((row) => row.cells.length < named && filled(row).length > 1);
  return short[0] ? [`${count(short.length, "line")} had too few cells, first line ${short[0].line}. ${PADDED}`] : [];
}

const PADDED = "Their last columns are NULL.";

/** Many times faster. Gives nothing for a file that needs the more tolerant parser. */
async function readByEngine(engine: Engine, path: string, grid: Grid, layout: Layout): Promise<Cells | undefined> {
  const { whole, separator, rows } = grid;
  if (!whole || !separator) return undefined;
  let offset = 0;
  for (let line = 1; line < layout.start; line++) offset = whole.bytes.indexOf(10, offset) + 1;
  const body = whole.bytes.subarray(offset);
  if (/\r(?!\n|$)/.test(whole.bytes.toString("latin1", 0, offset + 4096)) || body.includes(0)) return undefined;
  await writeFile(path, body);
  const columns = columnsFor((layout.header ?? rows.find(({ line }) => line >= layout.start))?.cells.length ?? 1);
  const read = (more: string) =>
    engine
      .run(`CREATE OR REPLACE TABLE cells AS
        SELECT (row_number() OVER () + ${layout.start - 1})::INTEGER AS line, ${columns.map((name) => `${tidySql(name)} AS ${name}`)}
        FROM read_csv(${quoteText(path)}, auto_detect = false, header = false, delim = ${quoteText(separator)}, quote = '"',
          escape = '"', columns = {${columns.map((name) => `${name}: 'VARCHAR'`)}} ${more})`)
      .then(
        () => true,
        (error: Error) => {
          if (/^Out of Memory/.test(error.message)) throw error;
          return false;
        },
      );
  const isEven = await read("");
  const isRead = isEven || (await read(", null_padding = true, parallel = false"));
  await rm(path);
  if (!isRead) return undefined;
  await engine.run(`DELETE FROM cells WHERE coalesce(${columns}) IS NULL`);
  // The engine counts neither empty lines nor line breaks inside cells.
  return { columns, unit: "about line", notes: isEven ? [] : [`Some lines had too few cells. ${PADDED}`] };
}
