// Facts about the journal as a whole, by name.
import type { Kysely } from "kysely";
import type { Schema } from "./schema.js";

type Db = Kysely<Schema>;

export const metaOf = async (db: Db, name: string): Promise<string | undefined> =>
  (await db.selectFrom("meta").select("value").where("name", "=", name).executeTakeFirst())?.value;

export async function setMeta(db: Db, name: string, value: string): Promise<void> {
  await db
    .insertInto("meta")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
    .execute();
}

/** The first writer wins. Gives what stands. */
export async function offerMeta(db: Db, name: string, value: string): Promise<string> {
  await db
    .insertInto("meta")
    .values({ name, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await metaOf(db, name)) ?? value;
}
