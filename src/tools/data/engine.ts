import { type DuckDBConnection, DuckDBInstance, DuckDBTypeId, type DuckDBValue } from "@duckdb/node-api";
import { type Column, MEGABYTES, quoteText, type Result } from "./source.js";

const SETTINGS = {
  autoinstall_known_extensions: "false",
  autoload_known_extensions: "false",
  allow_community_extensions: "false",
  // The rest is for the rows that leave the engine.
  memory_limit: `${MEGABYTES * 0.75}MiB`,
  temp_directory: "",
  threads: "4",
};

/** DuckDB in memory. */
export class Engine {
  private constructor(readonly connection: DuckDBConnection) {}

  static async open(): Promise<Engine> {
    const engine = new Engine(await (await DuckDBInstance.create(":memory:", SETTINGS)).connect());
    await engine.run("SET TimeZone = 'UTC'");
    return engine;
  }

  async run(sql: string): Promise<void> {
    await this.connection.run(sql);
  }

  /** For Tenax's own queries, whose shape it knows. Integers of any width come as numbers. */
  async all<Row extends unknown[]>(sql: string): Promise<Row[]> {
    const rows = (await this.connection.runAndReadAll(sql)).getRowsJS();
    return rows.map((row) => row.map((value) => (typeof value === "bigint" ? Number(value) : value)) as Row);
  }

  /** From here on no file but these can be opened, and no setting changed. */
  lock(paths: string[]): Promise<void> {
    return this.run(
      `SET allowed_paths = [${paths.map(quoteText)}]; SET enable_external_access = false; SET lock_configuration = true`,
    );
  }

  async select(sql: string, maxRows: number): Promise<Pick<Result, "columns" | "rows" | "isCut">> {
    const result = await this.connection.run(`FROM query(${quoteText(sql)}) LIMIT ${maxRows + 1}`);
    const types = result.columnTypes().map(({ typeId }) => DuckDBTypeId[typeId]);
    const rows: Result["rows"] = [];
    for await (const chunk of result.yieldRows())
      for (const row of chunk) rows.push(row.map((value, index) => textOf(value, types[index])));
    const columns = result.columnNames().map((name, index) => ({ name, kind: kindOf(types[index] ?? "") }));
    return { columns, rows: rows.slice(0, maxRows), isCut: rows.length > maxRows };
  }
}

function kindOf(type: string): Column["kind"] {
  if (/INT$|INTEGER|DECIMAL|DOUBLE|FLOAT|BIGNUM/.test(type)) return "number";
  if (/^(DATE|TIMESTAMP)/.test(type)) return "time";
  return type === "BOOLEAN" ? "boolean" : "text";
}

function textOf(value: DuckDBValue, type?: string): string | null {
  if (value === null) return null;
  if (type === "FLOAT") return String(Number(Number(value).toPrecision(7)));
  return type === "DECIMAL" ? String(value).replace(/\.0*$|(\.\d*[1-9])0+$/, "$1") : String(value);
}
