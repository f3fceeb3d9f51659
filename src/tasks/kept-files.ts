// The copy of a workspace that a schedule keeps from one run to the next.
import { constants } from "node:fs";
import { cp, mkdir, open, readdir, readlink, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Workspace } from "../computer/workspace.js";
import { ignoring, Refusal } from "../core/errors.js";

/** Links stay links. Pipes, sockets and what cannot be read are left out. */
export async function keepFiles(workspace: Workspace, target: string): Promise<void> {
  const folders = [""];
  for (const folder of folders) {
    // A run that is reopened at this moment could put a link in a folder's place.
    if ((await workspace.resolve(folder).catch(unlessRefused)) !== folder) continue;
    await mkdir(join(target, folder));
    const listing = readdir(join(workspace.root, folder), { withFileTypes: true });
    // Without its root there is no workspace, which must not pass for an empty one.
    for (const entry of (await (folder ? listing.catch(unlessUnreadable) : listing)) ?? []) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      if (entry.isFile()) await keepFile(workspace, path, join(target, path));
      const link = entry.isSymbolicLink() && (await readlink(join(workspace.root, path)).catch(unlessUnreadable));
      if (link) await symlink(link, join(target, path));
    }
  }
}

/** Into a workspace in which nothing has run yet. */
export function restoreFiles(kept: string, { root }: Workspace): Promise<void> {
  const mode = constants.COPYFILE_FICLONE;
  return cp(kept, root, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, mode });
}

async function keepFile(workspace: Workspace, path: string, target: string): Promise<void> {
  const { file } = (await workspace.open(path).catch(unlessRefused)) ?? {};
  if (!file) return;
  try {
    const { mode, atime, mtime } = await file.stat();
    const copy = await open(target, "wx", (mode & 0o777) | 0o400);
    try {
      await writeFile(copy, file.createReadStream({ autoClose: false, highWaterMark: 1024 ** 2 }));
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
