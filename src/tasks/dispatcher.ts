// Keeps Temporal and the journal in step: workflows hear of inbox rows, and the journal hears of workflows that were
// stopped from outside.
import { setTimeout as sleep } from "node:timers/promises";
import { TaskFiles } from "../computer/task-files.js";
import { messageOf, Refusal, rootCause } from "../core/errors.js";
import { type EndStatus, hasEnded, TASK_STATUSES } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import type { TaskWorkflows } from "../temporal/task-workflows.js";
import type { OpenHome } from "./open-home.js";

const SWEEP_MS = 1000;
const FULL_SWEEP_MS = 10 * 60_000;
/** Temporal's search index, and its clock, may be this far behind. */
const SEARCH_LAG_MS = 30_000;
const OPEN_STATUSES = TASK_STATUSES.filter((status) => !hasEnded(status));

export class Dispatcher {
  private readonly deliveries = new Map<string, Promise<void>>();

  constructor(
    private readonly home: OpenHome,
    private readonly workflows: TaskWorkflows,
  ) {}

  /** Tells the workflow of the task's inbox. If that fails, the rows are still there and a sweep tries again. */
  deliver(taskId: string): Promise<void> {
    // One at a time, so that a late cancel cannot hit the run that a newer message opened.
    const delivery = (this.deliveries.get(taskId) ?? Promise.resolve())
      .then(() => this.deliverNow(taskId))
      .catch((error) => this.complain(error))
      .finally(() => this.deliveries.get(taskId) === delivery && this.deliveries.delete(taskId));
    this.deliveries.set(taskId, delivery);
    return delivery;
  }

  /** Ends a task without its workflow's help. */
  async abort(taskId: string, why: string): Promise<void> {
    await this.workflows.terminate(taskId, why);
    await this.end(await this.home.journal.load(taskId), "cancelled");
  }

  async sweepUntil(signal: AbortSignal): Promise<void> {
    const { journal } = this.home;
    let lastFullSweep = 0;
    let lastSweep = 0;
    while (!signal.aborted) {
      try {
        const now = Date.now();
        for (const id of await journal.idsToWake()) if (!signal.aborted) await this.deliver(id);
        const isFull = now - lastFullSweep > FULL_SWEEP_MS;
        const suspects = isFull
          ? await journal.idsWithStatus(OPEN_STATUSES)
          : await this.workflows.stoppedSince(new Date(lastSweep - SEARCH_LAG_MS));
        for (const id of suspects) if (!signal.aborted) await this.reconcile(id).catch(unlessDeleted);
        lastSweep = now;
        if (isFull) lastFullSweep = now;
      } catch (error) {
        if (!signal.aborted) this.complain(error);
      }
      await sleep(SWEEP_MS, undefined, { signal }).catch(() => {});
    }
  }

  private async deliverNow(taskId: string): Promise<void> {
    const { journal } = this.home;
    const task = await journal.load(taskId);
    if (!hasEnded(task.status)) await this.workflows.wake(task);
    if ((task.state.cancelRow ?? 0) > task.inboxWoken) await this.workflows.cancel(taskId);
    await journal.markWoken(taskId, task.inboxLast);
  }

  private async reconcile(taskId: string): Promise<void> {
    const { journal } = this.home;
    const task = await journal.load(taskId);
    // A task that was just reopened still has its last run's closed workflow.
    if (hasEnded(task.status) || task.inboxLast > task.inboxWoken) return;
    const state = await this.workflows.stateOf(taskId);
    if (state === "gone") await this.deliver(taskId);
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

  private complain(error: unknown): void {
    if (isDeleted(error)) return;
    this.home.log.warn(`Temporal could not be reached, and will be tried again: ${messageOf(rootCause(error))}`);
  }
}

const isDeleted = (error: unknown) => error instanceof Refusal && error.kind === "not_found";

function unlessDeleted(error: unknown): void {
  if (!isDeleted(error)) throw error;
}
