// A worker of a cluster as its home's host: it takes tasks, restores their folders, and knows when it has lost one.
import { setTimeout as sleep } from "node:timers/promises";
import { isOutage, messageOf, Refusal, Unavailable } from "../../core/errors.js";
import { type Claim, Displaced, hostQueueOf, type Placement, type Seat, UNPLACED_EPOCH } from "../../core/placement.js";
import { taskQueueOf } from "../../core/protocol.js";
import { hasEnded } from "../../core/task.js";
import type { SharedFiles } from "../../files/shared-files.js";
import type { Access } from "../../store/access.js";
import { isDiskFull } from "../../store/disk.js";
import type { HostLease } from "../../store/host-lease.js";
import { markRestored, placeOn, type StoredPlacement, storedPlacementOf } from "../../store/hosts.js";
import type { Journal } from "../../store/journal.js";
import type { TaskChange } from "../../store/task-change.js";
import { tellOfMove } from "../take-over.js";
import type { Folders } from "./folders.js";

const RETRY_MS = 500;
const FRESH_MS = 1000;

export class Host {
  readonly queue: string;
  private isLeaving = false;

  constructor(
    private readonly journal: Journal,
    private readonly lease: HostLease,
    private readonly folders: Folders,
    private readonly files: SharedFiles,
  ) {
    this.queue = this.queueOf(lease.host);
  }

  /** From now on it takes no task. */
  leave(): void {
    this.isLeaving = true;
  }

  async place(taskId: string, signal: AbortSignal): Promise<Seat> {
    const { journal, lease } = this;
    for (; ; await sleep(RETRY_MS, undefined, { signal })) {
      if (this.isLeaving) throw new Unavailable("The worker is stopping.");
      let found = await this.holderOf(journal.access, taskId);
      if (found === "nobody") {
        ({ result: found } = await journal.change(taskId, async ({ access }) => {
          const still = await this.holderOf(access, taskId);
          return still === "nobody" ? placeOn(access, taskId, lease.host) : still;
        }));
      }
      if (found !== "in doubt") return { taskId, epoch: found.epoch, queue: this.queueOf(found.host) };
    }
  }

  /** Throws `Displaced` unless the task is this host's, at that epoch. In a change, it holds until the commit. */
  async require({ taskId, epoch }: Claim, access = this.journal.access): Promise<StoredPlacement> {
    const found = await storedPlacementOf(access, taskId);
    if (found?.epoch !== epoch || found.host !== this.lease.host) throw new Displaced();
    return found;
  }

  /** `require`, for the moment before something begins that no transaction can take back. */
  async confirm(claim: Claim): Promise<void> {
    let askedAt: number;
    // An answer from before a freeze says nothing.
    do {
      askedAt = Date.now();
      await this.require(claim);
    } while (Date.now() - askedAt > FRESH_MS);
  }

  /** `require`, and makes the task's folder ready. */
  async enter(claim: Claim, signal: AbortSignal): Promise<void> {
    const { taskId } = claim;
    if ((await this.stateOf(claim)) !== "ready") {
      await this.folders.locked(taskId, signal, async () => {
        const state = await this.stateOf(claim);
        if (state === "unrestored") await this.restore(claim, signal);
        if (state !== "lost") return;
        // The claims of its jobs went with the folder, so only a new epoch keeps them from starting again.
        await this.change(claim, ({ access }) => placeOn(access, taskId, this.lease.host));
        throw new Displaced();
      });
    }
    await this.files.catchUp(taskId, signal);
  }

  private async stateOf(claim: Claim): Promise<"unrestored" | "ready" | "lost"> {
    if (!(await this.require(claim)).isRestored) return "unrestored";
    return (await this.folders.epochOf(claim.taskId)) === claim.epoch ? "ready" : "lost";
  }

  private async restore(claim: Claim, signal: AbortSignal): Promise<void> {
    const { folders, files, lease } = this;
    const { taskId, epoch } = claim;
    try {
      await folders.stopWork(taskId);
      await files.restore(taskId, signal);
      await folders.mark(taskId, epoch);
    } catch (error) {
      if (signal.aborted || isDiskFull(error) || isOutage(error)) throw error;
      const reason = `The workspace could not be restored on the host ${lease.host}: ${messageOf(error)}`;
      await this.change(claim, async (change) => {
        if (!hasEnded(change.task.status)) await change.end("blocked", `${reason} Resume the task to try again.`);
      });
      throw new Refusal("conflict", reason);
    }
    await this.change(claim, async (change) => {
      await markRestored(change.access, taskId);
      if (epoch > UNPLACED_EPOCH + 1) await tellOfMove(change, lease.host);
    });
  }

  private change(claim: Claim, make: (change: TaskChange) => Promise<unknown>): Promise<unknown> {
    return this.journal.guarded(({ access }) => this.require(claim, access)).change(claim.taskId, make);
  }

  private async holderOf(access: Access, taskId: string): Promise<Placement | "nobody" | "in doubt"> {
    const found = await storedPlacementOf(access, taskId);
    if (!found) return "nobody";
    const standing = found.host === this.lease.host ? "alive" : await this.lease.standingOf(found.host, access);
    return ({ alive: found, silent: "in doubt", dead: "nobody" } as const)[standing];
  }

  private queueOf(host: string): string {
    return hostQueueOf(taskQueueOf(this.journal.id), host);
  }
}
