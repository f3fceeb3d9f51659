// Turns a schedule's due times into tasks, one at a time. It needs only the home, so any process can do it.
import { randomBytes } from "node:crypto";
import type { TaskDirs } from "../computer/computer.js";
import { Workspace } from "../computer/workspace.js";
import { ROOT_THREAD } from "../core/entries.js";
import { ignoring, isOutage, messageOf, Refusal, unlessGone } from "../core/errors.js";
import { type Lapse, SCHEDULE_LABEL } from "../core/schedule.js";
import { hasEnded } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import { clipMiddle, oneLine } from "../core/text.js";
import { isDiskFull } from "../store/disk.js";
import { requestCancel } from "./controls.js";
import { createTask, storedKeyOf } from "./create.js";
import type { OpenHome } from "./open-home.js";
import { hasLostToken } from "./permissions.js";
import { backgroundOf, type Occasion } from "./schedule-background.js";
import { ScheduleFolders } from "./schedule-folders.js";
import { ScheduleRows } from "./schedule-rows.js";
import { KEPT_PREFIX, type ScheduleRecord, type ScheduleStore } from "./schedule-store.js";
import { dueTimes, timetableOf } from "./timetable.js";

/** A firing that is later than this shows that the machine slept. */
const LATE_MS = 60_000;
/** How long a task that cannot be made is tried again: after a boot, the network may not be up yet. */
const PATIENCE_MS = 10 * 60_000;
const MAX_ANSWER_CHARS = 8000;

/** The last run, where it has not ended. */
interface Obstacle {
  task: TaskRecord;
  isStopping: boolean;
}

export class ScheduleRuns {
  readonly store: ScheduleStore;
  private readonly startedAt = Date.now();

  constructor(private readonly home: OpenHome) {
    const { objects, settings, journal } = home;
    this.store = objects ? new ScheduleRows(home, objects) : new ScheduleFolders(settings.home, journal.redact);
  }

  /** Starts one run for all the times that have come, if any has. */
  async fire(id: string, temporalsTime: number): Promise<"done" | "wait"> {
    try {
      return await this.store.locked(id, (record) => this.fireNow(record, Math.max(temporalsTime, Date.now())));
    } catch (error) {
      return mustWait(error) ? "wait" : (unlessGone(error) ?? "done");
    }
  }

  /** Starts a run now. Gives the id of a task that must first have stopped, if there is one. */
  trigger(id: string): Promise<string | undefined> {
    return this.store.locked(id, async (record) => {
      await this.adopt(record);
      const obstacle = await this.makeWay(record);
      if (obstacle?.isStopping) return obstacle.task.id;
      if (obstacle) throw new Refusal("conflict", `${describeObstacle(obstacle)} Wait for it, or cancel it.`);
      await this.start(record, { at: Date.now(), isByHand: true });
      return undefined;
    });
  }

  /** Takes what the next run needs from the last, if that has ended, so that the task may be deleted. */
  async collect(seen: ScheduleRecord): Promise<void> {
    if (!isUncollected(seen, await this.lastTaskOf(seen))) return;
    await this.store.locked(seen.id, async (record) => this.collectFrom(record, await this.lastTaskOf(record)));
  }

  async lastTaskOf({ lastRun }: ScheduleRecord): Promise<TaskRecord | undefined> {
    return lastRun && this.home.journal.load(lastRun.taskId).catch(unlessGone);
  }

  private async fireNow(record: ScheduleRecord, now: number): Promise<"done" | "wait"> {
    await this.adopt(record);
    const due = record.paused ? undefined : dueTimes(timetableOf(record), record.coveredUntil, now);
    if (!due || (await hasLostToken(this.home, record))) return "done";
    const wasDown = due.first < this.startedAt || now - due.first > LATE_MS;
    const missedSince = wasDown || due.first < due.last ? due.first : undefined;
    const skip = (reason: string) => {
      this.home.log.warn({ scheduleId: record.id }, `A scheduled run was skipped. ${reason}`);
      return this.store.save({
        ...record,
        fault: undefined,
        coveredUntil: due.last,
        skipped: another(record.skipped, due.last, reason),
      });
    };
    try {
      const obstacle = await this.makeWay(record);
      // After downtime, the run that was cut off must not cost the one that catches up.
      if (obstacle && (obstacle.isStopping || wasDown)) return "wait";
      if (obstacle) await skip(describeObstacle(obstacle));
      else await this.start(record, { at: due.last, missedSince });
    } catch (error) {
      const reason = `Its task could not be made: ${oneLine(messageOf(error), 500)}`;
      const since = record.fault?.since ?? now;
      if (mustWait(error) || now - since < PATIENCE_MS) {
        if (reason !== record.fault?.reason) await this.store.save({ ...record, fault: { since, reason } });
        return "wait";
      }
      await skip(reason);
    }
    return "done";
  }

  /** A run that still waits for a person is cancelled, or one open question would stop all that follow. */
  private async makeWay(record: ScheduleRecord): Promise<Obstacle | undefined> {
    const { lastRun } = record;
    let task = await this.lastTaskOf(record);
    if (!task || !lastRun || hasEnded(task.status)) return this.collectFrom(record, task).then(() => undefined);
    if (waitsForPerson(task)) {
      const waited = task.state.reason;
      const notice = "The schedule's next run is due, so this one is cancelled.";
      lastRun.supersededWhile = waited;
      await this.store.save(record);
      ({ task } = await this.home.journal.change(task.id, async (change) => {
        lastRun.supersededWhile = waitsForPerson(change.task) ? waited : undefined;
        if (!lastRun.supersededWhile) return;
        change.notice(ROOT_THREAD, notice);
        await requestCancel(change);
      }));
      if (!lastRun.supersededWhile) await this.store.save(record);
    }
    return { task, isStopping: hasEnded(task.status) || task.state.cancelRow !== undefined };
  }

  private async collectFrom(record: ScheduleRecord, task: TaskRecord | undefined): Promise<void> {
    const { id, lastRun } = record;
    if (!task || !lastRun || !isUncollected(record, task)) return;
    const { answer, endedAt = "" } = task.state;
    const isSuperseded = task.status === "cancelled" && lastRun.supersededWhile !== undefined;
    const reason = isSuperseded ? `Nobody answered before the next run. ${lastRun.supersededWhile}` : task.state.reason;
    if (isSuperseded) {
      await this.home.journal.change(task.id, ({ task: { status, state } }) => {
        if (status === "cancelled") state.reason = reason;
      });
    }
    const kept = record.keepWorkspace ? await this.keep(record, task.id) : undefined;
    Object.assign(record, {
      kept,
      lastRun: { ...lastRun, supersededWhile: undefined, ending: { status: task.status, reason, at: endedAt } },
      ...(answer && { lastAnswer: { scheduledAt: lastRun.scheduledAt, text: clipMiddle(answer, MAX_ANSWER_CHARS) } }),
      ...(isSuperseded && { superseded: another(record.superseded, Date.parse(endedAt), `${task.id}: ${reason}`) }),
    });
    await this.store.save(record);
    await this.store.dropCopies(id, kept);
  }

  /** The copy counts only once the record names it, so a crash or a full disk leaves the one before it. */
  private async keep({ id, kept }: ScheduleRecord, taskId: string): Promise<string | undefined> {
    const { journal, files } = this.home;
    if (journal.disk.shortage) throw new Refusal("no_room", journal.disk.advice);
    const name = KEPT_PREFIX + randomBytes(4).toString("hex");
    const copy = ({ workspace }: TaskDirs) => this.store.keep(id, name, new Workspace(workspace));
    let isWhole: boolean | undefined;
    try {
      isWhole = await files.withFolder(taskId, copy).then(() => true, ignoring("ENOENT"));
    } finally {
      if (!isWhole) await this.store.dropCopies(id, kept);
    }
    return isWhole ? name : kept;
  }

  private async start(record: ScheduleRecord, occasion: Occasion): Promise<void> {
    // A person may have removed the copy, to begin afresh.
    if (record.kept && !(await this.store.hasCopy(record.id, record.kept))) record.kept = undefined;
    const { id, task, kept } = record;
    // Kept files have the inputs already, and perhaps a run has changed them.
    const files = kept ? undefined : await this.store.inputs(id);
    const request = { ...task, files, labels: { ...task.labels, [SCHEDULE_LABEL]: id } };
    const taskId = await createTask(this.home, request, nextKeyOf(record), {
      owner: record.owner,
      hasUnapprovedCommands: record.hasUnapprovedCommands,
      background: backgroundOf(record, occasion, Date.now()),
      fill: kept ? ({ dirs }) => this.store.copyTo(id, kept, dirs.workspace) : undefined,
    });
    await this.count(record, taskId, occasion);
  }

  /** Counts a run whose task was made just before a crash. */
  private async adopt(record: ScheduleRecord): Promise<void> {
    const { journal } = this.home;
    for (;;) {
      const found = await journal.findByKey(storedKeyOf(nextKeyOf(record), record.owner));
      if (!found) return;
      const madeAt = Date.parse((await journal.load(found.task_id)).spec.createdAt);
      const due = dueTimes(timetableOf(record), record.coveredUntil, madeAt);
      await this.count(record, found.task_id, { at: due?.last ?? madeAt, isByHand: !due });
    }
  }

  private count(record: ScheduleRecord, taskId: string, { at, isByHand }: Occasion): Promise<void> {
    record.runs++;
    record.fault = undefined;
    record.lastRun = { taskId, scheduledAt: new Date(at).toISOString() };
    if (!isByHand) record.coveredUntil = at;
    return this.store.save(record);
  }
}

const nextKeyOf = ({ id, runs }: ScheduleRecord) => `schedule/${id}/${runs + 1}`;

const mustWait = (error: unknown) =>
  isDiskFull(error) || isOutage(error) || (error instanceof Refusal && error.kind === "no_room");

/** A run that a person paused is in that person's hands. */
const waitsForPerson = ({ state }: TaskRecord) =>
  state.pending.length > 0 && !state.isPaused && state.cancelRow === undefined;

const isUncollected = ({ lastRun }: ScheduleRecord, task: TaskRecord | undefined) =>
  task !== undefined && hasEnded(task.status) && task.state.endedAt !== lastRun?.ending?.at;

function describeObstacle({ task: { id, status, state } }: Obstacle): string {
  return `The run ${id} is still ${status}${state.reason ? ` (${oneLine(state.reason, 200)})` : ""}, and runs do not overlap.`;
}

function another(lapse: Lapse | undefined, at: number, reason: string): Lapse {
  return { count: (lapse?.count ?? 0) + 1, lastAt: new Date(at).toISOString(), reason };
}
