import { messageOf } from "../../core/errors.js";
import type { SharedFiles } from "../../files/shared-files.js";
import { HostLease } from "../../store/host-lease.js";
import type { OpenHome } from "../open-home.js";
import type { Folders } from "./folders.js";
import { Host } from "./host.js";
import { Upkeep } from "./upkeep.js";

export interface Membership {
  host: Host;
  /** A lease that is kept runs out by itself. Until then, a new worker on this home attaches to the jobs. */
  end(options: { keepsLease: boolean }): Promise<void>;
}

export async function joinCluster(
  { journal, hostId, settings, log }: OpenHome,
  files: SharedFiles,
  folders: Folders,
  reachTemporal: () => Promise<unknown>,
): Promise<Membership> {
  const lease = new HostLease(journal.access, hostId, settings.cluster.leaseSeconds * 1000);
  await lease.renew();
  const stopping = new AbortController();
  const upkeep = new Upkeep({
    journal,
    lease,
    folders,
    files,
    log,
    keepMs: settings.cluster.keepFoldersHours * 3600_000,
  });
  const renewing = upkeep.renewUntil(stopping.signal, reachTemporal);
  void upkeep.sweepUntil(stopping.signal);
  return {
    host: new Host(journal.patient(), lease, folders, files),
    async end({ keepsLease }) {
      stopping.abort();
      if (keepsLease) return;
      // A renewal that is under way would bring the lease back.
      await renewing;
      try {
        // Their tasks are about to move, and nobody would be left to watch or stop them.
        if (await lease.release()) await Promise.all((await folders.taskIds(true)).map((id) => folders.stopWork(id)));
      } catch (error) {
        log.warn(`The host could not hand its tasks over: ${messageOf(error)}`);
      }
    },
  };
}
