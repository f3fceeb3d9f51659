import type { Kysely, SelectQueryBuilder } from "kysely";
import type { CallRef, EntryKind } from "../core/entries.js";
import type { EventType } from "../core/events.js";
import type { Snapshot } from "../core/snapshot.js";
import { STEP_STATUSES, type TaskStatus } from "../core/task.js";
import type { TaskRecord, TaskState } from "../core/task-record.js";
import type { Schema } from "./schema.js";

/** Stands for a thread in the table `unfinished`: the root is yet to be told how its plan went. */
export const PLAN_REPORT = "plan report";

const ENDS = STEP_STATUSES.filter((status) => status !== "not_started" && status !== "in_progress");

/** What a fork takes over. The rest is about waiting and spending, which start afresh. */
export function lastingPart(state: TaskState) {
  const { plan, granted, loaded, rootChanged, dropped, needsNewPlan, isSetUp, used } = state;
  const { answer, output, verifiedBy, files, checkFilesChanged } = state;
  return {
    ...{ plan, granted, loaded, rootChanged, dropped, needsNewPlan, isSetUp, used },
    ...{ answer, output, verifiedBy, files, checkFilesChanged },
  };
}

export type Past = Pick<TaskRecord, "lastEvent" | "inboxLast"> & { state: Partial<TaskState> };

/** How one task stood at its earlier events. */
export class History {
  constructor(
    private readonly db: Kysely<Schema>,
    private readonly taskId: string,
  ) {}

  async pastAt(event: number, present: TaskState): Promise<Past> {
    const later = this.rowsOf("past_states").select("body").where("after_event", ">=", event);
    const row = await later.orderBy("after_event").limit(1).executeTakeFirst();
    const posted = this.rowsOf("inbox").select("seq").where("after_event", "<", event);
    const inboxLast = (await posted.orderBy("seq", "desc").limit(1).executeTakeFirst())?.seq ?? 0;
    return { state: row ? JSON.parse(row.body) : lastingPart(present), lastEvent: event, inboxLast };
  }

  async snapshotAt(event: number): Promise<Snapshot | undefined> {
    const earlier = this.rowsOf("snapshots").select("body").where("after_event", "<", event);
    const row = await earlier.orderBy("after_event", "desc").limit(1).executeTakeFirst();
    return row && JSON.parse(row.body);
  }

  async statusAt(event: number): Promise<{ status: TaskStatus; reason?: string }> {
    const row = await this.latest("status").select("data").where("id", "<=", event).executeTakeFirstOrThrow();
    return JSON.parse(row.data);
  }

  /** Its workspace is still as it was handed over, and has no snapshot. */
  async isUntouched(): Promise<boolean> {
    for (const table of ["snapshots", "entries"] as const)
      if (await this.rowsOf(table).select("task_id").limit(1).executeTakeFirst()) return false;
    return true;
  }

  /** It rises before anything that can change the workspace or the world. */
  async effectsBegun(): Promise<number> {
    const begun = this.rowsOf("entries").where("kind", "=", "started");
    return Number((await begun.select((eb) => eb.fn.countAll().as("count")).executeTakeFirstOrThrow()).count);
  }

  effectsWithoutResult(): Promise<Omit<CallRef, "taskId">[]> {
    const calls = (kind: EntryKind) =>
      this.rowsOf("entries").select(["thread", "turn", "position"]).where("kind", "=", kind);
    return calls("started").except(calls("result")).orderBy("thread").orderBy("turn").orderBy("position").execute();
  }

  /** What has happened since a reply: whether its thread, or the task, has ended, and whether the plan has moved. */
  async sinceReply(thread: string, turn: number, stepId?: string) {
    const reply = this.rowsOf("entries")
      .where("thread", "=", thread)
      .where("turn", "=", turn)
      .where("kind", "=", "reply");
    const { after_event } = await reply.select("after_event").executeTakeFirstOrThrow();
    const since = (type: EventType) => this.latest(type).where("id", ">", after_event);
    const ends = (type: EventType) =>
      since(type).where((eb) => eb.or(ENDS.map((status) => eb("data", "like", `%"status":"${status}"%`))));
    const stepEnd = stepId && (await ends("step").where("step", "=", JSON.stringify(stepId)).executeTakeFirst());
    return {
      hasEnded: Boolean(stepEnd || (await ends("status").executeTakeFirst())),
      hasNewPlan: Boolean(await since("plan").executeTakeFirst()),
      haveStepsMoved: Boolean(await since("step").executeTakeFirst()),
    };
  }

  private latest(type: EventType) {
    return this.rowsOf("events").select("id").where("type", "=", type).orderBy("id", "desc").limit(1);
  }

  private rowsOf<Table extends "past_states" | "snapshots" | "inbox" | "entries" | "events">(table: Table) {
    const rows = this.db.selectFrom(table as "events").where("task_id", "=", this.taskId);
    return rows as unknown as SelectQueryBuilder<Schema, Table, object>;
  }
}
