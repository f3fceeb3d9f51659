import { once } from "node:events";
import type { Progress } from "./computer.js";

type News = Pick<Progress, "notice" | "onOutput">;

/** Slow set-up that many tasks may need at once. It runs once, all see its progress, and each may leave early. */
export class SharedWork<T> {
  private readonly watchers = new Set<Progress>();
  private running?: Promise<T>;
  private headline?: string;

  constructor(private readonly work: (news: News) => Promise<T>) {}

  async join(progress: Progress): Promise<T> {
    progress.signal.throwIfAborted();
    this.watchers.add(progress);
    if (this.headline) await progress.notice(this.headline);
    this.running ??= this.work({
      notice: (text) => {
        this.headline = text;
        return Promise.allSettled([...this.watchers].map((each) => each.notice(text)));
      },
      onOutput: (text) => {
        for (const each of this.watchers) each.onOutput(text);
      },
    }).finally(() => {
      this.running = undefined;
      this.headline = undefined;
    });
    const left = new AbortController();
    try {
      const aborted = once(progress.signal, "abort", left).then(() => Promise.reject(progress.signal.reason));
      return await Promise.race([this.running, aborted]);
    } finally {
      left.abort();
      this.watchers.delete(progress);
    }
  }
}
