// Edits on text. The model sees and sends "\n"; the file keeps its own line ends, line by line.
import { Refusal } from "../core/errors.js";
import type { TextFile } from "./text-file.js";

type Source = Pick<TextFile, "text" | "eol">;

export interface Edited {
  text: string;
  /** The first and the last line that changed. */
  lines: [number, number];
}

const lineEnds = ({ eol }: Source) => (eol === "\r" ? /\r/g : /\r?\n/g);
const withLineEnds = (text: string, eol: string) => text.replace(/\r?\n/g, eol);
const lineAt = (plain: string, index: number) => plain.slice(0, index).split("\n").length;

function notThere({ text }: Source, newText: string): Refusal {
  const done = newText.trim() && text.includes(newText) ? " new_str is, so this edit may be done already. If not:" : "";
  const advice = "View the file and copy the text exactly, with its tabs and spaces.";
  return new Refusal("invalid", `old_str is not in the file.${done} ${advice}`);
}

export function linesOf(source: Source): string[] {
  const lines = source.text.split(lineEnds(source));
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

export function replaceOnce(source: Source, oldText: string, newText: string): Edited {
  const plain = source.text.replace(lineEnds(source), "\n");
  const sought = withLineEnds(oldText, "\n");
  const start = plain.indexOf(sought);
  if (start < 0) throw notThere(source, newText);
  const again = plain.indexOf(sought, start + 1);
  if (again >= 0) {
    const where = `lines ${lineAt(plain, start)} and ${lineAt(plain, again)}`;
    throw new Refusal(
      "invalid",
      `old_str is in the file more than once (${where}). To change every one, add "replace_all": true. To change one, include more of the text around it.`,
    );
  }
  const [from, to] = [start, start + sought.length].map((index) => indexInSource(source.text, index));
  const first = lineAt(plain, start);
  return {
    text: source.text.slice(0, from) + withLineEnds(newText, source.eol) + source.text.slice(to),
    lines: [first, first + newText.split("\n").length - 1],
  };
}

/** Gives the number of places too. */
export function replaceAll(source: Source, oldText: string, newText: string): Edited & { places: number } {
  const sought = withLineEnds(oldText, "\n").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(sought.replaceAll("\n", lineEnds(source).source), "g");
  const start = source.text.search(pattern);
  if (start < 0) throw notThere(source, newText);
  let places = 0;
  const text = source.text.replace(pattern, () => {
    places++;
    return withLineEnds(newText, source.eol);
  });
  const first = source.text.slice(0, start).split(lineEnds(source)).length;
  return { text, places, lines: [first, first + newText.split("\n").length - 1] };
}

/** Where an index into the text with plain line ends lies in the text as it is. */
function indexInSource(text: string, plainIndex: number): number {
  let index = plainIndex;
  for (let at = text.indexOf("\r\n"); at >= 0 && at < index; at = text.indexOf("\r\n", at + 2)) index++;
  return index;
}

export function insertAfter(source: Source, line: number, newText: string): Edited {
  const { text, eol } = source;
  const lineCount = linesOf(source).length;
  if (line > lineCount) throw new Refusal("invalid", `insert_line is ${line}, but the file has ${lineCount} lines.`);
  const added = withLineEnds(newText.replace(/\r?\n$/, ""), eol);
  const lines: Edited["lines"] = [line + 1, line + added.split(eol).length];
  const end = [...text.matchAll(lineEnds(source))][line - 1];
  // The last line has no line end, and the new last line gets none.
  if (line > 0 && !end) return { text: text + eol + added, lines };
  const index = end ? end.index + end[0].length : 0;
  return { text: text.slice(0, index) + added + eol + text.slice(index), lines };
}
