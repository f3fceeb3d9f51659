// What a host does for as long as it runs: it renews its lease, and lets go of the tasks that are no longer its own.

import { repeatUntil } from "../../computer/repeat.js";
import { messageOf, unlessGone } from "../../core/errors.js";
import { hasEnded } from "../../core/task.js";
import type { SharedFiles } from "../../files/shared-files.js";
import type { Log } from "../../settings/log.js";
import type { HostLease } from "../../store/host-lease.js";
import { placementsOf, storedPlacementOf } from "../../store/hosts.js";
import type { Journal } from "../../store/journal.js";
import { evict } from "./evict.js";
import type { Folders } from "./folders.js";

const JOBS_SWEEP_MS = 1000;
const FULL_SWEEP_MS = 5 * 60_000;
const BATCH = 500;

interface Parts {
  journal: Journal;
  lease: HostLease;
  folders: Folders;
  files: SharedFiles;
  log: Log;
  /** How long the folder of an ended task stays. */
  keepMs: number;
}

export class Upkeep {
  constructor(private readonly parts: Parts) {}

  /** A host that cannot reach Temporal gets no work, so it must not hold on to its tasks either. */
  renewUntil(signal: AbortSignal, reachTemporal: () => Promise<unknown>): Promise<void> {
    const { lease } = this.parts;
    return this.repeat("The host's lease could not be renewed", lease.renewalMs, signal, async () => {
      await reachTemporal();
      await lease.renew();
    });
  }

  /** Tasks that may have jobs are looked at often, and never wait for the removal of other folders. */
  async sweepUntil(signal: AbortSignal): Promise<void> {
    await Promise.all([
      this.repeat("The host's jobs could not be checked", JOBS_SWEEP_MS, signal, () => this.sweep(false, signal)),
      this.repeat("The host's folders could not be tidied up", FULL_SWEEP_MS, signal, () => this.sweep(true, signal)),
    ]);
  }

  private repeat(trouble: string, ms: number, signal: AbortSignal, work: () => Promise<void>): Promise<void> {
    let isFailing = false;
    return repeatUntil(signal, ms, async () => {
      try {
        await work();
        isFailing = false;
      } catch (error) {
        if (!isFailing && !signal.aborted) this.parts.log.warn(`${trouble}: ${messageOf(error)}`);
        isFailing = true;
      }
    });
  }

  private async sweep(isFull: boolean, signal: AbortSignal): Promise<void> {
    const { journal, folders, lease } = this.parts;
    const ids = await folders.taskIds(!isFull);
    for (let from = 0; from < ids.length; from += BATCH) {
      const batch = ids.slice(from, from + BATCH);
      const placements = await placementsOf(journal.access, batch);
      for (const id of batch) {
        const found = placements.get(id);
        if (found?.host === lease.host && !hasEnded(found.status)) continue;
        await folders.locked(id, signal, () => this.letGo(id, isFull).catch(unlessGone));
      }
    }
    if (isFull) await lease.forgetOld();
  }

  private async letGo(taskId: string, mayEvict: boolean): Promise<void> {
    const { journal, folders, files, lease, keepMs } = this.parts;
    const { host } = lease;
    if ((await storedPlacementOf(journal.access, taskId))?.host !== host) return folders.remove(taskId);
    if (mayEvict) {
      if (await evict({ journal, files, host }, taskId, new Date(Date.now() - keepMs))) await folders.remove(taskId);
      return;
    }
    // A server on another machine may have ended it. A trial's command runs after its task's end.
    const { status, spec } = await journal.load(taskId);
    if (status === "cancelled" || (hasEnded(status) && !spec.trial)) await folders.stopWork(taskId);
  }
}
