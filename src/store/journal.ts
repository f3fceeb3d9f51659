import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import { DEFAULT_BUDGET } from "../core/budget.js";
import { Refusal } from "../core/errors.js";
import type { EventDraft } from "../core/events.js";
import type { Delta } from "../core/live-text.js";
import { type Redact, redactedJson } from "../core/secrets.js";
import type { TaskRecord, TaskSpec, TaskState } from "../core/task-record.js";
import { newMeter } from "../core/usage.js";
import type { Access } from "./access.js";
import { copyRows, deleteRows } from "./bulk.js";
import { Disk, isDiskFull } from "./disk.js";
import type { Past } from "./history.js";
import { migrate } from "./migrations.js";
import { JournalReader } from "./reader.js";
import type { Schema } from "./schema.js";
import { openSqlite, shrink } from "./sqlite.js";
import { type Encode, TaskChange } from "./task-change.js";
import { type News, Viewers } from "./viewers.js";

export interface IdempotencyKey {
  key: string;
  /** Of the request's body. */
  digest: string;
}

const VACANCY = "a place is free";
const FULL_DISK_RETRY_MS = 1000;

/** Everything that was said and done in every task. Secrets are masked on the way in. */
export class Journal extends JournalReader {
  private readonly encode: Encode = (value) => redactedJson(value, this.redact);

  private constructor(
    db: Kysely<Schema>,
    private readonly path: string,
    /** Tells this journal from any other that shares its Temporal namespace. */
    readonly id: string,
    readonly redact: Redact,
    readonly disk: Disk,
    /** How many tasks may run at once. */
    readonly places: number,
    private readonly viewers = new Viewers(redact),
    private readonly waitsForRoom = false,
  ) {
    super(db);
  }

  static async open(path: string, redact: Redact, places = Number.POSITIVE_INFINITY): Promise<Journal> {
    const db = await openSqlite<Schema>(path);
    await migrate(db);
    const { value } = await db.selectFrom("meta").select("value").where("name", "=", "id").executeTakeFirstOrThrow();
    return new Journal(db, path, value, redact, new Disk(dirname(path)), places);
  }

  get access(): Access {
    return { db: this.db, write: (make) => this.write(make), encode: this.encode };
  }

  /** The same journal, for a worker: on a full disk its writes wait, so that no reply or result is thrown away. */
  patient(): Journal {
    return new Journal(this.db, this.path, this.id, this.redact, this.disk, this.places, this.viewers, true);
  }

  /** False, with nothing stored, if another task has the idempotency key. `more` is part of the same transaction. */
  create(
    id: string,
    spec: TaskSpec,
    idempotency?: IdempotencyKey,
    more?: (change: TaskChange) => Promise<void>,
  ): Promise<boolean> {
    return this.write(async (db) => {
      if (idempotency && (await new JournalReader(db).findByKey(idempotency.key))) return false;
      const change = await this.insertTask(db, id, spec, idempotency);
      await change.post("task");
      change.emit({ type: "status", data: { status: "queued" } });
      const files = spec.inputs.length > 0 ? spec.inputs : undefined;
      change.emit({ type: "message", data: { role: "user", text: spec.prompt, files } });
      await more?.(change);
      await change.save();
      return true;
    });
  }

  /** Stores a task that has another's history up to an event. `more` is part of the same transaction. */
  fork(
    id: string,
    spec: TaskSpec & Required<Pick<TaskSpec, "forkedFrom">>,
    more: (change: TaskChange) => Promise<void>,
  ): Promise<void> {
    const { task, afterEvent } = spec.forkedFrom;
    return this.write(async (db) => {
      const reader = new JournalReader(db);
      const past = await reader.historyOf(task).pastAt(afterEvent, (await reader.load(task)).state);
      const change = await this.insertTask(db, id, spec, undefined, past);
      await copyRows(db, task, id, afterEvent);
      await more(change);
      await change.save();
    });
  }

  /** Runs `make` in one transaction on the task. Inside it, read through its argument and not through the journal. */
  async change<T>(
    taskId: string,
    make: (change: TaskChange) => T | Promise<T>,
  ): Promise<{ result: T; task: TaskRecord }> {
    const outcome = await this.write(async (db) => {
      const change = new TaskChange(db, this.encode, await new JournalReader(db).load(taskId), this.places);
      const result = await make(change);
      await change.save();
      return { result, task: change.task, before: change.loaded.status, events: change.emitted };
    });
    this.viewers.tellStored(taskId, outcome.task.lastEvent, outcome.events);
    if (outcome.before !== outcome.task.status && outcome.task.status !== "running")
      this.viewers.tellStored(VACANCY, 0);
    return outcome;
  }

  async markWoken(taskId: string, seq: number): Promise<void> {
    await this.write((db) =>
      db
        .updateTable("tasks")
        .set({ inbox_woken: seq })
        .where("id", "=", taskId)
        .where("inbox_woken", "<", seq)
        .execute(),
    );
  }

  /** Temporal has the delivery from here on. */
  async markWebhookStarted(taskId: string, eventId: number): Promise<void> {
    await this.write((db) =>
      db.deleteFrom("webhooks").where("task_id", "=", taskId).where("event_id", "=", eventId).execute(),
    );
  }

  async remove(taskId: string): Promise<void> {
    await this.write((db) => deleteRows(db, taskId));
    this.viewers.tellRemoved(taskId);
    await this.compact();
  }

  /** Empties the write-ahead log into the file, and gives unused room back to the file system. */
  compact(): Promise<void> {
    return shrink(this.path);
  }

  /** Hands live text to this process's viewers, without storing it. */
  broadcast(taskId: string, { step, data }: Omit<EventDraft<"delta">, "type">): void {
    this.viewers.tellDelta(taskId, { type: "delta", at: new Date().toISOString(), step, data });
  }

  /** What this process has broadcast of the replies and commands that are under way. */
  liveText(taskId: string): Delta[] {
    return this.viewers.liveText(taskId);
  }

  /** Calls back after each change that this process makes to the task, and with each delta. Gives the way to stop. */
  watch(taskId: string, listener: (news: News) => void): () => void {
    return this.viewers.listen(taskId, listener);
  }

  /** Calls back when a change in this process may have freed a place for a queued task. */
  onVacancy(listener: () => void): () => void {
    return this.watch(VACANCY, listener);
  }

  close(): Promise<void> {
    return this.db.destroy();
  }

  private async insertTask(
    db: Kysely<Schema>,
    id: string,
    spec: TaskSpec,
    idempotency?: IdempotencyKey,
    past?: Past,
  ): Promise<TaskChange> {
    const state: TaskState = {
      pending: [],
      timers: {},
      files: [],
      meter: newMeter(),
      budget: { ...DEFAULT_BUDGET, ...spec.budget },
      reserved: {},
      told: [],
      ...past?.state,
    };
    await db
      .insertInto("tasks")
      .values({
        id,
        status: "queued",
        state: this.encode(state),
        last_event: past?.lastEvent ?? 0,
        inbox_last: past?.inboxLast ?? 0,
        inbox_woken: 0,
      })
      .execute();
    await db
      .insertInto("requests")
      .values({
        task_id: id,
        spec: this.encode(spec),
        idempotency_key: idempotency?.key ?? null,
        digest: idempotency?.digest ?? null,
        owner: spec.owner ?? null,
      })
      .execute();
    for (const [name, value] of Object.entries(spec.labels)) {
      await db
        .insertInto("labels")
        .values({ task_id: id, name: this.redact(name), value: this.redact(value) })
        .execute();
    }
    return new TaskChange(db, this.encode, await new JournalReader(db).load(id));
  }

  private async write<T>(make: (db: Kysely<Schema>) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await this.db.transaction().execute(make);
      } catch (error) {
        if (!isDiskFull(error)) throw error;
        if (this.disk.spendReserve()) continue;
        if (!this.waitsForRoom) throw new Refusal("no_room", `Nothing was stored. ${this.disk.advice}`);
        await sleep(FULL_DISK_RETRY_MS, undefined, { ref: false });
      }
    }
  }
}
