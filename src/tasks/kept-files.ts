// Copies the workspace that a schedule keeps from one run to the next.
import type { Stats } from "node:fs";
import { lstat, mkdir, open, readdir, readlink, statfs, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Workspace } from "../computer/workspace.js";
import { ignoring, Refusal } from "../core/errors.js";
import { formatBytes } from "../core/text.js";

const AT_ONCE = 8;

/** Into a folder in which nothing runs. Links stay links. Pipes, sockets and what cannot be read are left out. */
export async function copyFiles(workspace: Workspace, target: string): Promise<void> {
  const entries = await entriesOf(workspace);
  // A copy that cannot fit would fill the disk for every task, each time that it is tried.
  const bytes = entries.reduce((sum, { stats }) => sum + (stats.isFile() ? stats.size : 0), 0);
  const { bavail, blocks, bsize } = await statfs(dirname(target));
  if (blocks > 0 && bytes > bavail * bsize)
    throw new Refusal("no_room", `The disk has no room for a copy of the kept workspace, of ${formatBytes(bytes)}.`);

  await mkdir(target, { recursive: true });
  for (const { path, stats } of entries) if (stats.isDirectory()) await mkdir(join(target, path));
  const files = entries.filter(({ stats }) => stats.isFile());
  for (let at = 0; at < files.length; at += AT_ONCE) {
    const copies = files.slice(at, at + AT_ONCE).map(({ path }) => copyFile(workspace, path, join(target, path)));
    // All must have stopped before a failed copy is removed.
    await Promise.allSettled(copies);
    await Promise.all(copies);
  }
  for (const { path, stats } of entries) {
    const link = stats.isSymbolicLink() && (await readlink(join(workspace.root, path)).catch(unlessUnreadable));
    if (link) await symlink(link, join(target, path));
  }
}

/** Hidden ones too, and each folder before what it holds. */
async function entriesOf(workspace: Workspace): Promise<{ path: string; stats: Stats }[]> {
  const entries = [];
  const folders = [""];
  for (const folder of folders) {
    // A run that is reopened at this moment could put a link in a folder's place.
    if ((await workspace.resolve(folder).catch(unlessRefused)) !== folder) continue;
    const listing = readdir(join(workspace.root, folder));
    // Without its root there is no workspace, which must not pass for an empty one.
    for (const name of (await (folder ? listing.catch(unlessUnreadable) : listing)) ?? []) {
      const path = join(folder, name);
      const stats = await lstat(join(workspace.root, path)).catch(unlessUnreadable);
      if (stats) entries.push({ path, stats });
      if (stats?.isDirectory()) folders.push(path);
    }
  }
  return entries;
}

async function copyFile(workspace: Workspace, path: string, target: string): Promise<void> {
  const { file, size = 0 } = (await workspace.open(path).catch(unlessRefused)) ?? {};
  if (!file) return;
  try {
    const { mode, atime, mtime } = await file.stat();
    const copy = await open(target, "wx", (mode & 0o777) | 0o400);
    try {
      const highWaterMark = Math.min(size + 1, 1024 ** 2);
      await writeFile(copy, file.createReadStream({ autoClose: false, highWaterMark }));
      await copy.utimes(atime, mtime);
    } finally {
      await copy.close();
    }
  } finally {
    await file.close();
  }
}

const unlessUnreadable = ignoring("EACCES", "ENOENT", "ENOTDIR", "EINVAL", "ENAMETOOLONG");

function unlessRefused(error: unknown): undefined {
  if (error instanceof Refusal) return undefined;
  throw error;
}
