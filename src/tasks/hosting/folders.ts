// A host's folders of tasks. One counts only for the epoch that its marker names.
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Boxes } from "../../computer/boxes.js";
import { boxesDirOf } from "../../computer/computer.js";
import { sha256 } from "../../computer/hash.js";
import { TaskFiles } from "../../computer/task-files.js";
import { ignoring } from "../../core/errors.js";
import type { Home } from "../../settings/home.js";
import { lockWithin } from "../../store/sqlite.js";

const MARKER = "epoch";
const LOCK_TRY_MS = 500;

export class Folders {
  private readonly tasksDir: string;

  constructor(
    private readonly home: Home,
    private readonly boxes: Boxes,
    /** Closes what tools keep open for a task. */
    private readonly releaseTools: (taskId: string) => Promise<unknown>,
  ) {
    this.tasksDir = home.tasksDir;
  }

  async epochOf(taskId: string): Promise<number | undefined> {
    const text = await readFile(this.markerOf(taskId), "utf8").catch(ignoring("ENOENT"));
    return text === undefined ? undefined : Number(text);
  }

  async mark(taskId: string, epoch: number): Promise<void> {
    await this.filesOf(taskId).create();
    await writeFile(this.markerOf(taskId), String(epoch));
  }

  /** With `onlyOpen`, those that have a box, as every task with a running job has. */
  async taskIds(onlyOpen: boolean): Promise<string[]> {
    const names = await readdir(onlyOpen ? boxesDirOf(this.tasksDir) : this.tasksDir).catch(ignoring("ENOENT"));
    return (names ?? []).filter((name) => existsSync(this.markerOf(name)));
  }

  async stopWork(taskId: string): Promise<void> {
    const { jobs, dirs } = this.filesOf(taskId);
    await jobs.stop();
    await this.releaseTools(taskId);
    await this.boxes.close(dirs);
  }

  async remove(taskId: string): Promise<void> {
    await this.stopWork(taskId);
    await this.filesOf(taskId).remove();
  }

  /** Against every process of the home. Tasks share a few hundred lock files, which need no tidying. */
  async locked<T>(taskId: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    await mkdir(this.home.file("locks"), { recursive: true });
    const path = this.home.file("locks", `folder-${sha256(taskId).slice(0, 2)}`);
    for (;;) {
      signal.throwIfAborted();
      const unlock = await lockWithin(path, LOCK_TRY_MS);
      if (unlock) return work().finally(unlock);
    }
  }

  private filesOf(taskId: string): TaskFiles {
    return new TaskFiles(this.tasksDir, taskId);
  }

  private markerOf(taskId: string): string {
    return join(this.tasksDir, taskId, MARKER);
  }
}
