// The tables of a PostgreSQL or MySQL connection.
import { codeOf, messageOf, Refusal } from "../../core/errors.js";
import type { Database } from "../../settings/databases.js";
import type { Driver, Rows } from "./driver.js";
import { distinctNames, type Result, type Tables } from "./source.js";

const MAX_LISTED_COLUMNS = 5000;
const LEADING_COMMENTS = /^(?:[\s(]|--[^\n\r]*|\/\*(?!M?!)(?:(?!\/\*)[\s\S])*?\*\/)*/;
const READS = /^(select|with|values|table|show|explain|describe|desc)\b/i;
/** What a read-only transaction lets a privileged account do all the same. */
const BEYOND_READING =
  /\b(outfile|dumpfile)\b|\b(load_file|pg_(?:read|ls|stat_file|stat_reset|file|terminate|cancel|reload|rotate|promote|switch|create|drop|logical)\w*|lo_\w+|dblink\w*|set_config|query_to_xml\w*)"?\s*\(/i;

export class DatabaseTables implements Tables {
  private constructor(
    private readonly driver: Driver,
    private readonly database: Database,
    private readonly seconds: number,
  ) {}

  static async open(database: Database, seconds: number): Promise<Tables> {
    const { driver } = await (database.kind === "PostgreSQL" ? import("./postgres.js") : import("./mysql.js"));
    return new DatabaseTables(driver, database, seconds);
  }

  async query(given: string, maxRows: number): Promise<Result> {
    if (!READS.test(given.replace(LEADING_COMMENTS, "")))
      throw new Refusal("invalid", "sql is read-only: it runs one SELECT, SHOW, DESCRIBE or EXPLAIN.");
    const beyond = BEYOND_READING.exec(given);
    if (beyond) throw new Refusal("invalid", `sql only reads tables, so ${beyond[1] ?? beyond[2]} cannot be used.`);
    const { columns, rows } = await this.select(given, maxRows + 1).catch(async (error) => {
      const isUnknown = this.driver.unknownNames.includes(codeOf(error) ?? "");
      throw isUnknown ? new Error(`${messageOf(error)}\nThe tables are:\n${await this.overview(given)}`) : error;
    });
    const names = distinctNames(columns.map(({ name }) => name));
    return {
      columns: columns.map((column, index) => ({ ...column, name: names[index] ?? "" })),
      rows: rows.slice(0, maxRows),
      isCut: rows.length > maxRows,
      notes: [],
      paths: [],
    };
  }

  /** The tables that `query` mentions come first, in case the list is cut. */
  async overview(query = ""): Promise<string> {
    const { rows } = await this.select(this.driver.columnsQuery, MAX_LISTED_COLUMNS);
    const tables = new Map<string, string[]>();
    for (const [table, column, type] of rows)
      tables.set(`${table}`, [...(tables.get(`${table}`) ?? []), `${column} ${type}`]);
    const isMentioned = (table: string) => Number(query.toLowerCase().includes(table.toLowerCase()));
    const lines = [...tables]
      .sort(([a], [b]) => isMentioned(b) - isMentioned(a))
      .map(([table, columns]) => `${table}: ${columns.join(", ")}`);
    if (rows.length === MAX_LISTED_COLUMNS) lines.push("There are more, in information_schema.columns.");
    return lines.join("\n") || `${this.database.name} has no table that this account may read.`;
  }

  private select(sql: string, maxRows: number): Promise<Rows> {
    const { name, url } = this.database;
    return this.driver.select(url, sql, maxRows, this.seconds).catch((error) => {
      // Where a host has several addresses, Node's error has only a code.
      const cause = messageOf(error) || codeOf(error);
      throw Object.assign(new Error(`The connection ${name} failed: ${cause}`), { code: codeOf(error) });
    });
  }
}
