import { existsSync } from "node:fs";
import { sql } from "kysely";
import { metaOf } from "./meta.js";
import type { Schema } from "./schema.js";
import { openSqlite } from "./sqlite.js";

const WORK = ["tasks", "memories", "tokens", "evaluations"];

/** Whether the file is a journal with work in it, and not the one that was moved to the journal with this id. */
export async function isLeftBehind(path: string, id: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const db = await openSqlite<Schema>(path);
  try {
    const { rows } = await sql<{ name: string }>`select name from sqlite_master`.execute(db);
    for (const { name } of rows.filter((table) => WORK.includes(table.name))) {
      if ((await sql`select 1 from ${sql.table(name)} limit 1`.execute(db)).rows.length === 0) continue;
      return (await metaOf(db, "id")) !== id;
    }
    return false;
  } finally {
    await db.destroy();
  }
}
