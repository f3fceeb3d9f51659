import type { Kysely } from "kysely";
import type { ApprovalPlace } from "../core/access-tokens.js";
import type { TokenRole } from "../core/callers.js";
import { required } from "./columns.js";

export interface TokenTables {
  /** A name may be used again, so cookies, links and tickets hold the `id`. */
  tokens: {
    id: string;
    hash: string;
    name: string;
    role: TokenRole;
    user_name: string;
    approves: ApprovalPlace;
    created_at: string;
    expires_at: string | null;
  };
  /** A row outlives its task and its token, so it has no foreign key. Ids sort by time, and `body` is JSON. */
  approvals: { id: string; task_id: string; owner: string | null; by_name: string; body: string };
}

export async function createTokenTables<Schema>(db: Kysely<Schema>): Promise<void> {
  const statements = [
    db.schema.alterTable("requests").addColumn("owner", "text"),
    db.schema.createIndex("requests_by_owner").on("requests").columns(["owner", "task_id"]),
    db.schema.alterTable("memories").addColumn("owner", "text"),
    db.schema.alterTable("sign_ins").addColumn("token_id", "text"),
    db.schema
      .createTable("tokens")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("hash", "text", (column) => column.notNull().unique())
      .addColumn("name", "text", (column) => column.notNull().unique())
      .addColumn("role", "text", required)
      .addColumn("user_name", "text", required)
      .addColumn("approves", "text", required)
      .addColumn("created_at", "text", required)
      .addColumn("expires_at", "text"),
    db.schema
      .createTable("approvals")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("task_id", "text", required)
      .addColumn("owner", "text")
      .addColumn("by_name", "text", required)
      .addColumn("body", "text", required),
    ...["task_id", "owner", "by_name"].map((column) =>
      db.schema.createIndex(`approvals_by_${column}`).on("approvals").columns([column, "id"]),
    ),
  ];
  for (const statement of statements) await statement.execute();
}
