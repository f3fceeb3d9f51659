import { randomInt } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { repeatUntil } from "../computer/repeat.js";
import { Workspace } from "../computer/workspace.js";
import { type Caller, checkMayChange, checkMayRead, scopeOf } from "../core/callers.js";
import { messageOf, Refusal, rootCause, unlessGone } from "../core/errors.js";
import { type NewSchedule, SCHEDULE_LABEL, type Schedule } from "../core/schedule.js";
import { hasEnded, type NewTask } from "../core/task.js";
import { waitAtMost } from "../core/time-limit.js";
import { checkedZone } from "../core/zones.js";
import type { ScheduleClocks } from "../temporal/schedules.js";
import { checkRequest } from "./create.js";
import type { OpenHome } from "./open-home.js";
import { checkMayRequest, hasLostToken, type Requester, requesterOf, TOKEN_HAS_ENDED } from "./permissions.js";
import { ScheduleRuns } from "./schedule-runs.js";
import { noSuchSchedule, type ScheduleRecord, type ScheduleStore } from "./schedule-store.js";
import type { TaskService } from "./service.js";
import { dueTimes, timetableOf } from "./timetable.js";

const SWEEP_MS = 5000;
/** A request does not wait longer than this for Temporal: what it asked for is stored by then. */
const SYNC_MS = 2000;

/** The one way to schedules, for every front end. */
export class ScheduleService {
  private readonly runs: ScheduleRuns;
  private readonly store: ScheduleStore;
  /** For each clock that Temporal has, whether it is known to be paused. */
  private readonly synced = new Map<string, boolean | undefined>();
  /** On a cluster only the server that sweeps sets clocks, or two could leave one as the schedule no longer is. */
  private setsClocks: boolean;
  private syncing = Promise.resolve();

  /** Without `clocks` no server runs, and the next one to start tells Temporal. */
  constructor(
    private readonly home: OpenHome,
    private readonly tasks: TaskService,
    private readonly clocks?: ScheduleClocks,
  ) {
    this.runs = new ScheduleRuns(home);
    this.store = this.runs.store;
    this.setsClocks = !home.journal.isShared;
  }

  /** Held to what the caller may see and do. Another user's schedule is one that does not exist. */
  as(caller: Caller) {
    checkMayRead(caller);
    const scope = scopeOf(caller);
    const isInScope = ({ owner }: Pick<Schedule, "owner">) => scope === undefined || owner === scope;
    const reading =
      <T>(use: (id: string) => Promise<T>) =>
      async (id: string) => {
        if (!isInScope(await this.store.load(id))) throw noSuchSchedule(id);
        return use(id);
      };
    const changing =
      <T>(use: (id: string) => Promise<T>) =>
      async (id: string) => {
        checkMayChange(caller);
        return reading(use)(id);
      };
    return {
      create: async (request: NewSchedule) => {
        checkMayRequest(this.home, caller, request.task);
        return this.create(request, requesterOf(caller, request.task));
      },
      list: async () => (await this.list()).filter(isInScope),
      get: reading((id) => this.get(id)),
      pause: changing((id) => this.pause(id)),
      resume: changing((id) => this.resume(id, caller.tokenId)),
      trigger: changing((id) => this.trigger(id)),
      remove: changing((id) => this.remove(id)),
    };
  }

  async create(
    { cron, every, timezone = "UTC", keepWorkspace = false, task: request }: NewSchedule,
    requester: Requester = {},
  ): Promise<Schedule> {
    const { files, ...task } = request;
    const now = new Date();
    const timing = { cron, every, timezone: checkedZone(timezone), createdAt: now.toISOString() };
    timetableOf(timing);
    await this.check(request, keepWorkspace);
    const id = `s-${randomInt(36 ** 7, 36 ** 8).toString(36)}`;
    await this.store.add(
      { id, ...timing, keepWorkspace, task, ...requester, paused: false, runs: 0, coveredUntil: +now },
      files,
    );
    await this.syncSoon(id);
    return this.get(id);
  }

  async get(id: string): Promise<Schedule> {
    const record = await this.store.load(id);
    const {
      coveredUntil,
      lastRun,
      fault,
      lastAnswer: _answer,
      kept: _kept,
      hasUnapprovedCommands: _,
      tokenId: _tokenId,
      ...shown
    } = record;
    const task = await this.runs.lastTaskOf(record);
    const lostToken = (await hasLostToken(this.home, record)) ? TOKEN_HAS_ENDED : undefined;
    const paused = record.paused || lostToken !== undefined;
    const next = paused ? undefined : new Date(timetableOf(record).next(coveredUntil));
    const isBehindLast = next && +next < Date.now() && task && !hasEnded(task.status);
    return {
      ...shown,
      paused,
      nextRunAt: next?.toISOString(),
      heldUp: isBehindLast ? "The last run has not ended." : (lostToken ?? fault?.reason),
      lastRun: lastRun && {
        taskId: lastRun.taskId,
        scheduledAt: lastRun.scheduledAt,
        status: task?.status ?? "deleted",
        reason: task?.state.reason,
      },
    };
  }

  /** Oldest first. */
  async list(): Promise<Schedule[]> {
    const found = await Promise.all((await this.store.ids()).map((id) => this.get(id).catch(unlessGone)));
    return found.flatMap((each) => each ?? []).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  pause(id: string): Promise<Schedule> {
    return this.setPaused(id, true);
  }

  /** One that has lost its token goes on under this one. */
  resume(id: string, tokenId?: string): Promise<Schedule> {
    return this.setPaused(id, false, tokenId);
  }

  /** Its `lastRun` is the run that this started. */
  async trigger(id: string): Promise<Schedule> {
    for (let stopping = await this.runs.trigger(id); stopping; stopping = await this.runs.trigger(id)) {
      await this.tasks.cancel(stopping).catch((error) => {
        if (!(error instanceof Refusal) || error.kind === "no_room") throw error;
      });
    }
    return this.get(id);
  }

  /** Its runs stay, and one that is under way goes on. */
  async remove(id: string): Promise<void> {
    await this.store.remove(id);
    await this.syncSoon(id);
  }

  /** For a task that is about to be deleted: if it is a schedule's last run, the next still gets its answer and files. */
  async release(taskId: string): Promise<void> {
    const id = (await this.home.journal.load(taskId)).spec.labels[SCHEDULE_LABEL];
    const record = id === undefined ? undefined : await this.store.load(id).catch(unlessGone);
    // Deleting is how room is made, so a full disk must not stop it.
    if (record?.lastRun?.taskId === taskId) await this.runs.collect(record).catch((error) => this.complain(error));
  }

  async sweepUntil(signal: AbortSignal): Promise<void> {
    const complain = (error: unknown) => void (signal.aborted || this.complain(error));
    let hasListed: boolean | undefined;
    this.setsClocks = true;
    await repeatUntil(signal, SWEEP_MS, async () => {
      const ids = (await this.store.ids().catch(complain)) ?? [];
      for (const id of new Set([...ids, ...this.synced.keys()])) if (!signal.aborted) await this.sync(id);
      for (const id of signal.aborted ? [] : ids) {
        await this.store
          .load(id)
          .then((record) => this.runs.collect(record))
          .catch(unlessGone)
          .catch(complain);
      }
      if (!hasListed) hasListed = await this.findClocks().then(() => true, complain);
    });
    this.setsClocks = false;
    await this.syncing;
    this.synced.clear();
  }

  /** Temporal may have the clocks of schedules that were removed while no server ran. */
  private async findClocks(): Promise<void> {
    for (const id of (await this.clocks?.ids()) ?? []) {
      if (this.synced.has(id)) continue;
      this.synced.set(id, undefined);
      await this.sync(id);
    }
  }

  private async check(task: NewTask, keepWorkspace: boolean): Promise<void> {
    if (task.labels?.[SCHEDULE_LABEL] !== undefined)
      throw new Refusal("invalid", `labels: "${SCHEDULE_LABEL}" is set to the schedule's id. Choose another name.`);
    if (keepWorkspace && task.repo !== undefined)
      throw new Refusal("invalid", "Each run gets a fresh copy of its repo, so its workspace cannot be kept too.");
    await checkRequest(this.home, task);
    const { shortage } = this.home.journal.disk;
    if (shortage) throw new Refusal("no_room", `No schedule was made. ${shortage}`);
    if (task.files?.length) await this.checkPaths(task.files.map(({ path }) => path));
  }

  /** By a trial with empty files, so that what would fail each run is refused now. */
  private async checkPaths(paths: string[]): Promise<void> {
    const workspace = new Workspace(await mkdtemp(this.home.settings.home.file("trial-")));
    try {
      for (const path of paths) {
        if ((await workspace.stat(path))?.isFolder === false)
          throw new Refusal("invalid", `Two files have the path ${JSON.stringify(path)}.`);
        await workspace.write(path, "");
      }
    } finally {
      await rm(workspace.root, { recursive: true });
    }
  }

  private async setPaused(id: string, paused: boolean, tokenId?: string): Promise<Schedule> {
    await this.store.locked(id, async (record) => {
      if (!paused && (await hasLostToken(this.home, record))) record.tokenId = tokenId;
      else if (record.paused === paused) return;
      // The times that pass during a pause are not caught up.
      const coveredUntil = dueTimes(timetableOf(record), record.coveredUntil, Date.now())?.last ?? record.coveredUntil;
      await this.store.save({ ...record, paused, coveredUntil, fault: undefined });
    });
    await this.syncSoon(id);
    return this.get(id);
  }

  private syncSoon(id: string): Promise<void> {
    return waitAtMost(SYNC_MS, this.sync(id));
  }

  /** Makes Temporal's clock follow the stored schedule. If that fails, a sweep tries again. */
  private sync(id: string): Promise<void> {
    this.syncing = this.syncing
      .then(async () => this.setClock(id, await this.store.load(id).catch(unlessGone)))
      .catch((error) => this.complain(error));
    return this.syncing;
  }

  private async setClock(id: string, record: ScheduleRecord | undefined): Promise<void> {
    const { clocks, synced } = this;
    if (!clocks || !this.setsClocks || (record && synced.get(id) === record.paused)) return;
    if (!record) {
      if (synced.has(id)) await clocks.remove(id);
      synced.delete(id);
      return;
    }
    const { paused, task, coveredUntil } = record;
    const timetable = timetableOf(record);
    synced.set(id, undefined);
    await clocks.set(id, { spec: timetable.spec(Date.now()), paused, prompt: task.prompt });
    // Temporal knows nothing of the times before it had the clock, as after a restore.
    if (!paused && timetable.next(coveredUntil) <= Date.now()) await clocks.fireNow(id);
    synced.set(id, paused);
  }

  private complain(error: unknown): void {
    this.home.log.warn(`A schedule could not be brought up to date: ${messageOf(rootCause(error))}`);
  }
}
