// A command's output as a terminal would leave it on the screen.
// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what this reads
import Anser from "anser";
import { type Look, lookOf } from "./ansi-colours.js";

export interface Span {
  text: string;
  look?: Look;
}

/** Anser reads only colours, so the cursor's moves pass through it as these characters. */
const [ERASE_REST, ERASE_LINE, UP] = ["\x01", "\x02", "\x03"];
const MAX_UP = 100;
/** An escape that has not ended yet matches too, so that no half of one is shown before the next chunk comes. */
const ESCAPE =
  /\x1b(?:\[([0-?]*)[ -/]*([@-~]?)|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)|[^\P{Cc}\x08\t\n\r]/gu;

function simplified(_: string, numbers = "", command = ""): string {
  if (!/^[\d;:]*$/.test(numbers)) return "";
  if (command === "m") return `\x1b[${numbers.replace(/:+/g, ";")}m`;
  if (command === "K") return Number(numbers) ? ERASE_LINE : ERASE_REST;
  if (command === "G") return Number(numbers) > 1 ? "" : "\r";
  const up = UP.repeat(Math.min(Number(numbers) || 1, MAX_UP));
  return command === "A" ? up : command === "F" ? `${up}\r` : "";
}

export function spansOf(output: string): Span[] {
  const lines: Span[][] = [];
  let [row, column] = [0, 0];
  for (const entry of Anser.ansiToJson(output.replace(ESCAPE, simplified), { remove_empty: true })) {
    const look = lookOf(entry);
    for (const text of entry.content) {
      lines[row] ??= [];
      const line = lines[row] ?? [];
      if (text === "\n") [row, column] = [row + 1, 0];
      else if (text === "\r") column = 0;
      else if (text === "\b") column = Math.max(0, column - 1);
      else if (text === UP) row = Math.max(0, row - 1);
      else if (text === ERASE_REST) line.splice(column);
      else if (text === ERASE_LINE) line.length = 0;
      else line[column++] = { text, look };
    }
  }
  return joined(lines.slice(0, lines.findLastIndex(({ length }) => length > 0) + 1));
}

function joined(lines: Span[][]): Span[] {
  const spans: Span[] = [];
  const add = ({ text, look }: Span = { text: " " }) => {
    const last = spans.at(-1);
    if (last && last.look === look) last.text += text;
    else spans.push({ text, look });
  };
  for (const [row, line] of lines.entries()) {
    if (row > 0) add({ text: "\n" });
    for (const cell of line) add(cell);
  }
  return spans;
}
