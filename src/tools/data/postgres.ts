import pg from "pg";
import Cursor from "pg-cursor";
import { CONNECT_MS, type Driver, type Rows } from "./driver.js";
import { type Column, quoteText } from "./source.js";

const { INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC, DATE, TIMESTAMP, TIMESTAMPTZ, BOOL } = pg.types.builtins;
const DESCRIBE = /^\s*(?:describe|desc|show\s+columns\s+from)\s+([^;]+?)[\s;]*$/i;

function kindOf(type: number): Column["kind"] {
  if ([INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC].includes(type)) return "number";
  if ([DATE, TIMESTAMP, TIMESTAMPTZ].includes(type)) return "time";
  return type === BOOL ? "boolean" : "text";
}

const asText = { getTypeParser: (type: number) => (text: string) => (type === BOOL ? String(text === "t") : text) };

/** PostgreSQL has no DESCRIBE, and models write it all the same. */
const describe = (table: string) => `
  SELECT attname AS column_name, format_type(atttypid, atttypmod) AS column_type, NOT attnotnull AS nullable
  FROM pg_attribute WHERE attrelid = ${quoteText(table)}::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

export const driver: Driver = {
  unknownNames: ["42P01", "42703"],
  columnsQuery: `
    SELECT CASE WHEN table_schema = current_schema() THEN '' ELSE quote_ident(table_schema) || '.' END || quote_ident(table_name),
      quote_ident(column_name), udt_name
    FROM information_schema.columns WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
    ORDER BY table_schema, table_name, ordinal_position`,

  async select(connectionString, sql, maxRows, seconds) {
    const client = new pg.Client({ connectionString, connectionTimeoutMillis: CONNECT_MS, application_name: "tenax" });
    // The query that is under way fails with the same error.
    client.on("error", () => {});
    await client.connect();
    try {
      await client.query(`BEGIN READ ONLY; SET LOCAL statement_timeout = ${seconds * 1000}; SET LOCAL DateStyle = ISO`);
      const table = DESCRIBE.exec(sql)?.[1];
      // A cursor is a prepared statement, of which the server itself refuses more than one.
      const cursor = client.query(new Cursor(table ? describe(table) : sql, [], { rowMode: "array", types: asText }));
      return await new Promise<Rows>((resolve, reject) => {
        cursor.read(maxRows, (error, rows, result) => {
          if (error) return reject(error);
          resolve({ rows, columns: result.fields.map(({ name, dataTypeID }) => ({ name, kind: kindOf(dataTypeID) })) });
        });
      });
    } finally {
      await client.end();
    }
  },
};
