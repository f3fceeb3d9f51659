import type { Kysely } from "kysely";
import { required } from "./columns.js";

/** Both stay empty on a single machine. */
export interface HostTables {
  /** One for each worker process. Times are milliseconds by the database's clock. */
  host_leases: {
    worker: string;
    host: string;
    renewed_at: number;
    expires_at: number;
    /** Since when it was renewed with no long gap. */
    steady_since: number;
  };
  /** A row changes only in a transaction that has locked its task. */
  placements: { task_id: string; host: string; epoch: number; is_restored: 0 | 1 };
}

export async function createHostTables<Schema>(db: Kysely<Schema>): Promise<void> {
  await db.schema
    .createTable("host_leases")
    .addColumn("worker", "text", (column) => column.primaryKey())
    .addColumn("host", "text", required)
    .addColumn("renewed_at", "double precision", required)
    .addColumn("expires_at", "double precision", required)
    .addColumn("steady_since", "double precision", required)
    .execute();
  await db.schema
    .createTable("placements")
    .addColumn("task_id", "text", (column) => column.primaryKey().references("tasks.id").onDelete("cascade"))
    .addColumn("host", "text", required)
    .addColumn("epoch", "integer", required)
    .addColumn("is_restored", "integer", required)
    .execute();
}
