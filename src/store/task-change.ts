import type { Kysely } from "kysely";
import {
  type CallRef,
  callKey,
  callPositionOf,
  type Entry,
  type EntryBodies,
  ROOT_THREAD,
  type ThreadRef,
} from "../core/entries.js";
import type { EventDraft, Shown, TaskEvent } from "../core/events.js";
import type { ImageRef } from "../core/images.js";
import { MAX_CALLS_PER_TURN } from "../core/limits.js";
import { changeSteps, publicStep, type StepChange } from "../core/plan.js";
import { type Snapshot, troubleWith } from "../core/snapshot.js";
import { type EndStatus, hasEnded, type TaskStatus, type Used } from "../core/task.js";
import { liveStatus, type OpenPending, publicPending, stepOf, type TaskRecord } from "../core/task-record.js";
import type { StoredChange } from "../core/work.js";
import type { Access } from "./access.js";
import { markForChat } from "./chat-links.js";
import { lock } from "./dialect.js";
import { lastingPart } from "./history.js";
import { JournalReader } from "./reader.js";
import type { InboxKind, Schema } from "./schema.js";
import { insertEntry, insertEvents, updateState } from "./statements.js";

export type Encode = (value: unknown) => string;

const MAX_USED = 100;
const keyOf = ({ kind, id, title }: Used) => JSON.stringify([kind, id, title]);

/** One transaction on one task. Changes to `task.state` are saved with it. */
export class TaskChange extends JournalReader {
  private readonly newEvents: Schema["events"][] = [];
  /** What `emit` was given, for viewers. */
  readonly emitted: TaskEvent[] = [];
  private readonly forWebhook: number[] = [];
  private isTakenUp = false;
  private readonly lastingBefore: string;
  readonly loaded: Pick<TaskRecord, "status" | "inboxLast" | "lastEvent"> & StoredChange["before"];

  constructor(
    db: Kysely<Schema>,
    private readonly encode: Encode,
    readonly task: TaskRecord,
    private readonly places = Number.POSITIVE_INFINITY,
  ) {
    super(db);
    this.loaded = {
      status: task.status,
      inboxLast: task.inboxLast,
      lastEvent: task.lastEvent,
      began: task.state.began,
    };
    this.lastingBefore = JSON.stringify(lastingPart(task.state));
  }

  get access(): Access {
    return { db: this.db, write: (make) => make(this.db), encode: this.encode };
  }

  private get dated() {
    return { task_id: this.task.id, after_event: this.task.lastEvent };
  }

  /** False if the entry's key was taken: the first writer wins. */
  async append(thread: string, { turn, kind, position, body }: Entry): Promise<boolean> {
    const row = { ...this.dated, thread, turn, kind, position, body: this.encode(body) };
    return Boolean((await insertEntry(this.db, row)).numAffectedRows);
  }

  /** A diff and a chart are for people, so only the event has them. */
  async appendResult(
    call: CallRef,
    name: string,
    body: EntryBodies["result"],
    { diff, chart }: Shown = {},
  ): Promise<boolean> {
    const { thread, turn, position } = call;
    if (!(await this.append(thread, { turn, kind: "result", position, body }))) return false;
    // What the call itself had asked can no longer be answered.
    this.withdraw(
      ({ call: at }) => at.thread === thread && at.turn === turn && callPositionOf(at.position) === position,
    );
    const data = { id: callKey(call), name, text: "", isError: body.isError, screenshot: body.screenshot, diff, chart };
    this.emit({ type: "tool_result", step: stepOf(this.task, thread)?.id, data }, { thread, turn, position });
    return true;
  }

  /** Ties a snapshot to the next event or, with `fromStart`, to the first. What is amiss with it is said once. */
  async addSnapshot(snapshot: Snapshot, thread: string, fromStart = false): Promise<void> {
    const last = await this.historyOf(this.task.id).snapshotAt(Number.MAX_SAFE_INTEGER);
    const body = this.encode(snapshot);
    // Of two steps that run at once, the one that looked first may be the last to get here.
    const isOvertaken = last && "id" in last && "id" in snapshot && snapshot.id !== "" && snapshot.id < last.id;
    if (isOvertaken || body === JSON.stringify(last)) return;
    await this.db
      .insertInto("snapshots")
      .values({ ...this.dated, ...(fromStart && { after_event: 0 }), body })
      .onConflict((conflict) => conflict.columns(["task_id", "after_event"]).doUpdateSet({ body }))
      .execute();
    const trouble = troubleWith(snapshot);
    if (trouble && trouble !== (last && troubleWith(last))) this.notice(thread, trouble);
  }

  /** Has the thread go through this turn again when it is next taken up, doing only what has no result yet. */
  async leaveUnfinished(thread: string, turn: number): Promise<void> {
    await this.takeUnfinished(thread);
    await this.db.insertInto("unfinished").values({ task_id: this.task.id, thread, turn }).execute();
  }

  async takeUnfinished(thread: string): Promise<number | undefined> {
    const rows = this.db.deleteFrom("unfinished").where("task_id", "=", this.task.id).where("thread", "=", thread);
    return (await rows.returning("turn").execute())[0]?.turn;
  }

  /** For a thread that is being taken up. */
  override async nextTurn(ref: ThreadRef): Promise<number> {
    return (await this.takeUnfinished(ref.thread)) ?? super.nextTurn(ref);
  }

  /** Lets the changes whose keys start so be made again. */
  async forgetApplied(prefix: string): Promise<void> {
    await this.db
      .deleteFrom("applied")
      .where("task_id", "=", this.task.id)
      .where("key", "like", `${prefix}%`)
      .execute();
  }

  /** Drops what people allowed with "always", and their word on checks, which are placed after a turn's calls. */
  async forgetGrants(): Promise<void> {
    this.task.state.granted = undefined;
    await this.db
      .deleteFrom("entries")
      .where("task_id", "=", this.task.id)
      .where("kind", "=", "resolution")
      .where("position", "=", MAX_CALLS_PER_TURN)
      .execute();
  }

  /** A value as it would be read back, with its secrets masked. */
  asStored<T>(value: T): T {
    return JSON.parse(this.encode(value));
  }

  async addImage({ hash }: ImageRef, bytes: Uint8Array): Promise<void> {
    await this.db
      .insertInto("images")
      .values({ ...this.dated, hash, base64: Buffer.from(bytes).toString("base64"), description: null })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** Gives the description that stands: the first one. */
  async describeImage(hash: string, description: string): Promise<string | undefined> {
    await this.db
      .updateTable("images")
      .set({ description: this.encode(description) })
      .where("task_id", "=", this.task.id)
      .where("hash", "=", hash)
      .where("description", "is", null)
      .execute();
    return (await this.image(this.task.id, hash)).description;
  }

  emit(draft: EventDraft, textFrom?: Omit<CallRef, "taskId">): void {
    const { type, step, data } = draft;
    const at = new Date().toISOString();
    this.emitted.push({ ...draft, at });
    this.newEvents.push({
      task_id: this.task.id,
      id: ++this.task.lastEvent,
      type,
      at,
      step: step === undefined ? null : this.encode(step),
      data: this.encode(data),
      ...(textFrom ?? { thread: null, turn: null, position: null }),
    });
    const isNews = type === "pending" || (type === "status" && hasEnded(this.task.status));
    if (isNews && this.task.spec.webhook) this.forWebhook.push(this.task.lastEvent);
  }

  notice(thread: string, text: string, memory?: string): void {
    this.emit({ type: "notice", step: stepOf(this.task, thread)?.id, data: { text, memory } });
  }

  /** Gives those that the task had not used before. */
  addUsed(used: Used[]): Used[] {
    const { state } = this.task;
    const known = new Set(state.used?.map(keyOf));
    const fresh = used.filter((each) => known.size < MAX_USED && known.size < known.add(keyOf(each)).size);
    if (fresh.length > 0) state.used = [...(state.used ?? []), ...fresh];
    return fresh;
  }

  addPending(item: OpenPending): void {
    this.task.state.pending.push(item);
    this.emit({ type: "pending", step: item.step, data: publicPending(item) });
  }

  /** Adds a row to the inbox, and gives its number. */
  async post(kind: InboxKind, text?: string): Promise<number> {
    const seq = ++this.task.inboxLast;
    await this.db
      .insertInto("inbox")
      .values({ ...this.dated, seq, kind, text: text === undefined ? null : this.encode(text) })
      .execute();
    return seq;
  }

  /** Makes a change once for each key. A later call with the key gives the first one's result. */
  async once<T>(key: string, change: () => Promise<T>): Promise<T> {
    const task_id = this.task.id;
    const done = await this.db
      .selectFrom("applied")
      .select("result")
      .where("task_id", "=", task_id)
      .where("key", "=", key)
      .executeTakeFirst();
    if (done) return JSON.parse(done.result).value;
    const value = await change();
    await this.db
      .insertInto("applied")
      .values({ task_id, key, result: this.encode({ value }) })
      .execute();
    return value;
  }

  setStatus(status: TaskStatus, reason?: string): void {
    if (status === this.task.status && reason === this.task.state.reason) return;
    this.task.status = status;
    this.task.state.reason = reason;
    this.emit({ type: "status", data: { status, reason } });
  }

  changeSteps(changes: StepChange[]): void {
    const { state } = this.task;
    if (!state.plan) return;
    state.plan = changeSteps(state.plan, changes);
    for (const { thread, status } of changes) {
      if (status !== "in_progress") this.stopWaiting((waiter) => waiter === thread);
      const { [thread]: since = new Date().toISOString(), ...others } = state.began ?? {};
      state.began = status === "in_progress" ? { ...others, [thread]: since } : others;
      const step = stepOf(this.task, thread);
      if (step) this.emit({ type: "step", step: step.id, data: publicStep(step) });
    }
  }

  /** Ends the task, leaving nothing that still claims to run or to wait. */
  async end(outcome: EndStatus, why?: string): Promise<void> {
    const { state } = this.task;
    const { cancelRow } = state;
    const [status, reason] = outcome === "blocked" && cancelRow !== undefined ? ["cancelled" as const] : [outcome, why];
    const stopped = status === "cancelled" ? ["in_progress", "not_started"] : ["in_progress"];
    const steps = state.plan?.steps.filter((step) => stopped.includes(step.status)) ?? [];
    this.changeSteps(steps.map(({ thread }) => ({ thread, status: "cancelled" })));
    this.stopWaiting(() => true);
    await this.db.deleteFrom("unfinished").where("task_id", "=", this.task.id).execute();
    Object.assign(state, { endedAt: new Date().toISOString(), cancelRow: undefined, release: undefined });
    Object.assign(state, { isPaused: undefined, needsPlace: undefined, needsRoom: undefined });
    const mayGoOn = status === "blocked" || status === "failed";
    const unheeded = mayGoOn ? [...(state.steered ?? []), ...(state.steering ?? [])] : [];
    Object.assign(state, { steering: unheeded.length > 0 ? unheeded : undefined, steered: undefined });
    if (!mayGoOn) state.needsNewPlan = undefined;
    this.setStatus(status, reason);
    // A retry or a skip came in at the last moment.
    if (unheeded.length > 0) {
      await this.post("wake");
      return this.reopen(false);
    }
    // What a person wrote after their cancel is a new request.
    if (cancelRow === undefined || status !== "cancelled") return;
    if ((await this.messagesAfter(this.task.id, cancelRow)).length === 0) return;
    await this.post("wake");
    this.reopen(false);
  }

  /** Queues an ended task to go on. With `release`, its unfinished steps run again. */
  reopen(release: boolean): void {
    Object.assign(this.task.state, {
      began: { [ROOT_THREAD]: new Date().toISOString() },
      endedAt: undefined,
      answer: undefined,
      output: undefined,
      checkFilesChanged: undefined,
      mark: undefined,
      stoppedBy: undefined,
      verifiedBy: undefined,
      isBudgetDenied: undefined,
      release,
    });
    this.setStatus("queued");
  }

  /** Withdraws the questions, timers and reservations of the chosen threads. */
  stopWaiting(chosen: (thread: string) => boolean): void {
    const { state } = this.task;
    this.withdraw(({ call }) => chosen(call.thread));
    for (const byThread of [state.timers, state.reserved]) {
      for (const thread of Object.keys(byThread).filter(chosen)) delete byThread[thread];
    }
  }

  /** A task that would begin to run, and finds every place taken, goes back into the queue. */
  private async settleStatus(): Promise<void> {
    const { state } = this.task;
    const { status, reason } = liveStatus(state);
    const begins = status === "running" && this.loaded.status !== "running" && state.cancelRow === undefined;
    if (begins) await lock(this.db, "places");
    if (!begins || (await this.placesTaken()) < this.places) return this.setStatus(status, reason);
    state.needsPlace = true;
    this.setStatus("queued");
    await this.post("wake");
  }

  /** Takes the task up, or at least tries to: the status that people see is settled when the change is saved. */
  takeUp(): void {
    this.task.state.needsPlace = undefined;
    this.isTakenUp = true;
  }

  private withdraw(chosen: (item: OpenPending) => boolean): void {
    const { state } = this.task;
    for (const { id, step } of state.pending.filter(chosen))
      this.emit({ type: "resolved", step, data: { id, withdrawn: true } });
    state.pending = state.pending.filter((item) => !chosen(item));
  }

  /** For the journal, at the end of the transaction. */
  async save(): Promise<void> {
    const { task } = this;
    if (this.isTakenUp || task.status === "running" || task.status === "waiting") await this.settleStatus();
    await insertEvents(this.db, this.newEvents);
    if (this.newEvents.length > 0) await markForChat(this.db, task);
    const { id, status, inboxLast } = task;
    for (const event_id of this.forWebhook)
      await this.db.insertInto("webhooks").values({ task_id: id, event_id }).execute();
    if (JSON.stringify(lastingPart(task.state)) !== this.lastingBefore) {
      await this.db
        .insertInto("past_states")
        .values({ task_id: id, after_event: this.loaded.lastEvent, body: this.lastingBefore })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    }
    const row = { state: this.encode(task.state), last_event: task.lastEvent };
    if (status === this.loaded.status && inboxLast === this.loaded.inboxLast)
      await updateState(this.db, { id, ...row });
    else
      await this.db
        .updateTable("tasks")
        .set({ ...row, status, inbox_last: inboxLast })
        .where("id", "=", id)
        .execute();
  }
}
