// A skill's files go into the workspace, because a sandbox sees nothing else.
import { readdir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { Turns } from "../../computer/turns.js";
import { Workspace } from "../../computer/workspace.js";
import { codeOf, messageOf, Refusal } from "../../core/errors.js";
import { formatBytes } from "../../core/text.js";

const LIMITS = { entries: 2000, bytes: 100 * 1024 ** 2 };
const LITTER = /^(\.git|__pycache__|\.DS_Store)$/;

export interface Copied {
  files: string[];
  /** Each with its cause. */
  leftOut: string[];
}

const turns = new Turns();

/** Shallow files first. It can be repeated, and keeps what the agent changed unless the skill has changed since. */
export function copySkill(folder: string, workspace: Workspace, target: string, limits = LIMITS): Promise<Copied> {
  return turns.take(join(workspace.root, target), async () => {
    const root = await realpath(folder);
    // Read with the same care as a workspace, so that no link leads out of it.
    const source = new Workspace(root, root);
    const copied: Copied = { files: [], leftOut: [] };
    const queue = [{ path: "", above: [] as string[] }];
    let room = limits.bytes;
    for (const [index, { path, above }] of queue.entries()) {
      if (index > limits.entries) {
        copied.leftOut.unshift(`all after the first ${limits.entries} files and folders`);
        break;
      }
      try {
        const entry = await source.stat(path).catch(unlessOutside);
        if (!entry) throw new Error("a link that leads to nothing in the skill's folder");
        if (above.includes(entry.path)) continue;
        if (entry.isFolder) {
          for (const name of (await readdir(join(root, entry.path))).sort())
            if (!LITTER.test(name)) queue.push({ path: join(path, name), above: [...above, entry.path] });
          continue;
        }
        if (entry.size > room) throw new Error(`over the limit of ${formatBytes(limits.bytes)} for a skill`);
        await copyFile(source, path, workspace, join(target, path));
        room -= entry.size;
        copied.files.push(path);
      } catch (error) {
        copied.leftOut.push(`${path} (${codeOf(error) ?? messageOf(error)})`);
      }
    }
    return copied;
  });
}

async function copyFile(source: Workspace, from: string, workspace: Workspace, to: string): Promise<void> {
  const { file } = await source.open(from);
  try {
    const { mode, ctimeMs } = await file.stat();
    const isCurrent = ((await workspace.stat(to))?.modifiedAt ?? 0) > ctimeMs;
    if (!isCurrent) await workspace.write(to, file.createReadStream({ autoClose: false }));
    if ((mode & 0o111) === 0) return;
    const { file: copy } = await workspace.open(to);
    await copy.chmod(0o755).finally(() => copy.close());
  } finally {
    await file.close();
  }
}

function unlessOutside(error: unknown): undefined {
  if (error instanceof Refusal) return undefined;
  throw error;
}
