import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isOutage, messageOf } from "../core/errors.js";

/**
 * Files that every machine of a cluster can reach. A key is a path with slashes. While the store cannot be used, each
 * method, and a stream that `get` gave, fails with `Unavailable`.
 */
export interface Objects {
  /** All or nothing: no reader sees a part. */
  put(key: string, bytes: Readable | Uint8Array): Promise<void>;
  /** Undefined if there is none. */
  get(key: string): Promise<Readable | undefined>;
  /** The keys that start so, in order. */
  list(prefix: string): Promise<string[]>;
  removeAll(prefix: string): Promise<void>;
}

/** All that a task has in the objects is under this. */
export const prefixOfTask = (taskId: string) => `tasks/${taskId}/`;

const LONGEST_PAUSE_MS = 4000;

/** Tries again for as long as the store is unavailable, or until `signal` aborts. */
export async function patiently<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  onFirstWait?: (reason: string) => unknown,
): Promise<T> {
  for (let waits = 0; ; waits++) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error)) throw error;
      if (waits === 0) await onFirstWait?.(messageOf(error));
      await sleep(Math.min(250 * 2 ** waits, LONGEST_PAUSE_MS), undefined, { signal });
    }
  }
}
