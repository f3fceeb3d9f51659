import type { Kysely } from "kysely";

export type TokenTables = Record<never, never>;

export async function createTokenTables<Schema>(db: Kysely<Schema>): Promise<void> {
  await db.schema.alterTable("requests").addColumn("owner", "text").execute();
  await db.schema.createIndex("requests_by_owner").on("requests").columns(["owner", "task_id"]).execute();
}
