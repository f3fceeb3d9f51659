// Files between the workspace and a browser's own folder. A browser outside the box never touches the workspace, where
// a command could have left a link.
import { basename, extname } from "node:path";
import type { Workspace } from "../../computer/workspace.js";
import { formatBytes } from "../../core/text.js";
import type { Placement } from "./placement.js";

async function copy(from: Workspace, source: string, to: Workspace, target: string): Promise<number> {
  const { file, size } = await from.open(source);
  try {
    await to.write(target, file.createReadStream({ autoClose: false }));
  } finally {
    await file.close();
  }
  return size;
}

/** Moves a finished download into the workspace, never over another file, and says so. */
export async function keepDownload(
  workspace: Workspace,
  name: string,
  { root, folder }: Placement["desk"],
): Promise<string> {
  const ending = extname(name);
  let path = `downloads/${name}`;
  for (let number = 2; await workspace.stat(path); number++)
    path = `downloads/${basename(name, ending)}-${number}${ending}`;
  const size = await copy(root, `${folder}/out/${name}`, workspace, path);
  await root.remove(`${folder}/out/${name}`);
  return `Downloaded ${path} (${formatBytes(size)}).`;
}

/** Gives the path at which the browser finds a copy of the file. */
export async function handOver(
  workspace: Workspace,
  path: string,
  { root, seenAs, folder }: Placement["desk"],
): Promise<string> {
  const target = `${folder}/uploads/${basename(path)}`;
  await copy(workspace, path, root, target);
  return `${seenAs}/${target}`;
}
