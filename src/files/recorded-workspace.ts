// A workspace that this machine does not hold: a snapshot's listing, under what users have written since. Only a file
// that is opened is fetched.
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { type EntryStats, FileTree, refusalOf } from "../computer/file-tree.js";
import { bytesOf, type FileNode, latin1Of, sizeOf, type Tree } from "../computer/snapshots/pack.js";
import { Refusal } from "../core/errors.js";
import type { FileWrite } from "../store/file-records.js";

const MAX_NAME_BYTES = 255;
const MAX_PATH_BYTES = 3500;
const FOLDER: EntryStats = { isFolder: true, size: 0, modifiedAt: 0 };

const folderOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

function foldersAbove(path: string): string[] {
  return path.includes("/") ? [...foldersAbove(dirname(path)), dirname(path)] : [];
}

export class RecordedWorkspace extends FileTree {
  /** The written files, and the folders that were made for them. */
  private readonly above = new Map<string, FileWrite | "folder">();
  private names?: Map<string, string[]>;

  /** `fetch` gives the path of a local copy. */
  constructor(
    root: string,
    private readonly tree: Tree,
    private readonly fetch: (file: FileNode | FileWrite) => Promise<string>,
  ) {
    super(root);
  }

  /** Refuses what a folder on disk would. Gives the write with its path resolved. */
  async lay<Write extends FileWrite>(write: Write): Promise<Write> {
    const path = await this.resolveFile(write.path);
    if (
      Buffer.byteLength(path) > MAX_PATH_BYTES ||
      path.split("/").some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)
    )
      throw refusalOf(write.path, "ENAMETOOLONG");
    if ((await this.statsAt(path))?.isFolder) throw refusalOf(write.path, "EISDIR");
    await this.requireFoldersAbove(path, write.path);
    for (const folder of foldersAbove(path)) if (!this.nodeAt(folder)) this.above.set(folder, "folder");
    this.above.set(path, write);
    this.names = undefined;
    return { ...write, path };
  }

  async open(given: string) {
    const path = await this.resolveFile(given);
    await this.requireFoldersAbove(path, given);
    const [stats, found] = [await this.statsAt(path), this.above.get(path) ?? this.nodeAt(path)];
    if (!stats) throw refusalOf(given, "ENOENT");
    if (stats.isFolder) throw new Refusal("invalid", `${JSON.stringify(given)} is a folder.`);
    const file = await open(await this.fetch(found as FileNode | FileWrite));
    return { file, size: stats.size, modifiedAt: stats.modifiedAt };
  }

  protected async linkAt(path: string): Promise<string | undefined> {
    const node = this.nodeAt(path);
    return node?.kind === "link" ? String(bytesOf(node.target)) : undefined;
  }

  protected async statsAt(path: string): Promise<EntryStats | undefined> {
    const [laid, node] = [this.above.get(path), this.nodeAt(path)];
    if (laid) return laid === "folder" ? FOLDER : { isFolder: false, size: laid.size, modifiedAt: laid.at };
    if (path === "" || node?.kind === "folder") return FOLDER;
    return node?.kind === "file" ? { isFolder: false, size: sizeOf(node), modifiedAt: node.mtime } : undefined;
  }

  protected async namesIn(folder: string): Promise<string[]> {
    if (!this.names) {
      this.names = new Map();
      for (const path of new Set([...this.tree.keys(), ...[...this.above.keys()].map(latin1Of)])) {
        const names = this.names.get(folderOf(path)) ?? [];
        this.names.set(folderOf(path), names);
        names.push(nameOf(path));
      }
    }
    return (this.names.get(latin1Of(folder)) ?? []).map((name) => String(bytesOf(name)));
  }

  private nodeAt(path: string) {
    return this.tree.get(latin1Of(path));
  }

  private async requireFoldersAbove(path: string, given: string): Promise<void> {
    for (const folder of foldersAbove(path))
      if ((await this.statsAt(folder))?.isFolder === false) throw refusalOf(given, "ENOTDIR");
  }
}
