// Reads a folder that untrusted code may be changing. As in ../workspace.ts, no link is ever followed.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
} from "node:fs";
import { readdir } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";
import type { Pace } from "./pace.js";
import { bytesOf, CHUNK_BYTES, type FileNode, latin1Of, type PackWriter, type Tree } from "./pack.js";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const CAN_PIN = existsSync("/proc/self/fd");
/** A longer path could not be made again under another folder. */
const MAX_PATH_BYTES = process.platform === "darwin" ? 800 : 3500;
/** A folder's own size grows with its names. Few are listed sooner than the thread pool would answer. */
const SMALL_FOLDER_BYTES = 16 * 1024;
const ZEROS = Buffer.alloc(CHUNK_BYTES);
/** It was removed, or swapped for another kind of thing, since its folder was listed. */
const GONE = ["ENOENT", "ENOTDIR", "ELOOP", "EINVAL", "ENXIO"];

export interface ScanOptions {
  /** A larger file is left out. */
  maxFileBytes?: number;
  /** With more, the scan fails. */
  maxEntries?: number;
  skips?: RegExp;
}

const stampOf = ({ ino, size, ctimeMs, mtimeMs }: Stats) => `${ino}/${size}/${ctimeMs}/${mtimeMs}`;

/** Within one tick of the file system's clock, a second write would leave the file's times as they are. */
function msUntilSettled({ ctimeMs }: Stats): number {
  const tick = ctimeMs % 1000 === 0 ? 2000 : 25;
  return Math.min(ctimeMs + tick - Date.now(), tick);
}

export class Scan {
  readonly tree: Tree = new Map();
  /** Each as a path and a reason. */
  readonly leftOut: string[] = [];
  private buffer?: Buffer;

  constructor(
    private readonly earlier: Tree,
    private readonly pack: PackWriter,
    private readonly pace: Pace,
    private readonly options: ScanOptions,
  ) {}

  read(root: string): Promise<void> {
    return this.folder(latin1Of(root), "");
  }

  private async folder(place: string, prefix: string): Promise<void> {
    const fd = openSync(bytesOf(place), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    try {
      const pinned = CAN_PIN ? `/proc/self/fd/${fd}` : place;
      const list = fstatSync(fd).size > SMALL_FOLDER_BYTES ? readdir : readdirSync;
      for (const name of await list(bytesOf(pinned), "latin1")) {
        const path = prefix + name;
        if (this.options.skips?.test(path)) continue;
        try {
          await this.entry(`${pinned}/${name}`, path);
        } catch (error) {
          const isOfEntry = !(error instanceof PackFailure);
          if (isOfEntry && /^(EACCES|EPERM)$/.test(codeOf(error) ?? "")) this.leaveOut(path, "unreadable");
          else if (!isOfEntry || !GONE.includes(codeOf(error) ?? "")) throw error;
        }
        await this.pace();
      }
    } finally {
      closeSync(fd);
    }
  }

  private entry(place: string, path: string): Promise<void> | void {
    const { maxEntries = Number.POSITIVE_INFINITY } = this.options;
    if (this.tree.size >= maxEntries) throw new Error(`there are more than ${maxEntries} files and folders`);
    if (path.length > MAX_PATH_BYTES) return this.leaveOut(path, "too long a path");
    const stats = lstatSync(bytesOf(place));
    if (stats.isDirectory()) {
      this.tree.set(path, { kind: "folder", mode: stats.mode & 0o777 });
      return this.folder(place, `${path}/`);
    }
    if (stats.isSymbolicLink()) this.tree.set(path, { kind: "link", target: readlinkSync(bytesOf(place), "latin1") });
    // A FIFO or a socket holds nothing, and means nothing without its process.
    if (!stats.isFile()) return;
    const old = this.earlier.get(path);
    if (old?.kind !== "file" || old.stamp !== stampOf(stats)) return this.file(place, path);
    this.tree.set(path, old);
  }

  private async file(place: string, path: string): Promise<void> {
    const { maxFileBytes = Number.POSITIVE_INFINITY } = this.options;
    const fd = openSync(bytesOf(place), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = fstatSync(fd);
      if (!stats.isFile()) return;
      if (stats.size > maxFileBytes) return this.leaveOut(path, `over ${formatBytes(maxFileBytes)}`);
      // To wait costs less than to read a large file again next time.
      if (stats.size > 8 * CHUNK_BYTES && msUntilSettled(stats) > 0) await sleep(msUntilSettled(stats) + 2);
      const stamp = msUntilSettled(stats) > 0 ? undefined : stampOf(stats);
      const node: FileNode = { kind: "file", mode: stats.mode & 0o777, mtime: stats.mtimeMs, stamp, chunks: [] };
      this.buffer ??= Buffer.allocUnsafe(CHUNK_BYTES);
      for (let at = 0; at < stats.size; await this.pace()) {
        const length = readSync(fd, this.buffer, 0, Math.min(CHUNK_BYTES, stats.size - at), at);
        if (length === 0) break;
        const bytes = this.buffer.subarray(0, length);
        node.chunks.push(bytes.equals(ZEROS.subarray(0, length)) ? length : await this.pack.add(bytes).catch(ofPack));
        at += length;
      }
      this.tree.set(path, node);
    } finally {
      closeSync(fd);
    }
  }

  private leaveOut(path: string, why: string): void {
    this.leftOut.push(`${bytesOf(path.slice(0, 200))} (${why})`);
  }
}

/** A fault in writing the snapshot, which must not pass for a fault of the file that was being read. */
class PackFailure extends Error {}

function ofPack(error: Error): never {
  throw Object.assign(new PackFailure(error.message), { code: codeOf(error) });
}
