// How many tasks the journal holds, read from indexes alone.
import type { Kysely } from "kysely";
import { hasEnded, TASK_STATUSES, type TaskStatus } from "../core/task.js";
import type { Schema } from "./schema.js";

type Counts = Partial<Record<TaskStatus, number>>;

export interface Census {
  counts: Counts;
  /** When the task that has waited longest, of those at the head of the queue, joined it. */
  queuedSince?: string;
}

const OPEN = TASK_STATUSES.filter((status) => !hasEnded(status));
const ENDED = TASK_STATUSES.filter(hasEnded);
/** Counting takes time in proportion, so a million ended tasks are counted again only after a minute. */
const REST_MS_A_TASK = 0.06;
/** An old task that is reopened goes to the very head, and must not hide those that have waited. */
const HEAD_OF_QUEUE = 20;

export class CensusTaker {
  private ended?: { counts: Counts; staleAt: number };

  constructor(private readonly db: Kysely<Schema>) {}

  async take(): Promise<Census> {
    if (!this.ended || performance.now() >= this.ended.staleAt) {
      const counts = await this.count(ENDED);
      const total = Object.values(counts).reduce((sum, each) => sum + each, 0);
      this.ended = { counts, staleAt: performance.now() + total * REST_MS_A_TASK };
    }
    return { counts: { ...this.ended.counts, ...(await this.count(OPEN)) }, queuedSince: await this.queuedSince() };
  }

  private async count(statuses: TaskStatus[]): Promise<Counts> {
    const rows = await this.db
      .selectFrom("tasks")
      .select((eb) => ["status", eb.fn.countAll().as("count")])
      .where("status", "in", statuses)
      .groupBy("status")
      .execute();
    return Object.fromEntries(rows.map(({ status, count }) => [status, Number(count)]));
  }

  private async queuedSince(): Promise<string | undefined> {
    const head = await this.db
      .selectFrom("tasks")
      .select((eb) =>
        eb
          .selectFrom("events")
          .select("at")
          .whereRef("task_id", "=", "tasks.id")
          .where("type", "=", "status")
          .orderBy("events.id", "desc")
          .limit(1)
          .as("since"),
      )
      .where("status", "=", "queued")
      .orderBy("id")
      .limit(HEAD_OF_QUEUE)
      .execute();
    return head.flatMap(({ since }) => since ?? []).sort()[0];
  }
}
