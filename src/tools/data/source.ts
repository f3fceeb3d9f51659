// What `sql` and `chart` share: where rows come from, and the limits on getting them.
import { z } from "zod";
import type { Database } from "../../settings/databases.js";

export const SECONDS = 60;
export const MEGABYTES = 2048;

export const READINGS = ["number", "decimal comma", "date", "day first", "month first", "boolean"] as const;
export type ReadingName = (typeof READINGS)[number];

const readOptions = z
  .strictObject({
    columns: z.record(z.string(), z.enum(["text", ...READINGS])),
    header: z.int().nonnegative().describe("the line of the column names; 0 for none"),
    last: z.int().positive().describe("the last line of data; no row up to it is left out"),
    separator: z.string().length(1),
    encoding: z.string(),
  })
  .partial();
export type ReadOptions = z.output<typeof readOptions>;

export const readArgument = z
  .record(z.string(), readOptions)
  .optional()
  .describe("By table, how to read its file. Only when a result asks for it, or read it wrongly");

export interface Source {
  /** The workspace's root. */
  root: string;
  /** A private folder, which is removed afterwards. */
  scratch: string;
  seconds: number;
  /** Without one, the tables are the workspace's files. */
  database?: Database;
  read?: Record<string, ReadOptions>;
}

export interface Column {
  name: string;
  kind: "number" | "time" | "boolean" | "text";
}

/** Values are text, so that no digit of a decimal or of a big integer is lost. */
export interface Result {
  columns: Column[];
  rows: (string | null)[][];
  /** There are more rows than were asked for. */
  isCut: boolean;
  /** How files were read, where that was not plain. */
  notes: string[];
  /** The workspace files that were read. */
  paths: string[];
}

export interface Tables {
  /** `alsoUsed` are columns that count as used, though the query may reach them only through `*`. */
  query(sql: string, maxRows: number, alsoUsed?: string[]): Promise<Result>;
  /** A line for each table, with its columns. */
  overview(): Promise<string>;
}

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;
export const quoteText = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** A name as a query must write it. */
export const asWritten = (name: string) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : quoteName(name));

/** Names that differ only in case get a number, because SQL takes them for the same. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let number = 2; taken.has(free.toLowerCase()); number++) free = `${name}_${number}`;
    taken.add(free.toLowerCase());
    return free;
  });
}
