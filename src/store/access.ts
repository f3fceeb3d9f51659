import type { Kysely } from "kysely";
import type { Schema } from "./schema.js";

/** For tables that live in the journal and belong to no one task. */
export interface Access {
  db: Kysely<Schema>;
  /** One transaction, or a part of the one that is under way. Inside it, read only through its argument. */
  write<T>(make: (db: Kysely<Schema>) => Promise<T>): Promise<T>;
  /** JSON, with secrets masked. */
  encode(value: unknown): string;
}
