import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import { codeOf } from "../core/errors.js";

const DEADLOCK = "40P01";

/** One transaction. It is run again if PostgreSQL ends it to break a deadlock. */
export async function transact<Schema, T>(db: Kysely<Schema>, make: (db: Kysely<Schema>) => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await db.transaction().execute(make);
    } catch (error) {
      if (codeOf(error) !== DEADLOCK) throw error;
      await sleep(Math.random() * 50);
    }
  }
}
