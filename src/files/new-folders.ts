// A task's folder is made before its row. A lock marks that time, so that what a crash leaves can be told both from
// work in progress and from the folder of a task that only another journal knows.
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { TaskFiles } from "../computer/task-files.js";
import { ignoring, unlessGone } from "../core/errors.js";
import type { Home } from "../settings/home.js";
import type { Journal } from "../store/journal.js";
import { lockWithin, tryLock } from "../store/sqlite.js";

export class NewFolders {
  private readonly marks: string;

  constructor(
    private readonly home: Home,
    private readonly journal: Journal,
  ) {
    this.marks = home.file("locks", `new-tasks-${journal.id}`);
  }

  /** `make` says whether it stored the task. */
  async making(taskId: string, make: (files: TaskFiles) => Promise<boolean>): Promise<boolean> {
    await mkdir(this.marks, { recursive: true });
    const unlock = await lockWithin(join(this.marks, taskId), Number.POSITIVE_INFINITY);
    try {
      const isStored = await make(new TaskFiles(this.home.tasksDir, taskId)).catch(async (error) => {
        // If the journal cannot say what it has, the mark stays for the next sweep.
        await this.settle(taskId).catch(() => {});
        throw error;
      });
      await (isStored ? this.unmark(taskId) : this.settle(taskId));
      return isStored;
    } finally {
      unlock?.();
    }
  }

  async sweep(): Promise<void> {
    for (const name of (await readdir(this.marks).catch(ignoring("ENOENT"))) ?? []) {
      const unlock = !name.endsWith("-journal") && tryLock(join(this.marks, name));
      if (unlock) await this.settle(name).finally(unlock);
    }
  }

  private async settle(taskId: string): Promise<void> {
    if (!(await this.journal.load(taskId).catch(unlessGone))) await new TaskFiles(this.home.tasksDir, taskId).remove();
    await this.unmark(taskId);
  }

  private unmark(taskId: string): Promise<void> {
    return rm(join(this.marks, taskId), { force: true });
  }
}
