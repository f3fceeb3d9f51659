// What a host does for as long as it runs: it renews its lease, and lets go of the tasks that are no longer its own.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/errors.js";
import { hasEnded } from "../../core/task.js";
import type { Log } from "../../settings/log.js";
import type { HostLease } from "../../store/host-lease.js";
import { placementsOf, type StoredPlacement, storedPlacementOf } from "../../store/hosts.js";
import type { Journal } from "../../store/journal.js";
import type { Folders } from "./folders.js";

const JOBS_SWEEP_MS = 1000;
const FULL_SWEEP_MS = 5 * 60_000;
const BATCH = 500;

export class Upkeep {
  constructor(
    private readonly journal: Journal,
    private readonly lease: HostLease,
    private readonly folders: Folders,
    private readonly log: Log,
  ) {}

  /** A host that cannot reach Temporal gets no work, so it must not hold on to its tasks either. */
  renewUntil(signal: AbortSignal, reachTemporal: () => Promise<unknown>): Promise<void> {
    return this.repeat("The host's lease could not be renewed", this.lease.renewalMs, signal, async () => {
      await reachTemporal();
      await this.lease.renew();
    });
  }

  /** Tasks that may have jobs are looked at often, and never wait for the removal of other folders. */
  async sweepUntil(signal: AbortSignal): Promise<void> {
    await Promise.all([
      this.repeat("The host's jobs could not be checked", JOBS_SWEEP_MS, signal, () => this.sweep(false, signal)),
      this.repeat("The host's folders could not be tidied up", FULL_SWEEP_MS, signal, () => this.sweep(true, signal)),
    ]);
  }

  private async repeat(trouble: string, ms: number, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    for (let isFailing = false; !signal.aborted; await sleep(ms, undefined, { signal }).catch(() => {})) {
      try {
        await work();
        isFailing = false;
      } catch (error) {
        if (!isFailing && !signal.aborted) this.log.warn(`${trouble}: ${messageOf(error)}`);
        isFailing = true;
      }
    }
  }

  private async sweep(isFull: boolean, signal: AbortSignal): Promise<void> {
    const { journal, folders, lease } = this;
    const ids = await folders.taskIds(!isFull);
    for (let from = 0; from < ids.length; from += BATCH) {
      const batch = ids.slice(from, from + BATCH);
      const placements = await placementsOf(journal.access, batch);
      for (const id of batch) {
        const found = placements.get(id);
        if (found?.host !== lease.host || (!isFull && hasEnded(found.status)))
          await folders.locked(id, signal, async () => this.letGo(id, await storedPlacementOf(journal.access, id)));
      }
    }
    if (isFull) await lease.forgetOld();
  }

  private async letGo(taskId: string, found: StoredPlacement | undefined): Promise<void> {
    if (found?.host !== this.lease.host) return this.folders.remove(taskId);
    // A server on another machine may have ended it. A trial's command runs after its task's end.
    const { status, spec } = await this.journal.load(taskId);
    if (status === "cancelled" || (hasEnded(status) && !spec.trial)) await this.folders.stopWork(taskId);
  }
}
