// What this machine has fetched of tasks that it does not hold, as TASK/KIND/ENTRY. No entry ever changes.
import { randomBytes } from "node:crypto";
import { lstat, mkdir, readdir, rename, rm, rmdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { TaskFiles } from "../computer/task-files.js";
import { ignoring } from "../core/errors.js";

const LIMITS = {
  bytes: 2 * 1024 ** 3,
  /** So a deleted task's files do not stay long on any server. */
  idleMs: 10 * 60_000,
  /** Another process of this home may be about to read it. */
  sparedMs: 60_000,
};

/** Marks a file as used. False if it is not there. */
export async function touch(path: string): Promise<boolean> {
  return (await utimes(path, new Date(), new Date()).then(() => true, ignoring("ENOENT"))) ?? false;
}

const namesIn = async (dir: string) => (await readdir(dir).catch(ignoring("ENOENT"))) ?? [];

export class Cache {
  private readonly inUse: string[] = [];

  constructor(
    private readonly dir: string,
    private readonly limits = LIMITS,
  ) {}

  rootOf(taskId: string): string {
    return join(this.dir, taskId);
  }

  /** Nothing of the task is dropped meanwhile. */
  async using<T>(taskId: string, work: () => Promise<T>): Promise<T> {
    this.inUse.push(taskId);
    return work().finally(() => this.inUse.splice(this.inUse.indexOf(taskId), 1));
  }

  /** An empty folder, for as long as `use` runs. */
  withDraft<T>(taskId: string, use: (files: TaskFiles) => Promise<T>): Promise<T> {
    return this.using(taskId, async () => {
      const draft = new TaskFiles(join(this.rootOf(taskId), "drafts"), randomBytes(6).toString("hex"));
      await mkdir(draft.dirs.root, { recursive: true, mode: 0o700 });
      return use(draft).finally(() => draft.remove());
    });
  }

  /** Gives its path. If it is not there, `make` puts it in a folder under this name. */
  async file(taskId: string, name: string, make: (folder: string) => Promise<void>): Promise<string> {
    const folder = join(this.rootOf(taskId), "files");
    const path = join(folder, name);
    if (await touch(path)) return path;
    await this.withDraft(taskId, async ({ dirs }) => {
      await make(dirs.root);
      await touch(join(dirs.root, name));
      await mkdir(folder, { recursive: true });
      await rename(join(dirs.root, name), path);
    });
    return path;
  }

  drop(taskId: string): Promise<void> {
    return new TaskFiles(this.dir, taskId).remove();
  }

  /** Drops what has not been used lately, and then the least recently used until the rest fits. */
  async trim(): Promise<void> {
    const entries = [];
    for (const taskId of await namesIn(this.dir)) {
      for (const kind of await namesIn(this.rootOf(taskId))) {
        const folder = join(this.rootOf(taskId), kind);
        for (const name of await namesIn(folder)) {
          const stats = await lstat(join(folder, name)).catch(ignoring("ENOENT"));
          if (stats) entries.push({ taskId, folder, name, stats });
        }
      }
    }
    let bytes = 0;
    for (const { taskId, folder, name, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      const idleMs = Date.now() - stats.mtimeMs;
      if (stats.isFile()) bytes += stats.size;
      const isTooMuch = stats.isFile() && bytes > this.limits.bytes && idleMs > this.limits.sparedMs;
      if (this.inUse.includes(taskId) || !(isTooMuch || idleMs > this.limits.idleMs)) continue;
      await (stats.isFile() ? rm(join(folder, name), { force: true }) : new TaskFiles(folder, name).remove());
    }
    for (const taskId of await namesIn(this.dir)) if (!this.inUse.includes(taskId)) await this.dropIfEmpty(taskId);
  }

  private async dropIfEmpty(taskId: string): Promise<void> {
    const root = this.rootOf(taskId);
    for (const folder of [...(await namesIn(root)).map((kind) => join(root, kind)), root])
      await rmdir(folder).catch(ignoring("ENOENT", "ENOTEMPTY"));
  }
}
