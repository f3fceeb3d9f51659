import { CsvError, parse } from "csv-parse/browser/esm/sync";

export const MAX_ROWS = 1000;
/** Enough for those rows of any table that a person could read. */
const MAX_CHARS = 2_000_000;
const SAMPLE_ROWS = 30;
/** The comma is last, and so loses a tie: "a;1,5" has as many cells by either. */
const DELIMITERS = ["\t", ";", "|", ","];
/** Excel's way to name the delimiter. */
const HINT = /^"?sep=(.)"?\n/i;

export interface Table {
  /** Lines of one cell above the header, such as a title. */
  captions: string[];
  header: string[];
  rows: string[][];
  isCut: boolean;
}

/** `text` has LF line ends. `undefined` if a quote is not closed. */
export function tableOf(text: string): Table | undefined {
  const start = text.slice(0, MAX_CHARS).replace(HINT, "");
  const isClipped = text.length > MAX_CHARS;
  const delimiter = HINT.exec(text)?.[1] ?? delimiterOf(start.slice(0, MAX_CHARS / 20));
  const limit = MAX_ROWS + SAMPLE_ROWS;
  let { records, isBroken } = recordsOf(start, delimiter, limit);
  // Between tabs, a quote is often just a character.
  if (isBroken && delimiter === "\t") ({ records, isBroken } = recordsOf(start, delimiter, limit, false));
  if (isBroken && !isClipped) return undefined;
  if (isClipped && records.length > 1) records.pop();
  const filled = records.slice(0, SAMPLE_ROWS).map((cells) => cells.filter(Boolean).length);
  const top = Math.max(...filled) > 2 ? records.findIndex((cells) => cells.slice(1).some(Boolean)) : 0;
  const [header = [], ...rows] = records.slice(top);
  const captions = records.slice(0, top).map(([cell = ""]) => cell);
  return { captions, header, rows: rows.slice(0, MAX_ROWS), isCut: isClipped || rows.length > MAX_ROWS };
}

/** The one that cuts the most lines into the same number of cells. */
function delimiterOf(sample: string): string {
  // One column of 12,5 or 1,234.5 under a name is not two columns.
  if (/^[^,\n]*\n[-\d.,\n]*$/.test(sample) && !/[;|]/.test(sample)) return "\t";
  const scores = DELIMITERS.map((delimiter) => {
    const widths = recordsOf(sample, delimiter, SAMPLE_ROWS).records.map(({ length }) => length);
    return Math.max(0, ...widths.map((width) => (width > 1 ? widths.filter((each) => each === width).length : 0)));
  });
  const best = Math.max(...scores);
  return (best > 0 && DELIMITERS[scores.indexOf(best)]) || ",";
}

function recordsOf(text: string, delimiter: string, to: number, quote: string | false = '"') {
  const records: string[][] = [];
  try {
    parse(text, {
      delimiter,
      quote,
      to,
      record_delimiter: "\n",
      ltrim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_records_with_empty_values: true,
      on_record(cells: string[]) {
        records.push(cells);
        return cells;
      },
    });
    return { records, isBroken: false };
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    return { records, isBroken: true };
  }
}
