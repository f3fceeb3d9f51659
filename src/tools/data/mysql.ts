import { isUtf8 } from "node:buffer";
import mysql, { type FieldPacket } from "mysql2";
import { CONNECT_MS, type Driver, type Rows } from "./driver.js";
import type { Column } from "./source.js";

const { Types } = mysql;
const NUMBERS = [
  Types.TINY,
  Types.SHORT,
  Types.INT24,
  Types.LONG,
  Types.LONGLONG,
  Types.FLOAT,
  Types.DOUBLE,
  Types.NEWDECIMAL,
];

function kindOf({ columnType = -1 }: FieldPacket): Column["kind"] {
  if (NUMBERS.includes(columnType)) return "number";
  return [Types.DATE, Types.DATETIME, Types.TIMESTAMP].includes(columnType) ? "time" : "text";
}

function textOf(bytes: Buffer | null, field?: FieldPacket): string | null {
  if (bytes === null) return null;
  if (field?.columnType === Types.BIT) return String(BigInt(`0x${bytes.toString("hex")}`));
  return isUtf8(bytes) ? bytes.toString() : `0x${bytes.toString("hex")}`;
}

export const driver: Driver = {
  unknownNames: ["ER_NO_SUCH_TABLE", "ER_BAD_FIELD_ERROR"],
  columnsQuery: `
    SELECT IF(table_schema = DATABASE(), table_name, CONCAT(table_schema, '.', table_name)), column_name, column_type
    FROM information_schema.columns
    WHERE table_schema = COALESCE(DATABASE(), table_schema)
      AND table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')
    ORDER BY table_schema, table_name, ordinal_position`,

  async select(url, sql, maxRows, seconds) {
    const uri = url.replace(/^mariadb:/i, "mysql:");
    const connection = mysql.createConnection({
      uri,
      connectTimeout: CONNECT_MS,
      flags: ["-LOCAL_FILES", "-MULTI_STATEMENTS"],
    });
    try {
      const session = connection.promise();
      // For the session, because some statements end a transaction by themselves.
      await session.query("SET SESSION TRANSACTION READ ONLY");
      await session
        .query(`SET SESSION max_execution_time = ${seconds * 1000}`)
        .catch(() => session.query(`SET SESSION max_statement_time = ${seconds}`));
      await session.query("START TRANSACTION READ ONLY");
      return await new Promise<Rows>((resolve, reject) => {
        let fields: FieldPacket[] = [];
        const rows: Rows["rows"] = [];
        const done = () =>
          resolve({ rows, columns: fields.map((field) => ({ name: field.name, kind: kindOf(field) })) });
        connection.on("error", reject);
        connection
          .query({ sql, rowsAsArray: true, typeCast: false })
          .on("error", reject)
          .on("end", done)
          .on("fields", (given: FieldPacket[] = []) => {
            fields = given;
          })
          .on("result", (row) => {
            if (!Array.isArray(row) || rows.length === maxRows) return;
            rows.push(row.map((bytes, index) => textOf(bytes, fields[index])));
            if (rows.length === maxRows) done();
          });
      });
    } finally {
      connection.destroy();
    }
  },
};
