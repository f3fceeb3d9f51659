// What came in from a chat service: the messages that were acted on, and whose follow-up goes to which task.
import type { JsonObject } from "../core/json.js";
import type { Access } from "./access.js";
import { lock } from "./dialect.js";

/** Far longer than any service delivers a message again. */
const KEPT_MS = 30 * 24 * 3600_000;

export interface Receipt {
  /** The event that the message became. */
  event?: { taskId: string; id: number };
  memo?: JsonObject;
}

export class ChatReceipts {
  constructor(
    private readonly access: Access,
    private readonly service: string,
  ) {}

  async has(id: string): Promise<boolean> {
    const rows = this.access.db.selectFrom("chat_receipts").select("key");
    return (await rows.where("key", "=", `${this.service}/${id}`).executeTakeFirst()) !== undefined;
  }

  /** A second one with the id fails, and takes its transaction with it. */
  add(id: string, { event, memo = {} }: Receipt = {}): Promise<void> {
    const row = {
      key: `${this.service}/${id}`,
      at: new Date().toISOString(),
      task_id: event?.taskId ?? null,
      event_id: event?.id ?? null,
      memo: this.access.encode(memo),
    };
    return this.access.write(async (db) => {
      const expired = new Date(Date.now() - KEPT_MS).toISOString();
      await db.deleteFrom("chat_receipts").where("at", "<", expired).execute();
      await db.insertInto("chat_receipts").values(row).execute();
    });
  }

  /** Nothing for an event that did not come from the chat. */
  async memoOf(taskId: string, eventId: number): Promise<JsonObject | undefined> {
    const rows = this.access.db.selectFrom("chat_receipts").select("memo").where("task_id", "=", taskId);
    const row = await rows.where("event_id", "=", eventId).executeTakeFirst();
    return row && JSON.parse(row.memo);
  }

  async seatOf(chat: string, person: string): Promise<string | undefined> {
    const seats = this.access.db.selectFrom("chat_seats").select("task_id").where("service", "=", this.service);
    return (await seats.where("chat", "=", chat).where("person", "=", person).executeTakeFirst())?.task_id;
  }

  async isSeatedAt(taskId: string): Promise<boolean> {
    const seats = this.access.db.selectFrom("chat_seats").select("person");
    return (await seats.where("task_id", "=", taskId).executeTakeFirst()) !== undefined;
  }

  /** With no task, the person's next message starts one. */
  seat(chat: string, person: string, task_id?: string): Promise<void> {
    const { service } = this;
    return this.access.write(async (db) => {
      await lock(db, `seat/${service}/${chat}/${person}`);
      const seats = db.deleteFrom("chat_seats").where("service", "=", service);
      await seats.where("chat", "=", chat).where("person", "=", person).execute();
      if (task_id) await db.insertInto("chat_seats").values({ service, chat, person, task_id }).execute();
    });
  }
}
