// Which alerts have come, and which task has each.
import { setImmediate as nextTurn } from "node:timers/promises";
import { sql } from "kysely";
import type { Alert } from "../core/alerts.js";
import type { Access } from "./access.js";
import type { AlertTables } from "./alert-tables.js";

type Row = AlertTables["alerts"];
export type KnownAlert = Pick<Row, "key" | "state" | "task_id" | "chars" | "is_resolved">;

const BATCH = 200;

/** SQLite runs on the event loop, so a storm goes in batches, with a turn between them. */
async function* inBatches<T>(all: T[]): AsyncGenerator<T[]> {
  for (let from = 0; from < all.length; from += BATCH) {
    if (from > 0) await nextTurn();
    yield all.slice(from, from + BATCH);
  }
}

const keysOf = (alerts: Alert[]) => alerts.map(({ key }) => key);

export class AlertStore {
  constructor(private readonly access: Access) {}

  async find(alerts: Alert[]): Promise<Map<string, KnownAlert>> {
    const rows = this.access.db.selectFrom("alerts").select(["key", "state", "task_id", "chars", "is_resolved"]);
    const found = new Map<string, KnownAlert>();
    for await (const some of inBatches(alerts))
      for (const row of await rows.where("key", "in", keysOf(some)).execute()) found.set(row.key, row);
    return found;
  }

  /** Adds those that are new, and notes of the others that they still fire. */
  hear(firing: Alert[]): Promise<void> {
    const { write, encode } = this.access;
    const heard_at = new Date().toISOString();
    const fresh = { state: "new" as const, chars: 0, is_resolved: 0, heard_at };
    return write(async (db) => {
      for await (const some of inBatches(firing)) {
        await db
          .insertInto("alerts")
          .values(some.map((alert) => ({ ...fresh, key: alert.key, body: encode(alert) })))
          .onConflict((conflict) => conflict.column("key").doUpdateSet({ heard_at }))
          .execute();
      }
    });
  }

  async resolve(alerts: Alert[]): Promise<void> {
    await this.update(alerts, { is_resolved: 1, heard_at: new Date().toISOString() });
  }

  async hold(alerts: Alert[]): Promise<void> {
    await this.update(alerts, { state: "held" }, "unless given");
  }

  /** For the transaction that tells the task. `chars` has the length of each quote. */
  async give(
    alerts: Alert[],
    chars: Map<string, number>,
    to: Pick<Row, "task_id" | "grouping" | "started_at">,
  ): Promise<void> {
    const given = await this.update(alerts, { ...to, state: "given", body: null }, "unless given");
    if (given < alerts.length) throw new Error("Another server gave these alerts to a task.");
    for (const [key, length] of chars)
      await this.access.db.updateTable("alerts").set({ chars: length }).where("key", "=", key).execute();
  }

  /** Oldest first. */
  async waiting(state: "new" | "held", limit: number): Promise<Alert[]> {
    const rows = this.access.db.selectFrom("alerts").select(["body", "is_resolved"]).where("state", "=", state);
    return (await rows.orderBy(sql`rowid`).limit(limit).execute()).map(({ body, is_resolved }) => ({
      ...JSON.parse(body ?? "{}"),
      isResolved: is_resolved === 1,
    }));
  }

  /** The tasks that have alerts and have not ended. */
  openTasks(): Promise<{ id: string; grouping: string | null }[]> {
    return this.access.db
      .selectFrom("tasks")
      .select("id")
      .select((eb) =>
        eb.selectFrom("alerts").select("grouping").whereRef("task_id", "=", "tasks.id").limit(1).as("grouping"),
      )
      .where("status", "in", ["queued", "running", "waiting"])
      .where((eb) => eb.exists(eb.selectFrom("alerts").select("key").whereRef("task_id", "=", "tasks.id")))
      .execute();
  }

  async tasksStartedSince(time: Date): Promise<number> {
    const rows = this.access.db.selectFrom("alerts").select("task_id").distinct();
    return (await rows.where("started_at", ">", time.toISOString()).execute()).length;
  }

  totalsOf(taskId: string): Promise<{ quoted: number; chars: number; firing: number }> {
    return this.access.db
      .selectFrom("alerts")
      .select([
        sql<number>`count(*) filter (where chars > 0)`.as("quoted"),
        sql<number>`coalesce(sum(chars), 0)`.as("chars"),
        sql<number>`count(*) filter (where is_resolved = 0)`.as("firing"),
      ])
      .where("task_id", "=", taskId)
      .executeTakeFirstOrThrow();
  }

  /** Those whose task is gone, and that were last heard of before then. */
  async forget(before: Date): Promise<void> {
    await this.access.write((db) =>
      db
        .deleteFrom("alerts")
        .where("state", "=", "given")
        .where("heard_at", "<", before.toISOString())
        .where((eb) => eb.not(eb.exists(eb.selectFrom("tasks").select("id").whereRef("id", "=", "alerts.task_id"))))
        .execute(),
    );
  }

  /** Gives the number that were changed. */
  private update(alerts: Alert[], values: Partial<Row>, unlessGiven?: "unless given"): Promise<number> {
    return this.access.write(async (db) => {
      const all = db.updateTable("alerts").set(values);
      const rows = unlessGiven ? all.where("state", "!=", "given") : all;
      let changed = 0;
      for await (const some of inBatches(alerts))
        changed += Number((await rows.where("key", "in", keysOf(some)).executeTakeFirst()).numUpdatedRows);
      return changed;
    });
  }
}
