import type { Result } from "./source.js";

export type Rows = Pick<Result, "columns" | "rows">;

export interface Driver {
  /** One statement, on a connection of its own, in a read-only transaction. Stops reading after `maxRows`. */
  select(url: string, sql: string, maxRows: number, seconds: number): Promise<Rows>;
  /** Gives table, column and type, in order. */
  columnsQuery: string;
  /** The codes of errors about an unknown table or column. */
  unknownNames: string[];
}

export const CONNECT_MS = 10_000;
