// Keeps Temporal and the journal in step: workflows hear of inbox rows, and the journal hears of workflows that were
// stopped from outside.

import { repeatUntil } from "../computer/repeat.js";
import { TaskFiles } from "../computer/task-files.js";
import { Turns } from "../computer/turns.js";
import { isGone, isOutage, messageOf, rootCause, unlessGone } from "../core/errors.js";
import { type EndStatus, hasEnded, TASK_STATUSES } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import type { TaskWorkflows } from "../temporal/task-workflows.js";
import type { OpenHome } from "./open-home.js";

const SWEEP_MS = 1000;
const FULL_SWEEP_MS = 10 * 60_000;
/** Temporal's search index, and its clock, may be this far behind. */
const SEARCH_LAG_MS = 30_000;
const OPEN_STATUSES = TASK_STATUSES.filter((status) => !hasEnded(status));

export const isBeingCancelled = ({ state }: TaskRecord) => state.cancelRow !== undefined;

export class Dispatcher {
  private readonly deliveries = new Turns();
  private hasLookedForRoom = false;
  private admission = Promise.resolve();
  private nextAdmission?: Promise<void>;

  constructor(
    private readonly home: OpenHome,
    private readonly workflows: TaskWorkflows,
  ) {}

  /** Tells the workflow of the task's inbox, once it has a place. If that fails, a sweep tries again. */
  async deliver(taskId: string): Promise<void> {
    await this.inTurn(taskId, (task) => task.status !== "queued");
    await this.admit();
  }

  /** Calls the oldest queued tasks, as many as there are places for. */
  admit(): Promise<void> {
    this.nextAdmission ??= this.admission
      .then(async () => {
        this.nextAdmission = undefined;
        const { journal } = this.home;
        const free = journal.disk.shortage ? 0 : journal.places - (await journal.placesTaken(true));
        for (const id of free > 0 ? await journal.idsInLine(free) : [])
          if (!(await this.inTurn(id, () => true))) return;
      })
      .catch((error) => this.complain(error));
    this.admission = this.nextAdmission;
    return this.admission;
  }

  /** False if it failed. */
  private inTurn(taskId: string, isDue: (task: TaskRecord) => boolean): Promise<boolean> {
    // One at a time, so that each finds what the one before it has delivered.
    return this.deliveries
      .take(taskId, () => this.deliverNow(taskId, isDue))
      .then(
        () => true,
        (error) => {
          this.complain(error, taskId);
          return isGone(error);
        },
      );
  }

  /** Ends a task without its workflow's help, if it still `isDue`. */
  async abort(taskId: string, why: string, isDue: (task: TaskRecord) => boolean = () => true): Promise<void> {
    await this.stopRun(taskId, isDue, (run) => this.workflows.terminate(taskId, run, why));
    const task = await this.home.journal.load(taskId);
    if (isDue(task)) await this.end(task, "cancelled");
  }

  /** Wakes the tasks whose signal was not sent. Every server does, because a second signal does no harm. */
  sweepUntil(signal: AbortSignal): Promise<void> {
    return this.repeat(signal, async () => {
      await this.noticeRoom();
      for (const id of await this.home.journal.idsToWake()) if (!signal.aborted) await this.deliver(id);
      await this.admit();
    });
  }

  /** Fills places as they come free, and finds the workflows that were stopped from outside. One server is enough. */
  async overseeUntil(signal: AbortSignal): Promise<void> {
    const { journal } = this.home;
    let lastFullSweep = 0;
    let lastSweep = 0;
    const stopWatching = journal.onVacancy(() => void (signal.aborted || this.admit()));
    await this.repeat(signal, async () => {
      const now = Date.now();
      const isFull = now - lastFullSweep > FULL_SWEEP_MS;
      const suspects = isFull
        ? await journal.idsWithStatus(OPEN_STATUSES)
        : await this.workflows.stoppedSince(new Date(lastSweep - SEARCH_LAG_MS));
      for (const id of suspects) if (!signal.aborted) await this.reconcile(id).catch(unlessGone);
      lastSweep = now;
      if (isFull) lastFullSweep = now;
    });
    stopWatching();
  }

  private async repeat(signal: AbortSignal, sweep: () => Promise<void>): Promise<void> {
    await repeatUntil(signal, SWEEP_MS, () => sweep().catch((error) => signal.aborted || this.complain(error)));
  }

  /** Once the disk has room again, lets the tasks go on that waited for it. */
  private async noticeRoom(): Promise<void> {
    const { journal } = this.home;
    // On a cluster each host looks at its own.
    if (journal.isShared) return;
    const { disk } = journal;
    if (disk.shortage) disk.spendReserve();
    if (disk.hasReserve ? this.hasLookedForRoom : !disk.restoreReserve()) return;
    this.hasLookedForRoom = false;
    for (const id of await journal.idsWithStatus(["waiting", "queued"])) {
      if (!(await journal.load(id).catch(unlessGone))?.state.needsRoom) continue;
      await journal.change(id, (change) => {
        change.task.state.needsRoom = undefined;
        return change.post("wake");
      });
    }
    this.hasLookedForRoom = true;
  }

  private async deliverNow(taskId: string, isDue: (task: TaskRecord) => boolean): Promise<void> {
    const { journal } = this.home;
    let task = await journal.load(taskId);
    if (!isDue(task)) return;
    if (task.state.needsPlace) {
      ({ task } = await journal.change(taskId, (change) => change.task.state.needsPlace && change.takeUp()));
      if (task.state.needsPlace) return;
    }
    if (!hasEnded(task.status)) await this.workflows.wake(task);
    if (task.state.steering?.length && task.status !== "queued") await this.workflows.steer(taskId);
    if ((task.state.cancelRow ?? 0) > task.inboxWoken)
      await this.stopRun(taskId, isBeingCancelled, (run) => this.workflows.cancel(taskId, run));
    await journal.markWoken(taskId, task.inboxLast);
  }

  /**
   * The run is named before the journal is asked. So however late `stop` arrives, it cannot hit the run that a newer
   * message opened through another server.
   */
  private async stopRun(taskId: string, isDue: (task: TaskRecord) => boolean, stop: (run: string) => Promise<void>) {
    for (let stopped: string | undefined; ; ) {
      // The run may have continued as new meanwhile.
      const run = await this.workflows.openRunOf(taskId);
      if (run === undefined || run === stopped || !isDue(await this.home.journal.load(taskId))) return;
      await stop(run);
      stopped = run;
    }
  }

  private async reconcile(taskId: string): Promise<void> {
    const { journal } = this.home;
    const task = await journal.load(taskId);
    // A task that was just reopened still has its last run's closed workflow.
    if (hasEnded(task.status) || task.inboxLast > task.inboxWoken) return;
    const state = await this.workflows.stateOf(taskId);
    if (state === "gone") await this.inTurn(taskId, () => true);
    if (state === "stopped") await this.end(task, "cancelled", "Its workflow was stopped in Temporal.");
    if (state === "broken") await this.end(task, "failed", "Its workflow failed in Temporal. Resume it to go on.");
  }

  /** Unless the task has ended or was written to since it was `seen`: what was written then opens a new run. */
  private async end(seen: TaskRecord, status: EndStatus, reason?: string): Promise<void> {
    const files = new TaskFiles(this.home.settings.home.tasksDir, seen.id);
    await files.jobs.stop();
    const { task } = await this.home.journal.change(seen.id, async (change) => {
      if (!hasEnded(change.task.status) && change.task.inboxLast === seen.inboxLast) await change.end(status, reason);
    });
    // An activity may have started one meanwhile. None can now.
    if (!hasEnded(task.status)) return;
    await files.jobs.stop();
    await files.dropBox();
  }

  private complain(error: unknown, taskId?: string): void {
    // The journal tells of its own outage.
    if (isGone(error) || isOutage(error)) return;
    this.home.log.warn(
      { taskId },
      `Temporal could not be reached, and will be tried again: ${messageOf(rootCause(error))}`,
    );
  }
}
