import type { Readable } from "node:stream";

/** Files that every machine of a cluster can reach. A key is a path with slashes. */
export interface Objects {
  /** All or nothing: no reader sees a part. */
  put(key: string, bytes: Readable | Uint8Array): Promise<void>;
  /** Undefined if there is none. */
  get(key: string): Promise<Readable | undefined>;
  /** The keys that start so, in order. */
  list(prefix: string): Promise<string[]>;
  removeAll(prefix: string): Promise<void>;
}
