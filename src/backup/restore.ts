// Tasks go on from the journal alone, in new workflows. Temporal's database is restored for schedules and webhooks.
import { existsSync } from "node:fs";
import { mkdir, readdir, realpath, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { snapshotsOf } from "../computer/snapshots/snapshots.js";
import { TaskFiles } from "../computer/task-files.js";
import { callKey } from "../core/entries.js";
import { codeOf, ignoring, Refusal } from "../core/errors.js";
import { taskQueueOf } from "../core/protocol.js";
import { hasEnded, TASK_STATUSES } from "../core/task.js";
import { workflowIdsOf } from "../core/task-record.js";
import { KNOWLEDGE_FILE } from "../knowledge/knowledge.js";
import { Home } from "../settings/home.js";
import { createLog } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import { isDiskFull } from "../store/disk.js";
import { Journal } from "../store/journal.js";
import { homePart, JOURNAL, type Manifest, readArchive, TEMPORAL, taskPart } from "./archive.js";
import { queueAgain } from "./queue-again.js";

const WORK = ".restoring";
const HARMLESS = [WORK, "lost+found", ".DS_Store"];

export interface RestoreReport {
  createdAt: string;
  tasks: number;
  /** Those that are to go on. */
  open: number;
}

/** The home is put together in a folder inside it, and moved into place only when it is whole. */
export async function restore(settings: Settings, file: string, say: (line: string) => void): Promise<RestoreReport> {
  if (settings.databaseUrl) {
    throw new Refusal(
      "invalid",
      "A backup is of a single machine. Restore it without TENAX_DATABASE_URL, and then run `tenax move` with it. A cluster's own database is restored with pg_restore.",
    );
  }
  if (!(await stat(file).catch(() => undefined))?.isFile()) throw new Refusal("invalid", `There is no file ${file}.`);
  const target = await emptyHome(settings.home);
  const work = join(target, WORK);
  const [parts, draft] = [join(work, "parts"), new Home(join(work, "home"))];
  await rm(work, { recursive: true, force: true });
  try {
    await mkdir(parts, { recursive: true, mode: 0o700 });
    const manifest = await readArchive(file, parts);
    const move = { from: manifest.from, to: target };
    await homePart(parts).restore(manifest.home, draft.path, move);
    draft.create();
    await rename(join(parts, JOURNAL), draft.file(JOURNAL));
    for (const name of [TEMPORAL, KNOWLEDGE_FILE])
      await rename(join(parts, name), draft.file(name)).catch(ignoring("ENOENT"));

    const journal = await Journal.open(draft.file(JOURNAL), (text) => text);
    const workflows = await restoreTasks(journal, manifest, parts, draft, target).finally(() => journal.close());
    if (settings.temporal.address || existsSync(draft.file(TEMPORAL))) {
      const { endWorkflows } = await import("../temporal/end-workflows.js");
      const temporal = { ...settings.temporal, port: 0, uiPort: 0 };
      const log = createLog(settings.logLevel, (text) => text, undefined);
      await endWorkflows({ ...settings, home: draft, temporal }, taskQueueOf(journal.id), workflows.flat(), log, say);
      draft.removeNote("temporal");
    }
    // Without its journal, nobody takes a folder for a home.
    const names = (await readdir(draft.path)).sort((a, b) => Number(a === JOURNAL) - Number(b === JOURNAL));
    for (const name of names) await rename(draft.file(name), join(target, name));
    return { createdAt: manifest.createdAt, tasks: manifest.tasks.length, open: workflows.length };
  } catch (error) {
    throw isDiskFull(error)
      ? new Refusal("no_room", `Nothing was restored: the disk of ${target} is too full.`)
      : error;
  } finally {
    await new TaskFiles(target, WORK).remove();
  }
}

async function emptyHome({ path }: Home): Promise<string> {
  await mkdir(path, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new Refusal("invalid", `Cannot make the home ${path} (${codeOf(error)}). Set TENAX_HOME to another folder.`);
  });
  const found = (await readdir(path)).find((name) => !HARMLESS.includes(name));
  if (found !== undefined)
    throw new Refusal(
      "conflict",
      `The home ${path} is not empty: it has ${found}. Set TENAX_HOME to an empty or a new folder.`,
    );
  return realpath(path);
}

/** Gives the ids of the workflows of each task that is to go on. */
async function restoreTasks(
  journal: Journal,
  { tasks, from }: Manifest,
  parts: string,
  draft: Home,
  target: string,
): Promise<string[][]> {
  const withFiles = new Set(tasks.map(({ id }) => id));
  for (const id of await journal.idsWithStatus(TASK_STATUSES)) if (!withFiles.has(id)) await journal.remove(id);
  const workflows: string[][] = [];
  for (const { id, files, ranAhead } of tasks) {
    const machine = new TaskFiles(draft.tasksDir, id);
    const { dirs } = machine;
    await taskPart(parts, id).restore(files, dirs.root, { from, to: target });
    await taskPart(parts, id).remove();
    const task = await journal.load(id);
    const snapshot = ranAhead && (await journal.historyOf(id).snapshotAt(task.lastEvent + 1));
    const canRewind = snapshot && "id" in snapshot && !snapshot.leftOut && (await snapshotsOf(dirs).has(snapshot.id));
    if (canRewind) {
      await rename(dirs.workspace, join(parts, `ahead-${id}`));
      await snapshotsOf(dirs).restore(snapshot.id, dirs.workspace, { from, to: target });
    }
    await machine.create();
    if (hasEnded(task.status)) continue;
    workflows.push(workflowIdsOf(task));
    // A check that had begun is then found to be lost, and is not started again.
    for (const call of await journal.historyOf(id).effectsWithoutResult())
      await machine.jobs.job(callKey({ taskId: id, ...call })).forbid();
    const warning = ranAhead && !canRewind ? " Its files may show work that came after its last event." : "";
    await journal.change(id, (change) =>
      queueAgain(change, { what: "restored from a backup" }, `Restored from a backup.${warning}`),
    );
  }
  await journal.compact();
  return workflows;
}
