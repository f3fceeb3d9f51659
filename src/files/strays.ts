// Objects can outlast their task: a crash can come before the task is stored, or after its rows are gone, and a host
// that was overtaken can upload late. So a mark comes first, and a sweep looks again later.
import { unlessGone } from "../core/errors.js";
import type { Journal } from "../store/journal.js";
import { type Objects, prefixOfTask } from "../store/objects.js";

/** Longer than it takes to make any task. */
const GRACE_MS = 6 * 3600_000;

export class Strays {
  private readonly prefix: string;

  constructor(
    private readonly objects: Objects,
    private readonly journal: Journal,
  ) {
    // Another cluster may share the bucket, and its tasks are not in this journal.
    this.prefix = `doubtful/${journal.id}/`;
  }

  async mark(taskId: string): Promise<string> {
    const key = `${this.prefix}${Date.now()}/${taskId}`;
    await this.objects.put(key, new Uint8Array());
    return key;
  }

  /** `make` says whether it stored the task. */
  async guarding(taskId: string, make: () => Promise<boolean>): Promise<boolean> {
    const key = await this.mark(taskId);
    const isStored = await make();
    // The answer does not wait for this. If it fails, the sweep finds the task.
    if (isStored) this.objects.removeAll(key).catch(() => {});
    return isStored;
  }

  async sweep(): Promise<void> {
    for (const key of await this.objects.list(this.prefix)) {
      const [at, taskId] = key.slice(this.prefix.length).split("/");
      if (!taskId || Number(at) > Date.now() - GRACE_MS) continue;
      if (!(await this.journal.load(taskId).catch(unlessGone))) await this.objects.removeAll(prefixOfTask(taskId));
      await this.objects.removeAll(key);
    }
  }
}
