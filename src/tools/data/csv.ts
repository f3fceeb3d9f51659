import { CsvError, parse } from "csv-parse/sync";
import { Refusal } from "../../core/errors.js";
import { filled, type Grid, type Row, tidy } from "./grid.js";
import { plainLines } from "./text.js";

/** Of a larger file only this much is parsed here. The engine's own reader, which is stricter, takes the whole. */
const HEAD_BYTES = 256 * 1024;
const SAMPLE_CHARS = 32 * 1024;
/** The comma is last, and so loses a tie: "a;1,5" has as many cells by either. */
const SEPARATORS = ["\t", ";", "|", ",", "，"];

export function readCsv(bytes: Buffer, given?: string): Grid {
  const withoutHint = (text: string) => text.replace(/^"?sep=.*/i, "");
  const head = plainLines(bytes.subarray(0, HEAD_BYTES));
  const separator = given ?? /^"?sep=(.)/i.exec(head)?.[1] ?? detectSeparator(head.slice(0, SAMPLE_CHARS));
  const rows = () => parseRows(withoutHint(plainLines(bytes)), separator);
  const grid = { unit: "line" as const, notes: [], separator };
  const first = bytes.length > HEAD_BYTES ? parseStart(withoutHint(head), separator).slice(0, -1) : [];
  return first.length > 10 ? { ...grid, rows: first, whole: { bytes, rows } } : { ...grid, rows: rows() };
}

/** The one that cuts the most lines into the same number of cells. */
function detectSeparator(sample: string): string {
  const scores = SEPARATORS.map((separator) => {
    const rows = parseStart(sample, separator).filter((row) => filled(row).length > 0);
    const lines = new Map<number, number>();
    for (const { cells } of rows) lines.set(cells.length, (lines.get(cells.length) ?? 0) + 1);
    lines.delete(1);
    const [width = 0, agreeing = 0] = [...lines].sort((a, b) => b[1] - a[1])[0] ?? [];
    // One column of 12,5 or 1,234.5 under a name is not two columns.
    const isInNumbers =
      rows[0]?.cells.length === 1 && rows.slice(1).every(({ cells }) => /^-?\d[\d.,]*$/.test(cells.join(separator)));
    const hasHeader = rows.find(({ cells }) => cells.length === width)?.cells.some((cell) => /\p{L}/u.test(`${cell}`));
    const isRare = agreeing * 4 < rows.length && rows[0]?.cells.length === 1;
    return isInNumbers || isRare ? 0 : agreeing && agreeing + (hasHeader ? 0.5 : 0);
  });
  return SEPARATORS[scores.indexOf(Math.max(...scores))] ?? ",";
}

/** The rows of a text that may be cut off anywhere. */
function parseStart(text: string, separator: string): Row[] {
  const rows: Row[] = [];
  try {
    parseInto(rows, text, separator, '"');
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
  }
  return rows;
}

function parseRows(text: string, separator: string, quote: string | false = '"'): Row[] {
  const rows: Row[] = [];
  try {
    parseInto(rows, text, separator, quote);
    return rows;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // In files with tabs, a quote is often just a character.
    if (separator === "\t" && quote) return parseRows(text, separator, false);
    const line = rows.length > 0 ? endOf(rows.at(-1)) + 1 : 1;
    throw new Refusal("invalid", `A quote in line ${line} is not closed where its cell ends. Mend that line.`);
  }
}

const endOf = (row?: Row) => (row ? row.line + row.cells.join().split("\n").length - 1 : 0);

function parseInto(rows: Row[], text: string, delimiter: string, quote: string | false): void {
  let line = 1;
  parse(text, {
    delimiter,
    quote,
    record_delimiter: "\n",
    ltrim: true,
    rtrim: /" +[,;\n]/.test(text),
    relax_quotes: true,
    relax_column_count: true,
    on_record(cells: string[], { lines }) {
      rows.push({ line, cells: cells.map(tidy) });
      line = lines + 1;
      return null;
    },
  });
}
