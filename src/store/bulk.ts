// Work on all the rows of a task. SQLite runs on the event loop, so it goes in batches, with a turn between them.
// The task must be locked, because in PostgreSQL a row that changes gets another address.
import { setImmediate as nextTurn } from "node:timers/promises";
import { type Kysely, type RawBuilder, sql } from "kysely";
import { isPostgres } from "./dialect.js";
import type { Schema } from "./schema.js";

/** With their columns but `task_id`. */
const TABLES = {
  entries: ["thread", "turn", "kind", "position", "body", "after_event"],
  events: ["id", "type", "at", "step", "data", "thread", "turn", "position"],
  inbox: ["seq", "kind", "text", "after_event"],
  images: ["hash", "base64", "description", "after_event"],
  snapshots: ["body", "after_event"],
  file_writes: ["body", "after_event"],
  past_states: ["body", "after_event"],
} satisfies { [Table in keyof Schema]?: (keyof Schema[Table])[] };

async function inBatches(
  db: Kysely<Schema>,
  table: string,
  taskId: string,
  statement: (batch: RawBuilder<unknown>) => RawBuilder<unknown>,
) {
  const size = table === "images" ? 4 : 200;
  const address = sql.ref(isPostgres(db) ? "ctid" : "rowid");
  const { rows } = await sql<{
    row: number | string;
  }>`select ${address} as row from ${sql.table(table)} where task_id = ${taskId}`.execute(db);
  for (let from = 0; from < rows.length; from += size) {
    const batch = rows.slice(from, from + size).map(({ row }) => row);
    const among = isPostgres(db)
      ? sql`= any(${batch})`
      : sql`in (select value from json_each(${JSON.stringify(batch)}))`;
    await statement(sql`${address} ${among}`).execute(db);
    await nextTurn();
  }
}

/** Those that there were at an event. */
export async function copyRows(db: Kysely<Schema>, from: string, to: string, event: number): Promise<void> {
  for (const [name, columnNames] of Object.entries(TABLES)) {
    const [table, columns] = [sql.table(name), sql.join(columnNames.map((each) => sql.ref(each)))];
    const wasThere = name === "events" ? sql`id <= ${event}` : sql`after_event < ${event}`;
    await inBatches(
      db,
      name,
      from,
      (batch) =>
        sql`insert into ${table} (task_id, ${columns}) select ${to}, ${columns} from ${table} where ${batch} and ${wasThere}`,
    );
  }
}

export async function deleteRows(db: Kysely<Schema>, taskId: string): Promise<void> {
  for (const name of Object.keys(TABLES))
    await inBatches(db, name, taskId, (batch) => sql`delete from ${sql.table(name)} where ${batch}`);
  await db.deleteFrom("tasks").where("id", "=", taskId).execute();
}
