// A PDF has only pieces of text at positions. These become lines, and lines with wide gaps become tables. The order in
// which they were drawn is kept, because that is what keeps a page's columns apart.
import { markdownTable } from "./table.js";

interface Span {
  left: number;
  right: number;
}

export interface Piece extends Span {
  text: string;
  /** Measured downwards. */
  baseline: number;
  size: number;
}

interface Line {
  baseline: number;
  size: number;
  cells: Piece[];
}

// In multiples of the font's size.
const WORD_GAP = 0.15;
const CELL_GAP = 0.9;
const PARAGRAPH_GAP = 1.8;
const ROW_GAP = 4;
/** How many lines a cell may have. A step further back up the page begins another column. */
const CELL_LINES = 6;
const LIST_MARK = /^([^\p{L}\p{N}]|\(?\w{1,3}[.)])$/u;

export function layOut(pieces: Piece[]): string {
  const lines = linesOf(pieces);
  let text = "";
  for (let at = 0; at < lines.length; ) {
    const table = tableAt(lines, at);
    const [previous, line] = [lines[at - 1], lines[at]];
    if (table) text += `\n\n${tableText(table)}\n\n`;
    else if (line) text += (previous && isNear(previous, line, PARAGRAPH_GAP) ? "\n" : "\n\n") + wordsOf(line.cells);
    at += table?.length ?? 1;
  }
  return text.replace(/\n{3,}/g, "\n\n").trim();
}

const wordsOf = (cells: Piece[]) => cells.map(({ text }) => text).join("  ");
const isNear = (one: Line, other: Line, gap: number) => Math.abs(other.baseline - one.baseline) < gap * other.size;
const overlaps = (one: Span, other: Span) => one.left < other.right && other.left < one.right;

function linesOf(pieces: Piece[]): Line[] {
  const lines: Line[] = [];
  for (const piece of pieces) {
    const isLevel = (line: Line) => Math.abs(line.baseline - piece.baseline) < Math.max(line.size, piece.size) / 2;
    const hasRoom = ({ cells }: Line) =>
      !cells.some((cell) => overlaps(cell, { ...piece, left: piece.left + piece.size / 2 }));
    const line = lines.slice(-CELL_LINES).findLast((each) => isLevel(each) && hasRoom(each));
    if (line) addTo(line, piece);
    else lines.push({ baseline: piece.baseline, size: piece.size, cells: [{ ...piece }] });
  }
  return lines;
}

function addTo({ cells }: Line, piece: Piece): void {
  const index = cells.findLastIndex(({ left }) => left <= piece.left);
  const cell = cells[index];
  const gap = cell ? (piece.left - cell.right) / Math.max(piece.size, cell.size) : Number.POSITIVE_INFINITY;
  if (!cell || (gap > CELL_GAP && !(index === 0 && gap < 3 && LIST_MARK.test(cell.text)))) {
    cells.splice(index + 1, 0, { ...piece });
    return;
  }
  // A raised digit would otherwise become part of the number before it.
  const isRaised =
    piece.size < cell.size && cell.baseline - piece.baseline > cell.size / 5 && /^[-−]?\d/.test(piece.text);
  cell.text += (gap > WORD_GAP ? " " : isRaised ? "^" : "") + piece.text;
  cell.right = Math.max(cell.right, piece.right);
}

/** The lines from `start` whose cells stand in common columns, if they make at least two rows. */
function tableAt(lines: Line[], start: number): Line[] | undefined {
  const table: Line[] = [];
  let columns: Span[] = [];
  for (const line of lines.slice(start)) {
    const last = table.at(-1);
    const isRow = line.cells.length > 1;
    if (last ? !isNear(last, line, isRow ? ROW_GAP : PARAGRAPH_GAP) : !isRow) break;
    const joinsColumns = line.cells.some((cell) => columns.filter((column) => overlaps(column, cell)).length > 1);
    const splitsColumn = columns.some((column) => line.cells.filter((cell) => overlaps(column, cell)).length > 1);
    const isBeside = !isRow && !columns.some((column) => line.cells.some((cell) => overlaps(column, cell)));
    if (joinsColumns || splitsColumn || isBeside) break;
    table.push(line);
    columns = columnsOf([...columns, ...line.cells]);
  }
  // What follows in the first column is more likely a paragraph than the rest of a cell.
  while (table.at(-1)?.cells.every(({ left }) => left <= (columns[0]?.right ?? 0))) table.pop();
  return table.filter(({ cells }) => cells.length > 1).length > 1 ? table : undefined;
}

function columnsOf(spans: Span[]): Span[] {
  const columns: Span[] = [];
  for (const { left, right } of spans.toSorted((one, other) => one.left - other.left)) {
    const last = columns.at(-1);
    if (last && left < last.right) last.right = Math.max(last.right, right);
    else columns.push({ left, right });
  }
  return columns;
}

function tableText(lines: Line[]): string {
  const columns = columnsOf(lines.flatMap(({ cells }) => cells));
  const textIn = ({ cells }: Line, column: Span) =>
    wordsOf(cells.filter(({ left }) => left >= column.left && left <= column.right));
  return markdownTable(lines.map((line) => columns.map((column) => textIn(line, column))));
}
