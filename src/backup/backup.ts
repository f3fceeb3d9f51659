// Reads a home as any other process of it might, so no server need run, and none is held up.

import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { SHELL_STATE } from "../computer/computer.js";
import { isWithin } from "../computer/environment.js";
import { syncToDisk } from "../computer/snapshots/pack.js";
import { describeLeftOut } from "../computer/snapshots/snapshots.js";
import { ROOT_THREAD } from "../core/entries.js";
import { codeOf, ignoring, Refusal } from "../core/errors.js";
import { TASK_STATUSES } from "../core/task.js";
import { KNOWLEDGE_FILE } from "../knowledge/knowledge.js";
import type { Settings } from "../settings/settings.js";
import { copyDatabase } from "../store/copy-database.js";
import { isDiskFull } from "../store/disk.js";
import { Journal } from "../store/journal.js";
import { MOVED_FILE } from "../tasks/open-home.js";
import { withSchedulesAtRest } from "../tasks/schedule-folders.js";
import { FORMAT, homePart, JOURNAL, type Manifest, TEMPORAL, taskPart, writeArchive } from "./archive.js";

/** What is copied in another way, and what belongs to the processes that run now. */
const NOT_OF_HOME =
  /^(tasks|boxes|locks|reserve|service\.env|lost\+found|(server|temporal)\.json|(journal|temporal|knowledge)\.db.*|[^/]*\.(log|lock)(-journal)?|browser-profiles\/[^/]+\/Singleton\w+)$/;
/** Without jobs' claims and process ids, a restored home can neither attach to the original's processes nor kill them. */
const NOT_OF_TASK = new RegExp(`^(jobs|edits|snapshots/drafts|snapshots\\.old|scratch/${SHELL_STATE})$`);

export interface BackupReport {
  file: string;
  bytes: number;
  tasks: number;
  leftOut?: string;
}

export async function backUp(settings: Settings, given: string): Promise<BackupReport> {
  const { home } = settings;
  if (settings.databaseUrl || existsSync(home.file(MOVED_FILE))) {
    throw new Refusal(
      "invalid",
      "A cluster's tasks are not in its homes. Back up its database with pg_dump, and then its bucket if it has one. See docs/operations.md.",
    );
  }
  if (!existsSync(home.file(JOURNAL)))
    throw new Refusal("invalid", `${home.path} has no journal to back up. Set TENAX_HOME to the home that you mean.`);
  const from = await realpath(home.path);
  const unwritable = (error: unknown): never => {
    throw new Refusal(
      "invalid",
      `Cannot write ${given} (${codeOf(error)}). Name a file in a folder that you can write to.`,
    );
  };
  const file = join(await realpath(dirname(resolve(given))).catch(unwritable), basename(resolve(given)));
  if (isWithin(from, file)) throw new Refusal("invalid", `${given} is inside the home. Put the backup somewhere else.`);
  if ((await stat(file).catch(ignoring("ENOENT")))?.isFile() === false)
    throw new Refusal("invalid", `${given} is not an ordinary file. Name one, such as tenax.tar.gz.`);

  const work = await mkdtemp(join(dirname(file), ".tenax-backup-")).catch(unwritable);
  try {
    const [parts, draft] = [join(work, "parts"), join(work, "archive")];
    await mkdir(parts);
    // In this order, whatever a workflow or a schedule refers to is in what is copied after it.
    if (!settings.temporal.address && existsSync(home.file(TEMPORAL)))
      await copyDatabase(home.file(TEMPORAL), join(parts, TEMPORAL));
    const own = await withSchedulesAtRest(home, () => homePart(parts).take(from, { skips: NOT_OF_HOME }));
    const createdAt = new Date().toISOString();
    await copyDatabase(home.file(JOURNAL), join(parts, JOURNAL));
    if (existsSync(home.file(KNOWLEDGE_FILE)))
      await copyDatabase(home.file(KNOWLEDGE_FILE), join(parts, KNOWLEDGE_FILE));
    const { tasks, leftOut } = await copyTasks(from, parts);
    await writeArchive(parts, { format: FORMAT, createdAt, from, home: own.id, tasks }, draft);
    await syncToDisk(draft);
    await rename(draft, file);
    await syncToDisk(dirname(file));
    const bytes = (await stat(file)).size;
    return { file, bytes, tasks: tasks.length, leftOut: describeLeftOut([...own.leftOut, ...leftOut]) };
  } catch (error) {
    throw isDiskFull(error) ? new Refusal("no_room", `No backup was made: the disk of ${file} is too full.`) : error;
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

async function copyTasks(home: string, parts: string): Promise<{ tasks: Manifest["tasks"]; leftOut: string[] }> {
  const open = (dir: string) => Journal.open(join(dir, JOURNAL), (text) => text);
  const [live, copy] = [await open(home), await open(parts)];
  const tasks: Manifest["tasks"] = [];
  const leftOut: string[] = [];
  try {
    for (const id of await copy.idsWithStatus(TASK_STATUSES)) {
      const root = join(home, "tasks", id);
      const files = await taskPart(parts, id)
        .take(root, { skips: NOT_OF_TASK })
        .catch((error) => {
          if (existsSync(root)) throw error;
        });
      const begun = (journal: Journal) => journal.historyOf(id).effectsBegun();
      // It may have been removed meanwhile.
      if (!files || !existsSync(root)) continue;
      const ranAhead = (await begun(live)) > (await begun(copy));
      // It was still queued when the journal was copied, so only the live one knows its files as they were then.
      const first = ranAhead && (await copy.historyOf(id).isUntouched()) && (await live.historyOf(id).snapshotAt(1));
      if (first) await copy.change(id, (change) => change.addSnapshot(first, ROOT_THREAD, true));
      tasks.push({ id, files: files.id, ranAhead });
      leftOut.push(...files.leftOut.map((each) => `tasks/${id}/${each}`));
    }
  } finally {
    await Promise.all([live.close(), copy.close()]);
  }
  return { tasks, leftOut };
}
