import { randomBytes } from "node:crypto";
import { copyFile, link, mkdir, readdir, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { ignoring, messageOf } from "../../core/errors.js";
import type { Snapshot } from "../../core/snapshot.js";
import type { TaskDirs } from "../computer.js";
import { Turns } from "../turns.js";
import { pacer } from "./pace.js";
import { DRAFTS, emptyListing, PackWriter, packPath, readListing } from "./pack.js";
import { Scan, type ScanOptions } from "./scan.js";
import { type Move, unpack } from "./unpack.js";

const WORKSPACE_LIMITS = { maxFileBytes: 4 * 1024 ** 3, maxEntries: 500_000 };
const NAMED_LEFT_OUT = 5;
/** A draft that nobody has written to for so long was left by a crash. */
const STALE_DRAFT_MS = 10 * 60_000;
const TIME_DIGITS = 9;

const turns = new Turns();

/** The states that one folder has had. Ids sort by time, and a snapshot needs only its own pack and earlier ones. */
export class Snapshots {
  constructor(readonly dir: string) {}

  take(root: string, options: ScanOptions = {}, signal?: AbortSignal): Promise<{ id: string; leftOut: string[] }> {
    return turns.take(this.dir, async () => {
      const pace = pacer(signal);
      await this.removeStaleDrafts();
      const latest = (await this.ids()).at(-1) ?? "";
      // One damaged pack must not spoil all that come after it.
      const base = await readListing(this.dir, latest, pace).catch(emptyListing);
      const pack = new PackWriter(this.dir, idAfter(latest), base, pace);
      try {
        const scan = new Scan(base.tree, pack, pace, options);
        await scan.read(root);
        return { id: await pack.finish(scan.tree), leftOut: scan.leftOut };
      } finally {
        await pack.close();
      }
    });
  }

  async restore(id: string, root: string, move?: Move): Promise<void> {
    const pace = pacer();
    await unpack(this.dir, (await readListing(this.dir, id, pace)).tree, root, pace, move);
  }

  async has(id: string): Promise<boolean> {
    return id === "" || (await this.ids()).includes(id);
  }

  /** By hard links: the room is taken once, and is free again when the last of those who share it is removed. */
  async shareWith(other: Snapshots, upTo: string): Promise<void> {
    for (const id of (await this.ids()).filter((each) => each <= upTo)) {
      const [from, to] = [packPath(this.dir, id), packPath(other.dir, id)];
      await mkdir(other.dir, { recursive: true });
      await link(from, to).catch(() => copyFile(from, to));
    }
  }

  /** All at once, so that no snapshot is left that lacks an earlier one. */
  async remove(): Promise<void> {
    const removeOld = () => rm(`${this.dir}.old`, { recursive: true, force: true });
    await removeOld();
    await rename(this.dir, `${this.dir}.old`).then(removeOld, ignoring("ENOENT"));
  }

  private async ids(): Promise<string[]> {
    const names = (await readdir(this.dir).catch(ignoring("ENOENT"))) ?? [];
    return names.flatMap((name) => /^(\w+)\.pack$/.exec(name)?.[1] ?? []).sort();
  }

  private async removeStaleDrafts(): Promise<void> {
    for (const name of (await readdir(join(this.dir, DRAFTS)).catch(ignoring("ENOENT"))) ?? []) {
      const path = join(this.dir, DRAFTS, name);
      const stats = await stat(path).catch(ignoring("ENOENT"));
      if (stats && stats.mtimeMs < Date.now() - STALE_DRAFT_MS) await rm(path, { force: true });
    }
  }
}

function idAfter(latest: string): string {
  const time = Math.max(Date.now(), Number.parseInt(latest.slice(0, TIME_DIGITS) || "0", 36) + 1);
  return time.toString(36).padStart(TIME_DIGITS, "0") + randomBytes(2).toString("hex");
}

export const snapshotsOf = ({ root }: Pick<TaskDirs, "root">) => new Snapshots(join(root, "snapshots"));

/** Never fails: a task goes on without its snapshot. */
export async function snapshotWorkspace(dirs: TaskDirs, isOn: boolean, signal?: AbortSignal): Promise<Snapshot> {
  if (!isOn) return { isOff: true };
  try {
    const { id, leftOut } = await snapshotsOf(dirs).take(dirs.workspace, WORKSPACE_LIMITS, signal);
    return { id, leftOut: describeLeftOut(leftOut) };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

export function describeLeftOut(leftOut: string[]): string | undefined {
  const more = leftOut.length > NAMED_LEFT_OUT ? `, and ${leftOut.length - NAMED_LEFT_OUT} more` : "";
  return leftOut.length > 0 ? leftOut.slice(0, NAMED_LEFT_OUT).join(", ") + more : undefined;
}

/** Copies a folder with the care that a snapshot takes. Gives what it had to leave out. */
export async function copyFolder(from: string, to: string, move: Move, skips?: RegExp): Promise<string[]> {
  const between = new Snapshots(`${to}.copying`);
  try {
    const { id, leftOut } = await between.take(from, { skips });
    await between.restore(id, to, move);
    return leftOut;
  } finally {
    await between.remove();
  }
}
