// A table's cells as a file has them, before anything is known of headers or types.

/** A number is one that the file itself stores as such. An empty cell is "". */
export type Cell = string | number;

export interface Row {
  /** From 1, as an editor or a spreadsheet counts. */
  line: number;
  cells: Cell[];
}

export interface Grid {
  rows: Row[];
  /** What `line` counts. */
  unit: "line" | "row" | "record";
  notes: string[];
  /** The column names, where the format leaves no doubt about them. */
  names?: string[];
  /** The columns, by index, whose cells are JSON arrays or objects. */
  nested?: Set<number>;
  separator?: string;
  /** Of a large CSV file, `rows` are only the first. */
  whole?: { bytes: Buffer; rows(): Row[] };
}

/** A sheet, or a list in JSON. It is parsed only when it is used. */
export interface Part {
  name: string;
  grid(): Grid | Promise<Grid>;
}

export const MAX_COLUMNS = 2000;

/** Differences that nobody can see must not split a group or fail a join. `tidySql` does the same. */
export const tidy = (text: string) =>
  /[^ -~]/.test(text)
    ? text
        .normalize()
        .replace(/[\u00a0\u202f]/g, " ")
        .replaceAll("\0", "")
        .trim()
    : text.trim();

export const tidySql = (text: string) =>
  `nullif(CASE WHEN strlen(${text}) <> length(${text}) OR ${text} < '!' OR ends_with(${text}, ' ') THEN trim(regexp_replace(nfc_normalize(${text}), '[\u00a0\u202f]', ' ', 'g'), ' \t\r\n\u3000') ELSE ${text} END, '')`;

export const filled = ({ cells }: Row) => cells.filter((cell) => cell !== "");
