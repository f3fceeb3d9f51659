import type { Kysely } from "kysely";
import { required } from "./columns.js";
import { isPostgres } from "./dialect.js";

export interface AlertTables {
  /** One firing of one alert. The row outlives its task, so that a repeat is still known. */
  alerts: {
    key: string;
    /** `held`: a cap kept it from starting a task. `given`: a task has it, or had. */
    state: "new" | "held" | "given";
    /** Only until it is given, so that its text goes when its task does. */
    body: string | null;
    /** Alerts with the same one belong in the same task. */
    grouping: string | null;
    task_id: string | null;
    /** When it started its task. Null if it joined one. */
    started_at: string | null;
    /** The length of its quote. 0 if the task had no room for one. */
    chars: number;
    is_resolved: number;
    heard_at: string;
  };
}

export async function createAlertTables<Schema>(db: Kysely<Schema>): Promise<void> {
  await db.schema
    .createTable("alerts")
    .addColumn("key", "text", (column) => column.primaryKey())
    .addColumn("state", "text", required)
    .addColumn("body", "text")
    .addColumn("grouping", "text")
    .addColumn("task_id", "text")
    .addColumn("started_at", "text")
    .addColumn("chars", "integer", required)
    .addColumn("is_resolved", "integer", required)
    .addColumn("heard_at", "text", required)
    .execute();
  // The order of arrival, which SQLite keeps by itself.
  if (isPostgres(db)) await db.schema.alterTable("alerts").addColumn("rowid", "bigserial").execute();
  for (const column of ["state", "task_id", "started_at"])
    await db.schema.createIndex(`alerts_by_${column}`).on("alerts").column(column).execute();
}
