import type { Kysely } from "kysely";
import { required } from "./columns.js";

export interface SignInTables {
  /** `is_admin` is 0 for a guest. Otherwise the role is that of the token, which with no `token_id` is the server's. */
  sign_ins: { hash: string; kind: "link" | "cookie"; is_admin: number; token_id: string | null; expires_at: string };
}

export function createSignInTables<Schema>(db: Kysely<Schema>): Promise<void> {
  return db.schema
    .createTable("sign_ins")
    .addColumn("hash", "text", (column) => column.primaryKey())
    .addColumn("kind", "text", required)
    .addColumn("is_admin", "integer", required)
    .addColumn("expires_at", "text", required)
    .execute();
}
