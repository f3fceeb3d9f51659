import { randomBytes } from "node:crypto";
import { type Kysely, sql } from "kysely";
import { SetupError } from "../core/errors.js";
import { createAlertTables } from "./alert-tables.js";
import { createChatTables } from "./chat-tables.js";
import { createClusterTables } from "./cluster-tables.js";
import { required } from "./columns.js";
import { isPostgres, lock } from "./dialect.js";
import { createEvaluationTables } from "./evaluation-tables.js";
import { createFileTables } from "./file-tables.js";
import { createHostTables } from "./host-tables.js";
import { createMemoryTables } from "./memory-tables.js";
import { metaOf, setMeta } from "./meta.js";
import type { Schema } from "./schema.js";
import { createSignInTables } from "./sign-in-tables.js";
import { createTokenTables } from "./token-tables.js";

export type Migration = (db: Kysely<Schema>) => Promise<void>;

/** A table whose rows go when their task does. */
const tableOfTask = (db: Kysely<Schema>, name: string) =>
  db.schema
    .createTable(name)
    .addColumn("task_id", "text", (column) => column.notNull().references("tasks.id").onDelete("cascade"));

/** The journal's version is the number of these that it has had. Add to the end; never change a released one. */
export const MIGRATIONS: Migration[] = [
  async (db) => {
    await db
      .insertInto("meta")
      .values({ name: "id", value: randomBytes(6).toString("hex") })
      .execute();
    const statements = [
      db.schema
        .createTable("tasks")
        .addColumn("id", "text", (column) => column.primaryKey())
        .addColumn("status", "text", required)
        .addColumn("last_event", "integer", required)
        .addColumn("inbox_last", "integer", required)
        .addColumn("inbox_woken", "integer", required)
        .addColumn("state", "text", required),
      db.schema.createIndex("tasks_by_status").on("tasks").columns(["status", "id"]),
      db.schema.createIndex("tasks_to_wake").on("tasks").column("id").where(sql<boolean>`inbox_last > inbox_woken`),
      tableOfTask(db, "requests")
        .addColumn("idempotency_key", "text", (column) => column.unique())
        .addColumn("digest", "text")
        .addColumn("spec", "text", required)
        .addPrimaryKeyConstraint("requests_key", ["task_id"]),
      tableOfTask(db, "labels")
        .addColumn("name", "text", required)
        .addColumn("value", "text", required)
        .addPrimaryKeyConstraint("labels_key", ["task_id", "name"]),
      db.schema.createIndex("labels_by_value").on("labels").columns(["name", "value", "task_id"]),
      tableOfTask(db, "entries")
        .addColumn("thread", "text", required)
        .addColumn("turn", "integer", required)
        .addColumn("kind", "text", required)
        .addColumn("position", "integer", required)
        .addColumn("body", "text", required)
        .addPrimaryKeyConstraint("entries_key", ["task_id", "thread", "turn", "kind", "position"]),
      tableOfTask(db, "inbox")
        .addColumn("seq", "integer", required)
        .addColumn("kind", "text", required)
        .addColumn("text", "text")
        .addPrimaryKeyConstraint("inbox_key", ["task_id", "seq"]),
      tableOfTask(db, "events")
        .addColumn("id", "integer", required)
        .addColumn("type", "text", required)
        .addColumn("at", "text", required)
        .addColumn("step", "text")
        .addColumn("thread", "text")
        .addColumn("turn", "integer")
        .addColumn("position", "integer")
        .addColumn("data", "text", required)
        .addPrimaryKeyConstraint("events_key", ["task_id", "id"]),
      tableOfTask(db, "images")
        .addColumn("hash", "text", required)
        .addColumn("description", "text")
        .addColumn("base64", "text", required)
        .addPrimaryKeyConstraint("images_key", ["task_id", "hash"]),
      tableOfTask(db, "applied")
        .addColumn("key", "text", required)
        .addColumn("result", "text", required)
        .addPrimaryKeyConstraint("applied_key", ["task_id", "key"]),
    ];
    for (const statement of statements) await statement.execute();
  },
  (db) =>
    tableOfTask(db, "webhooks")
      .addColumn("event_id", "integer", required)
      .addPrimaryKeyConstraint("webhooks_key", ["task_id", "event_id"])
      .execute(),
  async (db) => {
    const statements = [
      ...["entries", "inbox", "images"].map((name) =>
        db.schema.alterTable(name).addColumn("after_event", "integer", (column) => column.notNull().defaultTo(0)),
      ),
      ...["snapshots", "past_states"].map((name) =>
        tableOfTask(db, name)
          .addColumn("after_event", "integer", required)
          .addColumn("body", "text", required)
          .addPrimaryKeyConstraint(`${name}_key`, ["task_id", "after_event"]),
      ),
      tableOfTask(db, "unfinished")
        .addColumn("thread", "text", required)
        .addColumn("turn", "integer", required)
        .addPrimaryKeyConstraint("unfinished_key", ["task_id", "thread"]),
    ];
    for (const statement of statements) await statement.execute();
  },
  createMemoryTables,
  createEvaluationTables,
  createSignInTables,
  createAlertTables,
  createTokenTables,
  createChatTables,
  createClusterTables,
  createFileTables,
  createHostTables,
];

/** Brings the journal up to date in one transaction, so that a crash or a second process finds it whole. */
export async function migrate(db: Kysely<Schema>, migrations = MIGRATIONS): Promise<void> {
  await db.transaction().execute(async (tx) => {
    await lock(tx, "migration");
    await tx.schema
      .createTable("meta")
      .ifNotExists()
      .addColumn("name", "text", (column) => column.primaryKey())
      .addColumn("value", "text", required)
      .execute();
    const version = Number((await metaOf(tx, "version")) ?? 0);
    if (version > migrations.length) {
      const other = isPostgres(db) ? "TENAX_DATABASE_URL to another database" : "TENAX_HOME to another folder";
      throw new SetupError(
        `The journal has format ${version}, and this Tenax reads up to ${migrations.length}. Upgrade Tenax, or set ${other}.`,
      );
    }
    if (version === migrations.length) return;
    for (const migration of migrations.slice(version)) await migration(tx);
    await setMeta(tx, "version", String(migrations.length));
  });
}
