// A result as the model reads it, and as a file.
import { clip, count } from "../../core/text.js";
import type { Column, Result } from "./source.js";

const MAX_SHOWN_ROWS = 100;
const MAX_CELL_CHARS = 200;
const NUMBER = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;

export function notesOf({ notes }: Result, maxChars: number): string[] {
  return notes.map((note) => `[${clip(note, Math.floor(maxChars / 2 / notes.length))}]`);
}

export function showResult(result: Result, maxChars: number, savedAs?: string): string {
  const { columns, rows, isCut } = result;
  const notes = notesOf(result, maxChars);
  let room = maxChars - notes.join("\n").length - 300;
  // A single value, such as a plan or a long text, may take all the room.
  const cellChars = Math.max(MAX_CELL_CHARS, Math.floor(room / (rows.length * columns.length || 1)) - 50);
  const lineOf = (cells: (string | null)[]) => cells.map((cell) => shownCell(cell, cellChars)).join(" | ");
  const lines: string[] = [];
  for (const cells of [columns.map(({ name }) => name), ...rows.slice(0, savedAs ? 10 : MAX_SHOWN_ROWS)]) {
    const line = lines.length < 2 ? clip(lineOf(cells), lines.length === 0 ? room / 2 : room - 1) : lineOf(cells);
    room -= line.length + 1;
    if (room < 0) break;
    lines.push(line);
  }
  const total = `${isCut ? "more than " : ""}${count(rows.length, "row")}`;
  const shown = lines.length - 1;
  const ending = savedAs
    ? `, saved in ${savedAs}`
    : shown < rows.length
      ? ". Aggregate or filter, or give saveAs for all"
      : "";
  return [...lines, `(${shown < rows.length ? `first ${shown} of ` : ""}${total}${ending})`, ...notes].join("\n");
}

function shownCell(cell: string | null, maxChars: number): string {
  if (cell === null) return "NULL";
  const text = clip(cell, maxChars);
  return /^$|^NULL$|^\s|\s$|^"|[|\p{Cc}]/u.test(text) ? JSON.stringify(text) : text;
}

export function toCsv({ columns, rows }: Result): string {
  const field = (cell: string | null, kind?: Column["kind"]) => {
    // A spreadsheet would run text that starts like a formula.
    const text =
      kind === "text" && cell && /^\s*[=+\-@]./s.test(cell) && !NUMBER.test(cell) ? `'${cell}` : (cell ?? "");
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = rows.map((row) => row.map((cell, index) => field(cell, columns[index]?.kind)).join());
  const text = `${[columns.map(({ name }) => field(name, "text")).join(), ...lines].join("\n")}\n`;
  // Without the mark, Excel takes the file for the system's old encoding.
  return /[^\p{ASCII}]/u.test(text) ? `\ufeff${text}` : text;
}

/** Written by hand, because JSON.stringify would round long numbers. */
export function toJson({ columns, rows }: Result): string {
  const pair = ({ name, kind }: Column, cell: string | null = null) => {
    const isBare = cell !== null && (kind === "boolean" || (kind === "number" && NUMBER.test(cell)));
    return `${JSON.stringify(name)}: ${isBare ? cell : JSON.stringify(cell)}`;
  };
  const records = rows.map((row) => `\n  {${columns.map((column, index) => pair(column, row[index])).join(", ")}}`);
  return `[${records.join()}\n]\n`;
}
