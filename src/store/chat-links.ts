// Which task speaks in which chat, and which of them have something to tell.
import type { Kysely } from "kysely";
import { CHAT_LABEL } from "../core/chat.js";
import type { TaskRecord } from "../core/task-record.js";
import type { Access } from "./access.js";
import type { Schema } from "./schema.js";
import { selectTaskToChange } from "./statements.js";

export interface Link<Telling = unknown> {
  taskId: string;
  place: { chat: string; thread?: string };
  /** Absent until the gateway first takes the task up. */
  telling?: Telling;
}

/** Part of each transaction that stores an event. */
export async function markForChat(db: Kysely<Schema>, { id, spec }: TaskRecord): Promise<void> {
  if (spec.chat !== undefined || CHAT_LABEL in spec.labels) await markDue(db, id);
}

async function markDue(db: Kysely<Schema>, taskId: string): Promise<void> {
  const now = new Date().toISOString();
  await db
    .updateTable("chat_links")
    .set({ due_at: now })
    .where("task_id", "=", taskId)
    .where((eb) => eb("due_at", "is", null).or("due_at", ">", now))
    .execute();
}

export class ChatLinks<Telling = unknown> {
  constructor(
    private readonly access: Access,
    private readonly service: string,
  ) {}

  async add(task_id: string, { chat, thread = "" }: Link["place"]): Promise<void> {
    const row = { task_id, service: this.service, chat, thread, due_at: new Date().toISOString(), telling: null };
    await this.access.write((db) => db.insertInto("chat_links").values(row).execute());
  }

  async ofTask(taskId: string): Promise<Link<Telling> | undefined> {
    return toLink(await this.all.where("task_id", "=", taskId).executeTakeFirst());
  }

  async inThread(chat: string, thread: string): Promise<Link<Telling> | undefined> {
    return toLink(await this.all.where("chat", "=", chat).where("thread", "=", thread).executeTakeFirst());
  }

  async chatsDue(): Promise<string[]> {
    return (await this.due.clearSelect().select("chat").distinct().execute()).map(({ chat }) => chat);
  }

  /** The one that has waited longest. */
  async nextDue(chat: string): Promise<Link<Telling> | undefined> {
    const inChat = this.due.where("chat", "=", chat);
    return toLink(await inChat.orderBy("due_at").orderBy("task_id").limit(1).executeTakeFirst());
  }

  async save({ taskId, place: { chat, thread = "" }, telling }: Link<Telling>): Promise<void> {
    const row = { chat, thread, telling: this.access.encode(telling) };
    await this.access.write((db) => db.updateTable("chat_links").set(row).where("task_id", "=", taskId).execute());
  }

  markDue(taskId: string): Promise<void> {
    return this.access.write((db) => markDue(db, taskId));
  }

  /** Nothing is due before `time`, unless the task has events after `told`. Then it goes to the end of the line. */
  rest(taskId: string, told: number, time?: number): Promise<void> {
    return this.access.write(async (db) => {
      // Locked, because a change that is under way has found the link due and leaves it so.
      const [task] = (await selectTaskToChange(db, { id: taskId })).rows;
      const due = task && task.last_event > told ? Date.now() : time;
      const due_at = due === undefined ? null : new Date(due).toISOString();
      await db.updateTable("chat_links").set({ due_at }).where("task_id", "=", taskId).execute();
    });
  }

  private get all() {
    return this.access.db.selectFrom("chat_links").selectAll().where("service", "=", this.service);
  }

  private get due() {
    return this.all.where("due_at", "<=", new Date().toISOString());
  }
}

function toLink<Telling>(row: Schema["chat_links"] | undefined): Link<Telling> | undefined {
  if (!row) return undefined;
  const place = { chat: row.chat, ...(row.thread && { thread: row.thread }) };
  return { taskId: row.task_id, place, telling: row.telling === null ? undefined : JSON.parse(row.telling) };
}
