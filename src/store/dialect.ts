// Where the two databases differ, for code that runs on both.
import { createHash } from "node:crypto";
import { type Kysely, PostgresAdapter, sql } from "kysely";

export const isPostgres = <Schema>(db: Kysely<Schema>) => db.getExecutor().adapter instanceof PostgresAdapter;

/**
 * Inside a transaction that reads and then writes: waits for every other one that has named the same thing, and keeps
 * them out until it ends. SQLite has one writer anyway.
 */
export async function lock<Schema>(db: Kysely<Schema>, name: string): Promise<void> {
  if (!isPostgres(db)) return;
  const key = createHash("sha256").update(`tenax/${name}`).digest().readBigInt64BE();
  await sql`select pg_advisory_xact_lock(${String(key)})`.execute(db);
}

/** The host, port and database, for messages. */
export function placeOf(databaseUrl: string): string {
  const { host, pathname } = new URL(databaseUrl);
  return host + pathname;
}
