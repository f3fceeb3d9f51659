// A workbook as Markdown. Rows and columns have the spreadsheet's own numbers and letters, so that a cell can be cited.
import { paragraphs } from "../../core/text.js";
import { readWorkbook } from "../data/xlsx.js";
import type { OfficeFile } from "./office-file.js";
import { markdownTable } from "./table.js";

const MAX_ROWS = 5000;

const lettersOf = (column: number): string =>
  (column >= 26 ? lettersOf(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));

export async function xlsxText(file: OfficeFile): Promise<string> {
  const sheets: string[] = [];
  for (const { name, isHidden, grid } of await readWorkbook(file)) {
    const { rows, notes } = await grid();
    const shown = rows.slice(0, MAX_ROWS);
    const width = Math.max(0, ...shown.map(({ cells }) => cells.length));
    const letters = Array.from({ length: width }, (_, column) => lettersOf(column));
    sheets.push(
      paragraphs(
        `## Sheet: ${name}${isHidden ? " (hidden)" : ""}`,
        rows.length > MAX_ROWS && `[These are the first ${MAX_ROWS} of ${rows.length} rows. The sql tool reads all.]`,
        ...notes.map((note) => `[${note}]`),
        markdownTable([["", ...letters], ...shown.map(({ line, cells }) => [line, ...cells].map(String))]) || "[Empty]",
      ),
    );
  }
  return paragraphs(...sheets);
}
