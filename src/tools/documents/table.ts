import { Unreadable } from "./unreadable.js";

export const MAX_CELLS = 2_000_000;
export const TOO_MANY_CELLS = `has a table of over ${MAX_CELLS} cells.`;

/** Rows as a Markdown table whose header is the first. Rows with nothing in them are left out. */
export function markdownTable(rows: string[][]): string {
  const cell = (text = "") =>
    text
      .trim()
      .replace(/\s+/g, (space) => (space.includes("\n") ? "<br>" : " "))
      .replaceAll("|", "\\|");
  const filled = rows.filter((row) => row.some((text) => text?.trim()));
  const width = filled.reduce((widest, row) => Math.max(widest, row.length), 0);
  if (width * filled.length > MAX_CELLS) throw new Unreadable(TOO_MANY_CELLS);
  const line = (row: string[]) => `| ${Array.from({ length: width }, (_, column) => cell(row[column])).join(" | ")} |`;
  const [header, ...body] = filled;
  return header ? [line(header), `|${" --- |".repeat(width)}`, ...body.map(line)].join("\n") : "";
}
