import type { Kysely } from "kysely";

export interface SignInTables {
  sign_ins: { hash: string; kind: "link" | "cookie"; is_admin: number; expires_at: string };
}

export function createSignInTables<Schema>(db: Kysely<Schema>): Promise<void> {
  return db.schema
    .createTable("sign_ins")
    .addColumn("hash", "text", (column) => column.primaryKey())
    .addColumn("kind", "text", (column) => column.notNull())
    .addColumn("is_admin", "integer", (column) => column.notNull())
    .addColumn("expires_at", "text", (column) => column.notNull())
    .execute();
}
