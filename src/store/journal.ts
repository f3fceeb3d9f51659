import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Kysely } from "kysely";
import { DEFAULT_BUDGET } from "../core/budget.js";
import { Refusal, SetupError, Unavailable } from "../core/errors.js";
import type { EventDraft } from "../core/events.js";
import type { Delta } from "../core/live-text.js";
import { type Redact, redactedJson } from "../core/secrets.js";
import type { TaskRecord, TaskSpec, TaskState } from "../core/task-record.js";
import { newMeter } from "../core/usage.js";
import type { StoredChange } from "../core/work.js";
import type { Access } from "./access.js";
import { copyRows, deleteRows } from "./bulk.js";
import { lock } from "./dialect.js";
import { Disk, isDiskFull } from "./disk.js";
import type { Past } from "./history.js";
import { migrate } from "./migrations.js";
import type { Postgres } from "./postgres.js";
import { JournalReader } from "./reader.js";
import type { Schema } from "./schema.js";
import { SharedViewers } from "./shared-viewers.js";
import { openSqlite, shrink } from "./sqlite.js";
import { selectTaskToChange } from "./statements.js";
import { type Encode, TaskChange } from "./task-change.js";
import { transact } from "./transaction.js";
import { type News, Viewers } from "./viewers.js";

export interface IdempotencyKey {
  key: string;
  /** Of the request's body. */
  digest: string;
}

interface Parts extends Pick<Journal, "id" | "redact" | "places"> {
  db: Kysely<Schema>;
  /** The same as `db`, if that is PostgreSQL. */
  postgres?: Postgres<Schema>;
  path: string;
  viewers: Viewers;
  onStored?(change: StoredChange): void;
}

const VACANCY = "a place is free";
const RETRY_MS = 1000;

async function openShared(url: string): Promise<Postgres<Schema>> {
  const { openPostgres, unusable } = await import("./postgres.js");
  const slow = await openPostgres<Schema>(url, "slow");
  try {
    await migrate(slow);
  } catch (error) {
    throw error instanceof SetupError ? error : unusable(slow, error);
  } finally {
    await slow.destroy();
  }
  return openPostgres(url);
}

/** Everything that was said and done in every task. Secrets are masked on the way in. */
export class Journal extends JournalReader {
  private readonly encode: Encode = (value) => redactedJson(value, this.redact);

  /** Tells this journal from any other that shares its Temporal namespace. */
  readonly id: string;
  readonly redact: Redact;
  readonly disk: Disk;
  /** How many tasks may run at once. */
  readonly places: number;
  /** Whether it is in PostgreSQL, where other machines may use it too. */
  readonly isShared: boolean;
  private readonly viewers: Viewers;

  private constructor(
    private readonly parts: Parts,
    private readonly waits = false,
    private readonly guard?: (change: TaskChange) => unknown,
  ) {
    super(waits && parts.postgres ? parts.postgres.patient() : parts.db);
    this.id = parts.id;
    this.redact = parts.redact;
    this.disk = new Disk(dirname(parts.path));
    this.places = parts.places;
    this.isShared = parts.postgres !== undefined;
    this.viewers = parts.viewers;
  }

  /** With the URL of a PostgreSQL database it is there, and `path` only says which disk to watch. */
  static async open(
    path: string,
    redact: Redact,
    places = Number.POSITIVE_INFINITY,
    url?: string,
    warn: (line: string) => void = () => {},
  ): Promise<Journal> {
    const postgres = url === undefined ? undefined : await openShared(url);
    const db = postgres ?? (await openSqlite<Schema>(path));
    if (!postgres) await migrate(db);
    const meta = db.selectFrom("meta").select("value");
    const { value: id } = await meta.where("name", "=", "id").executeTakeFirstOrThrow();
    const viewers = postgres
      ? new SharedViewers(redact, new JournalReader(db), postgres.connections, id, warn)
      : new Viewers(redact);
    return new Journal({ db, postgres, path, id, redact, places, viewers });
  }

  get access(): Access {
    return { db: this.db, write: (make) => this.write(make), encode: this.encode };
  }

  /**
   * The same journal, for a worker: it waits while the disk is full or the database is away, so that no reply or
   * result is thrown away.
   */
  patient(): Journal {
    return new Journal(this.parts, true);
  }

  /** The same journal, but each `change` first awaits `guard`, which may throw, with the task's row locked. */
  guarded(guard: (change: TaskChange) => unknown): Journal {
    return new Journal(this.parts, this.waits, guard);
  }

  /** False, with nothing stored, if another task has the idempotency key. `more` is part of the same transaction. */
  async create(
    id: string,
    spec: TaskSpec,
    idempotency?: IdempotencyKey,
    more?: (change: TaskChange) => Promise<void>,
  ): Promise<boolean> {
    const made = await this.write(async (db) => {
      if (idempotency) await lock(db, `key/${idempotency.key}`);
      if (idempotency && (await new JournalReader(db).findByKey(idempotency.key))) return undefined;
      const change = await this.insertTask(db, id, spec, idempotency);
      await change.post("task");
      change.emit({ type: "status", data: { status: "queued" } });
      const files = spec.inputs.length > 0 ? spec.inputs : undefined;
      change.emit({ type: "message", data: { role: "user", text: spec.prompt, files } });
      await more?.(change);
      await change.save();
      return change;
    });
    if (made) this.report(made);
    return made !== undefined;
  }

  /** Stores a task that has another's history up to an event. `more` is part of the same transaction. */
  async fork(
    id: string,
    spec: TaskSpec & Required<Pick<TaskSpec, "forkedFrom">>,
    more: (change: TaskChange) => Promise<void>,
  ): Promise<void> {
    const { task, afterEvent } = spec.forkedFrom;
    const made = await this.write(async (db) => {
      const reader = new JournalReader(db);
      const { state } = await reader.load(task, { locks: true });
      const past = await reader.historyOf(task).pastAt(afterEvent, state);
      const change = await this.insertTask(db, id, spec, undefined, past);
      await copyRows(db, task, id, afterEvent);
      await more(change);
      await change.save();
      return change;
    });
    this.report(made);
  }

  /** Runs `make` in one transaction on the task. Inside it, read through its argument and not through the journal. */
  async change<T>(
    taskId: string,
    make: (change: TaskChange) => T | Promise<T>,
  ): Promise<{ result: T; task: TaskRecord }> {
    const { result, change } = await this.write(async (db) => {
      const task = await new JournalReader(db).load(taskId, { locks: true });
      const change = new TaskChange(db, this.encode, task, this.places);
      await this.guard?.(change);
      const result = await make(change);
      await change.save();
      return { result, change };
    });
    const { task, loaded, emitted } = change;
    this.report(change);
    this.viewers.tellStored(taskId, task.lastEvent, emitted);
    if (loaded.status !== task.status && task.status !== "running") this.viewers.tellStored(VACANCY, 0);
    return { result, task };
  }

  /** Has one listener told of every change that this process stores. */
  reportTo(listener: (change: StoredChange) => void): void {
    this.parts.onStored = listener;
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
    await this.write(async (db) => {
      await selectTaskToChange(db, { id: taskId });
      await deleteRows(db, taskId);
    });
    this.viewers.tellRemoved(taskId);
    await this.compact();
  }

  /** Empties the write-ahead log into the file, and gives unused room back to the file system. */
  async compact(): Promise<void> {
    if (!this.isShared) await shrink(this.parts.path);
  }

  /** Hands live text to viewers, without storing it. */
  broadcast(taskId: string, { step, data }: Omit<EventDraft<"delta">, "type">): void {
    this.viewers.tellDelta(taskId, { type: "delta", at: new Date().toISOString(), step, data });
  }

  /** What has been broadcast of the replies and commands that are under way. */
  liveText(taskId: string): Delta[] {
    return this.viewers.liveText(taskId);
  }

  /** Calls back after a change to the task, and with each delta. Another process's may be missed. Gives the way to stop. */
  watch(taskId: string, listener: (news: News) => void): () => void {
    return this.viewers.listen(taskId, listener);
  }

  /** Calls back when a change may have freed a place for a queued task. */
  onVacancy(listener: () => void): () => void {
    return this.watch(VACANCY, listener);
  }

  async close(): Promise<void> {
    await this.viewers.close();
    await this.parts.db.destroy();
  }

  private report({ task, emitted, loaded }: TaskChange): void {
    this.parts.onStored?.({ task, events: emitted, before: loaded });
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
        return await transact(this.db, make);
      } catch (error) {
        if (isDiskFull(error)) {
          if (this.disk.spendReserve()) continue;
          if (!this.waits) throw new Refusal("no_room", `Nothing was stored. ${this.disk.advice}`);
        } else if (!(this.waits && error instanceof Unavailable)) throw error;
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }
}
