// Where a table begins: below titles and export details, with its names in one row, in two or in none.
import { Refusal } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import { type Cell, filled, type Grid, type Row } from "./grid.js";
import { ALL_READINGS, MISSING, matcher, UNIT } from "./readings.js";

export interface Layout {
  /** By column. One that has no name is "". */
  names: string[];
  header?: Row;
  /** The first line that may be data. */
  start: number;
  notes: string[];
}

const SAMPLE_ROWS = 100;
const MAX_PREAMBLE_ROWS = 30;
const VALUE = matcher(ALL_READINGS.map(({ pattern }) => pattern).join("|"));
const DATE = matcher(ALL_READINGS.flatMap(({ kind, pattern }) => (kind === "time" ? pattern : [])).join("|"));
const UNIT_LABEL = matcher(`${UNIT}|[(\\[（].*[)\\]）]`);
const NOTHING = matcher(MISSING);

const isValue = (cell: Cell = "") => typeof cell === "number" || VALUE.test(cell);
const isWord = (cell: Cell = "") => cell !== "" && !isValue(cell) && !NOTHING.test(`${cell}`);
const isLabels = (row: Row) => !row.cells.some(isValue);
export const preview = (row: Row) => JSON.stringify(oneLine(filled(row).join(" | "), 70));

export function findLayout(grid: Grid, given?: number): Layout {
  if (grid.names) return { names: grid.names, start: 1, notes: [] };
  const all = grid.rows.slice(0, (given ?? 0) + SAMPLE_ROWS * 2).filter((row) => filled(row).length > 0);
  const rows = all.filter(({ line }) => line >= (given ?? 0)).slice(0, SAMPLE_ROWS);
  const [top] = rows;
  if (given && top?.line !== given) throw new Refusal("invalid", `Its ${grid.unit} ${given} is empty, and no header.`);
  if (!top) throw new Refusal("invalid", "It is empty.");
  if (given === 0) return { names: [], start: 1, notes: [] };
  if (given) return { names: top.cells.map(String), header: top, start: given + 1, notes: [] };

  const at = findTop(rows);
  const [above, first = top, next] = [rows[at - 1], rows[at], rows[at + 1]];
  const isHeader = !isData(first, rows.slice(at + 1));
  const groups = isHeader && above?.line === first.line - 1 ? above : undefined;
  const names = isHeader ? namesOf(first, groups) : [];
  const hasUnits = isHeader && next !== undefined && isUnits(next, rows.slice(at + 2));
  const { unit } = grid;
  const notes = [
    at > 0 && `The table begins in ${unit} ${first.line}, below ${preview(top)}; if not, set "header".`,
    !isHeader && `Its ${unit} ${first.line} was taken for data, not for names; if it has the names, set "header".`,
    hasUnits && `Its ${unit} ${next.line} has units, and was left out: ${preview(next)}.`,
  ].filter((note) => note !== false);
  const start = hasUnits ? next.line + 1 : first.line + (isHeader ? 1 : 0);
  return { names, header: isHeader ? first : undefined, start, notes };
}

/** The index of the header, or of the first row of data where there is none. */
function findTop(rows: Row[]): number {
  const widths = rows.map((row) => filled(row).length);
  // Not the very widest, which may be a broken row.
  const width = widths.toSorted((a, b) => b - a)[rows.length > 3 ? 1 : 0] ?? 0;
  const isRemark = (row: Row) => /^#\s|^\/\//.test(`${row.cells[0]}`) || /[:：]$/.test(`${row.cells[0]}`);
  const isCandidate = (row: Row) => filled(row).length * 2 > width && !(isRemark(row) && filled(row).length < 3);
  let at = Math.max(0, rows.findIndex(isCandidate));
  for (let later = at + 1; later < Math.min(rows.length - 1, MAX_PREAMBLE_ROWS); later++) {
    if (replaces(rows, later, at)) at = later;
  }
  const [above, first] = [rows[at - 1], rows[at]];
  // A header may name few of its columns, as pandas leaves the first one unnamed.
  const isSparseHeader =
    above && first && above.line === first.line - 1 && (filled(above).length > 1 || above.cells[0] === "");
  return isSparseHeader && isLabels(above) && isData(first, rows.slice(at + 1)) ? at - 1 : at;
}

/** Whether the row at `later` is the real header, and all from `at` up to it only stands above the table. */
function replaces(rows: Row[], later: number, at: number): boolean {
  const [first, before, row] = [rows[at], rows[later - 1], rows[later]];
  if (!first || !before || !row || !isLabels(row)) return false;
  const body = rows.slice(later + 1);
  const widest = Math.max(...rows.slice(at, later).map((each) => filled(each).length));
  const valued = valueColumns(body);
  if (filled(row).length < widest || isUnits(row, body) || String(row.cells) === String(first.cells)) return false;
  const isWider = filled(row).length > widest;
  const isApart = row.line > before.line + 1;
  if (valued.length === 0) return isWider && isApart;
  if (!valued.every((column) => isWord(row.cells[column]))) return false;
  // Names with values below them are a table already, and this row is a stray or the top of a second one.
  const second = rows[at + 1];
  const hasBegun =
    isLabels(first) && later > at + 1 && second && valued.every((column) => isValue(second.cells[column]));
  if (hasBegun) return isWider && isApart && widest <= 2;
  return isWider || isApart || (later === at + 1 && (valued.length > 1 || new Set(filled(first)).size < widest));
}

/** The header of another table below these rows of data: words where they have values, after a gap or a title. */
export function secondHeaderIn(rows: Row[], header?: Row): Row | undefined {
  return rows.find((row, index) => {
    const [before, next] = [rows[index - 1], rows[index + 1]];
    if (!before || !next || (row.line === before.line + 1 && filled(before).length > 1)) return false;
    if (filled(row).length < 2 || !isLabels(row) || String(row.cells) === String(header?.cells)) return false;
    const valued = valueColumns(rows.slice(0, Math.min(index, 20))).filter((column) => row.cells[column]);
    return valued.length > 0 && valued.every((column) => isWord(row.cells[column])) && !isLabels(next);
  });
}

/** The columns in which most of these rows have a number or a date. */
function valueColumns(rows: Row[]): number[] {
  const width = Math.max(0, ...rows.map(({ cells }) => cells.length));
  const sample = rows.slice(0, 20);
  return [...Array(width).keys()].filter(
    (column) => sample.filter(({ cells }) => isValue(cells[column])).length * 2 > sample.length,
  );
}

function isData(row: Row, body: Row[]): boolean {
  const valued = valueColumns(body);
  if (valued.some((column) => isWord(row.cells[column]))) return false;
  const isYear = (cell: Cell = "") => /^(19|20)\d\d$/.test(`${cell}`);
  const isDate = (cell: Cell = "") => DATE.test(`${cell}`);
  // Years and dates are names where the cells below them are something else.
  const isName = (cell: Cell, column: number) =>
    [isYear, isDate].some((is) => is(cell) && !body.every(({ cells }) => is(cells[column])));
  return row.cells.some((cell, column) => isValue(cell) && !isName(cell, column));
}

function isUnits(row: Row, body: Row[]): boolean {
  const cells = filled(row).map(String);
  return (
    valueColumns(body).some((column) => UNIT_LABEL.test(`${row.cells[column]}`)) &&
    cells.every((cell) => UNIT_LABEL.test(cell) || NOTHING.test(cell))
  );
}

/** Where names repeat or are missing, the row of groups above tells them apart: "2023 Sales", "2024 Sales". */
function namesOf(header: Row, groups?: Row): string[] {
  const names = header.cells.map(String);
  if (!groups || filled(groups).length < 2) return names;
  let group = "";
  return names.map((name, column) => {
    const own = `${groups.cells[column] ?? ""}`;
    group = own || group;
    if (name === "") return own;
    return names.indexOf(name) === names.lastIndexOf(name) ? name : `${group} ${name}`.trim();
  });
}
