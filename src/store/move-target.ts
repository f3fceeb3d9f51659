// The database to which a home is moved. Until all is there it is marked, and no Tenax opens it.
import { type Kysely, sql } from "kysely";
import { Refusal } from "../core/errors.js";
import { lock } from "./dialect.js";
import { metaOf, setMeta } from "./meta.js";
import type { Schema } from "./schema.js";

type Db = Kysely<Schema>;

const MARK = "moving";
/** A journal with no row in these has never been used. */
const CONTENTS = ["tasks", "memories", "tokens", "schedules", "evaluations", "alerts", "versions"];

export const isBeingMovedTo = async (db: Db) => (await metaOf(db, MARK)) !== undefined;

/** Gives the database the journal's id, unless an earlier try has. */
export async function beginMove(db: Db, journalId: string): Promise<void> {
  await lock(db, MARK);
  if ((await metaOf(db, "id")) === journalId) return;
  const hasAny = async (rows: ReturnType<typeof sql>) => (await sql`${rows} limit 1`.execute(db)).rows.length > 0;
  const contents = CONTENTS.map((table) => sql`select from ${sql.table(table)}`);
  if ((await isBeingMovedTo(db)) || (await hasAny(sql.join(contents, sql` union all `))))
    throw new Refusal("conflict", "The database holds another journal. Set TENAX_DATABASE_URL to an empty one.");
  const users = sql`select from leases where expires_at::timestamptz > now()
    union all select from host_leases where expires_at > date_part('epoch', now()) * 1000`;
  if (await hasAny(users))
    throw new Refusal(
      "conflict",
      "A server or a worker uses the database. Stop it, wait half a minute, and try again.",
    );
  await setMeta(db, "id", journalId);
  await setMeta(db, MARK, new Date().toISOString());
}

export async function endMove(db: Db): Promise<void> {
  await db.deleteFrom("meta").where("name", "=", MARK).execute();
}
