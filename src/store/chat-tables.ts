import type { Kysely } from "kysely";
import { required } from "./columns.js";

export interface ChatTables {
  /** Where a task speaks, and how far it has got. */
  chat_links: {
    task_id: string;
    service: string;
    chat: string;
    /** Empty where there are no threads, and until a report has opened one. */
    thread: string;
    /** Null while there is nothing to tell, so that a task which waits costs nothing. */
    due_at: string | null;
    /** What the gateway has made of the task's events so far, and what it is yet to send. */
    telling: string | null;
  };
  /** Where there are no threads: the task that a person's next message in a chat goes to. */
  chat_seats: { service: string; chat: string; person: string; task_id: string };
  /** The messages that were acted on. One outlives its task, so that a repeat is still known. */
  chat_receipts: { key: string; at: string; task_id: string | null; event_id: number | null; memo: string };
}

export async function createChatTables<Schema>(db: Kysely<Schema>): Promise<void> {
  const inChat = (name: string) =>
    db.schema
      .createTable(name)
      .addColumn("task_id", "text", (column) => column.notNull().references("tasks.id").onDelete("cascade"))
      .addColumn("service", "text", required)
      .addColumn("chat", "text", required);
  const statements = [
    inChat("chat_links")
      .addColumn("thread", "text", required)
      .addColumn("due_at", "text")
      .addColumn("telling", "text")
      .addPrimaryKeyConstraint("chat_links_key", ["task_id"]),
    db.schema.createIndex("chat_links_by_place").on("chat_links").columns(["service", "chat", "thread"]),
    db.schema
      .createIndex("chat_links_due")
      .on("chat_links")
      .columns(["service", "chat", "due_at"])
      .where("due_at", "is not", null),
    inChat("chat_seats")
      .addColumn("person", "text", required)
      .addPrimaryKeyConstraint("chat_seats_key", ["service", "chat", "person"]),
    db.schema.createIndex("chat_seats_by_task").on("chat_seats").column("task_id"),
    db.schema
      .createTable("chat_receipts")
      .addColumn("key", "text", (column) => column.primaryKey())
      .addColumn("at", "text", required)
      .addColumn("task_id", "text")
      .addColumn("event_id", "integer")
      .addColumn("memo", "text", required),
    db.schema.createIndex("chat_receipts_by_task").on("chat_receipts").columns(["task_id", "event_id"]),
    db.schema.createIndex("chat_receipts_by_time").on("chat_receipts").column("at"),
    db.schema
      .createTable("chat_leases")
      .addColumn("service", "text", (column) => column.primaryKey())
      .addColumn("holder", "text", required)
      .addColumn("host", "text", required)
      .addColumn("pid", "integer", required)
      .addColumn("expires_at", "text", required),
  ];
  for (const statement of statements) await statement.execute();
}
