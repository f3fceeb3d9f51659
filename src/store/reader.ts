import { setImmediate as giveWay } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import type { Entry, EntryKind, ThreadRef, TurnRef } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import type { EventQuery, StoredEvent, TaskEvent } from "../core/events.js";
import { hasEnded, TASK_STATUSES, type TaskStatus } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import { hasWords } from "../core/task-search.js";
import { History } from "./history.js";
import type { Schema } from "./schema.js";
import { entriesIn, selectEntries, selectTask, selectTaskToChange, tasksIn } from "./statements.js";

/** How many tasks a search reads before it lets other work in. */
const SCAN_BATCH = 250;

export interface TaskFilter {
  owner?: string;
  statuses?: readonly TaskStatus[];
  labels?: [name: string, value: string][];
  /** Each is in the prompt or the id. */
  words?: string[];
  /** Only tasks that wait with a pending item. */
  isPending?: boolean;
  /** Only tasks older than the one with this id. */
  before?: string;
  limit: number;
}

export interface InboxMessage {
  seq: number;
  text: string;
}

export const noSuchTask = (id: string) =>
  new Refusal("not_found", `There is no task with the id ${JSON.stringify(id)}.`);

/** The journal's queries, inside a transaction or outside one. */
export class JournalReader {
  constructor(protected readonly db: Kysely<Schema>) {}

  historyOf(taskId: string): History {
    return new History(this.db, taskId);
  }

  /** With `locks`, inside a transaction: nobody else changes the task until that ends. */
  async load(taskId: string, { locks = false } = {}): Promise<TaskRecord> {
    const [row] = (await (locks ? selectTaskToChange : selectTask)(this.db, { id: taskId })).rows;
    if (!row) throw noSuchTask(taskId);
    return toRecord(row);
  }

  /** Newest first: ids sort by time. */
  async list(filter: TaskFilter): Promise<TaskRecord[]> {
    if (filter.words?.length || filter.isPending) return this.scan(filter);
    return (await this.indexed(filter).limit(filter.limit).execute()).map(toRecord);
  }

  /** What the indexes can tell of the filter, from the id `oldest` on. */
  private indexed({ owner, statuses, labels = [], before }: Omit<TaskFilter, "limit">, oldest?: string) {
    let query = tasksIn(this.db).orderBy("id", "desc");
    if (owner !== undefined) query = query.where("owner", "=", owner);
    if (statuses) query = query.where("status", "in", statuses);
    if (before) query = query.where("id", "<", before);
    if (oldest) query = query.where("id", ">=", oldest);
    for (const [name, value] of labels) {
      let labelled = this.db.selectFrom("labels").select("task_id").where("name", "=", name).where("value", "=", value);
      if (before) labelled = labelled.where("task_id", "<", before);
      if (oldest) labelled = labelled.where("task_id", ">=", oldest);
      query = query.where("id", "in", labelled);
    }
    return query;
  }

  /** For what no index has. SQL drops the rows whose JSON lacks the text, and the rest are read to make sure. */
  private async scan({ words = [], isPending, labels, limit, ...range }: TaskFilter): Promise<TaskRecord[]> {
    if (isPending) range.statuses = (range.statuses ?? TASK_STATUSES).filter((status) => status === "waiting");
    const fits = ({ id, spec, state }: TaskRecord) =>
      hasWords(`${id} ${spec.prompt}`, words) && (!isPending || state.pending.length > 0);
    const found: TaskRecord[] = [];
    for (;;) {
      // Several statuses have no index in the order of ids, and would be sorted anew for each batch.
      const statuses = range.statuses && range.statuses.length > 1 ? undefined : range.statuses;
      const last = this.indexed({ ...range, statuses })
        .clearSelect()
        .select("id")
        .limit(1)
        .offset(SCAN_BATCH - 1);
      const oldest = (await last.executeTakeFirst())?.id;
      let batch = this.indexed({ ...range, labels }, oldest);
      if (isPending) batch = batch.where("state", "like", '%"pending":[{%');
      for (const word of words) {
        // `lower` knows the cases of ASCII letters alone, so any character may stand for another letter.
        const pattern = patternFor(word).replace(/(?!\p{ASCII})\p{Cased}/gu, "_");
        batch = batch.where(sql<boolean>`lower(id || ' ' || spec) like ${pattern} escape '!'`);
      }
      found.push(...(await batch.execute()).map(toRecord).filter(fits));
      if (!oldest || found.length >= limit) return found.slice(0, limit);
      range.before = oldest;
      await giveWay();
    }
  }

  /** Whether `once` has made the change with this key. */
  async hasApplied(taskId: string, key: string): Promise<boolean> {
    const rows = this.db.selectFrom("applied").select("key").where("task_id", "=", taskId);
    return (await rows.where("key", "=", key).executeTakeFirst()) !== undefined;
  }

  async findByKey(idempotencyKey: string): Promise<{ task_id: string; digest: string | null } | undefined> {
    return this.db
      .selectFrom("requests")
      .select(["task_id", "digest"])
      .where("idempotency_key", "=", idempotencyKey)
      .executeTakeFirst();
  }

  async idsWithStatus(statuses: readonly TaskStatus[]): Promise<string[]> {
    return (await this.db.selectFrom("tasks").select("id").where("status", "in", statuses).execute()).map(
      ({ id }) => id,
    );
  }

  /** The tasks that have ended, and to which nothing has happened since `time`. */
  async idsEndedBefore(time: Date): Promise<string[]> {
    const rows = await this.db
      .selectFrom("tasks")
      .innerJoin("events", (join) => join.onRef("task_id", "=", "tasks.id").onRef("events.id", "=", "last_event"))
      .select("tasks.id")
      .where("status", "in", TASK_STATUSES.filter(hasEnded))
      .where("at", "<", time.toISOString())
      .execute();
    return rows.map(({ id }) => id);
  }

  /** The tasks with inbox rows of which their workflow has not been told, but for those in the queue. */
  async idsToWake(): Promise<string[]> {
    const rows = await this.db
      .selectFrom("tasks")
      .select("id")
      .whereRef("inbox_last", ">", "inbox_woken")
      .where("status", "!=", "queued")
      .orderBy("id")
      .execute();
    return rows.map(({ id }) => id);
  }

  /** The oldest queued tasks that no workflow is about to take up. */
  async idsInLine(limit: number): Promise<string[]> {
    const queued = this.db.selectFrom("tasks").select("id").where("status", "=", "queued");
    return (await queued.whereRef("inbox_last", ">", "inbox_woken").orderBy("id").limit(limit).execute()).map(
      ({ id }) => id,
    );
  }

  /** Running tasks and, with `andCalled`, the queued ones that have been called from the line. */
  async placesTaken(andCalled = false): Promise<number> {
    const { taken } = await this.db
      .selectFrom("tasks")
      .select((eb) => eb.fn.countAll<number>().as("taken"))
      .where("status", "in", andCalled ? ["running", "queued"] : ["running"])
      .where((eb) => eb("status", "=", "running").or("inbox_last", "=", eb.ref("inbox_woken")))
      .executeTakeFirstOrThrow();
    return Number(taken);
  }

  async webhooksDue(limit: number): Promise<{ taskId: string; eventId: number }[]> {
    const due = this.db.selectFrom("webhooks").select(["task_id as taskId", "event_id as eventId"]);
    return due.orderBy("task_id").orderBy("event_id").limit(limit).execute();
  }

  /** A thread's entries from one turn to another, both included, in the order of their turns. */
  async entries(ref: ThreadRef, from = 0, to = Number.MAX_SAFE_INTEGER): Promise<Entry[]> {
    const { taskId, thread } = ref;
    return (await selectEntries(this.db, { taskId, thread, from, to })).rows.map(toEntry);
  }

  turn(ref: TurnRef): Promise<Entry[]> {
    return this.entries(ref, ref.turn, ref.turn);
  }

  /** The thread's latest entry of one kind, up to a turn. */
  async lastEntry<K extends EntryKind>(
    ref: ThreadRef,
    kind: K,
    upTo = Number.MAX_SAFE_INTEGER,
  ): Promise<Entry<K> | undefined> {
    const latest = entriesIn(this.db, ref).where("kind", "=", kind).where("turn", "<=", upTo);
    const row = await latest.orderBy("turn", "desc").orderBy("position", "desc").limit(1).executeTakeFirst();
    return row && (toEntry(row) as Entry<K>);
  }

  async brief(ref: ThreadRef): Promise<Entry<"brief"> | undefined> {
    const row = await entriesIn(this.db, ref).where("kind", "=", "brief").orderBy("turn").limit(1).executeTakeFirst();
    return row && (toEntry(row) as Entry<"brief">);
  }

  /** The latest entries before `turn` that have all the words, in any case of their Latin letters. */
  async search(ref: TurnRef, words: string[], limit: number): Promise<Entry[]> {
    let query = entriesIn(this.db, ref).where("turn", "<", ref.turn).where("kind", "!=", "compaction");
    for (const word of words) query = query.where(sql<boolean>`lower(body) like ${patternFor(word)} escape '!'`);
    const latestFirst = query.orderBy("turn", "desc").orderBy("kind", "desc").orderBy("position", "desc");
    return (await latestFirst.limit(limit).execute()).map(toEntry);
  }

  /** By any thread of the task. */
  async openedPages(taskId: string): Promise<string[]> {
    const results = this.db.selectFrom("entries").where("task_id", "=", taskId).where("kind", "=", "result");
    const rows = await results.select("body").where("body", "like", '%"opened":[%').execute();
    return rows.flatMap(({ body }): string[] => JSON.parse(body).opened ?? []);
  }

  async image(taskId: string, hash: string): Promise<{ base64: string; description?: string }> {
    const { base64, description } = await this.db
      .selectFrom("images")
      .select(["base64", "description"])
      .where("task_id", "=", taskId)
      .where("hash", "=", hash)
      .executeTakeFirstOrThrow();
    return { base64, description: description === null ? undefined : JSON.parse(description) };
  }

  async nextTurn({ taskId, thread }: ThreadRef): Promise<number> {
    const row = await this.db
      .selectFrom("entries")
      .select((eb) => eb.fn.max("turn").as("turn"))
      .where("task_id", "=", taskId)
      .where("thread", "=", thread)
      .executeTakeFirst();
    return (row?.turn ?? 0) + 1;
  }

  async messagesAfter(taskId: string, seq: number): Promise<InboxMessage[]> {
    const rows = await this.db
      .selectFrom("inbox")
      .select(["seq", "text"])
      .where("task_id", "=", taskId)
      .where("seq", ">", seq)
      .where("kind", "=", "message")
      .orderBy("seq")
      .execute();
    return rows.map((row) => ({ seq: row.seq, text: JSON.parse(row.text ?? '""') }));
  }

  async wasResumedAfter(taskId: string, seq: number): Promise<boolean> {
    const rows = this.db.selectFrom("inbox").select("seq").where("task_id", "=", taskId).where("seq", ">", seq);
    return (await rows.where("kind", "=", "resume").executeTakeFirst()) !== undefined;
  }

  async hasUnreadMessages(ref: ThreadRef): Promise<boolean> {
    const seen = (await this.lastEntry(ref, "reply"))?.body.inboxSeen ?? 0;
    return (await this.messagesAfter(ref.taskId, seen)).length > 0;
  }

  events(taskId: string, after: number, limit: number): Promise<StoredEvent[]> {
    return this.findEvents(taskId, { after, limit });
  }

  /** Oldest first. */
  async findEvents(
    taskId: string,
    { after, before, type, limit }: EventQuery & { limit: number },
  ): Promise<StoredEvent[]> {
    const events = this.db.selectFrom("events");
    const rows = await (type ? events.where("type", "=", type) : events)
      .leftJoin("entries", (join) =>
        join
          .onRef("entries.task_id", "=", "events.task_id")
          .onRef("entries.thread", "=", "events.thread")
          .onRef("entries.turn", "=", "events.turn")
          .on("entries.kind", "=", "result")
          .onRef("entries.position", "=", "events.position"),
      )
      .select(["id", "type", "at", "step", "data", "body"])
      .where("events.task_id", "=", taskId)
      .where("id", ">", after ?? 0)
      .where("id", "<", before ?? Number.MAX_SAFE_INTEGER)
      .orderBy("id", after === undefined ? "desc" : "asc")
      .limit(limit)
      .execute();
    if (after === undefined) rows.reverse();
    return rows.map(({ id, type, at, step, data, body }) => {
      const text = body === null ? undefined : { text: JSON.parse(body).text };
      return {
        id,
        event: {
          type,
          at,
          step: step === null ? undefined : JSON.parse(step),
          data: { ...JSON.parse(data), ...text },
        } as TaskEvent,
      };
    });
  }
}

/** For `lower(…) like … escape '!'`: JSON that has the word in a string. */
function patternFor(word: string): string {
  const lower = word.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  return `%${JSON.stringify(lower).slice(1, -1).replace(/[%_!]/g, "!$&")}%`;
}

function toEntry(row: Omit<Schema["entries"], "task_id" | "thread" | "after_event">): Entry {
  return { ...row, body: JSON.parse(row.body) };
}

function toRecord({ id, status, spec, state, ...row }: Schema["tasks"] & { spec: string }): TaskRecord {
  const counters = { lastEvent: row.last_event, inboxLast: row.inbox_last, inboxWoken: row.inbox_woken };
  return { id, status, spec: JSON.parse(spec), state: JSON.parse(state), ...counters };
}
