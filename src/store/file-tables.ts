// The tables of a cluster's files. On a single machine they stay empty.
import type { Kysely } from "kysely";
import { required } from "./columns.js";
import type { Dated, Schema } from "./schema.js";

export interface FileTables {
  /** The rows of one object have one `version`. The `slot` of its first is empty. */
  objects: { key: string; slot: string; version: string; bytes: Uint8Array };
  file_writes: Dated & { body: string };
}

export async function createFileTables(db: Kysely<Schema>): Promise<void> {
  await db.schema
    .createTable("objects")
    .addColumn("key", "text", required)
    .addColumn("slot", "text", required)
    .addColumn("version", "text", required)
    .addColumn("bytes", "blob", required)
    .addPrimaryKeyConstraint("objects_key", ["key", "slot"])
    .execute();
  await db.schema
    .createTable("file_writes")
    .addColumn("task_id", "text", (column) => column.notNull().references("tasks.id").onDelete("cascade"))
    .addColumn("after_event", "integer", required)
    .addColumn("body", "text", required)
    .addPrimaryKeyConstraint("file_writes_key", ["task_id", "after_event"])
    .execute();
}
