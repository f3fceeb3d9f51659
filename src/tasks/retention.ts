import { repeatUntil } from "../computer/repeat.js";
import { messageOf } from "../core/errors.js";
import { hasEnded } from "../core/task.js";
import { AlertStore } from "../store/alerts.js";
import type { Services } from "./services.js";

const DAY_MS = 24 * 3600_000;
/** An alert that still fires is repeated within this time, and must not be taken for new. */
const LEAST_ALERT_DAYS = 2;
const LONGEST_PAUSE_MS = 3600_000;
const SHORTEST_PAUSE_MS = 500;

/** Removes ended tasks, or only their snapshots, once they are as old as the settings say. */
export async function sweepRetention({ home, tasks }: Services, signal: AbortSignal): Promise<void> {
  const { journal, settings, log } = home;
  const { tasksDays = Number.POSITIVE_INFINITY, snapshotsDays = Number.POSITIVE_INFINITY } = settings.retention;
  const complain = (error: unknown) =>
    void (signal.aborted || log.warn(`Retention will be tried again: ${messageOf(error)}`));

  const expire = async (days: number, remove: (id: string) => Promise<void>) => {
    const before = Date.now() - days * DAY_MS;
    const removeIfStillDue = async (id: string) => {
      const { status, state } = await journal.load(id);
      if (hasEnded(status) && Date.parse(state.endedAt ?? "") < before) await remove(id);
    };
    for (const id of before > 0 ? await journal.idsEndedBefore(new Date(before)) : [])
      if (!signal.aborted) await removeIfStillDue(id).catch(complain);
  };

  const pause = Math.min(
    Math.max((Math.min(tasksDays, snapshotsDays) * DAY_MS) / 10, SHORTEST_PAUSE_MS),
    LONGEST_PAUSE_MS,
  );
  await repeatUntil(signal, pause, async () => {
    await expire(tasksDays, (id) => tasks.remove(id)).catch(complain);
    await expire(snapshotsDays, (id) => home.files.removeSnapshots(id)).catch(complain);
    const unheardSince = Date.now() - Math.max(tasksDays, LEAST_ALERT_DAYS) * DAY_MS;
    if (unheardSince > 0) await new AlertStore(journal.access).forget(new Date(unheardSince)).catch(complain);
  });
}
