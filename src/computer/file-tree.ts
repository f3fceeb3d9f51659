// Reading a workspace, wherever its files are kept. No path leads out of it.
import type { FileHandle } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { codeOf, Refusal } from "../core/errors.js";
import { clip } from "../core/text.js";
import { isWithin } from "./environment.js";

const MAX_LINKS = 40;
const MAX_DEPTH = 64;
const HIDDEN_OR_INSTALLED = /^\.|^(node_modules|__pycache__|venv)$/;

export interface WorkspaceEntry {
  path: string;
  isFolder: boolean;
  size: number;
  modifiedAt: number;
}

/** `isSpecial`: neither a file nor a folder. */
export type EntryStats = Omit<WorkspaceEntry, "path"> & { isSpecial?: boolean };

const entryOf = (path: string, { isFolder, size, modifiedAt }: EntryStats) => ({ path, isFolder, size, modifiedAt });

export abstract class FileTree {
  /** `alias` is the root as commands in a sandbox see it. */
  constructor(
    readonly root: string,
    private readonly alias = "/workspace",
  ) {}

  /** The path from the root, with links followed. It need not exist. Refuses one that leaves the workspace. */
  async resolve(path: string): Promise<string> {
    const shown = JSON.stringify(clip(path, 200));
    const outside = () =>
      new Refusal("invalid", `The path ${shown} leads outside the workspace. Use a path relative to it.`);
    if (path.includes("\0")) throw new Refusal("invalid", `The path ${shown} has a NUL character.`);
    let found: string[] = [];
    const partsOf = (target: string): string[] => {
      if (!isAbsolute(target)) return target.split("/");
      const root = [this.root, this.alias].find((each) => isWithin(each, target));
      if (!root) throw outside();
      found = [];
      return target.slice(root.length).split("/");
    };
    const rest = partsOf(path);
    let links = 0;
    for (let part = rest.shift(); part !== undefined; part = rest.shift()) {
      if (part === "" || part === ".") continue;
      if (part === "..") {
        if (found.pop() === undefined) throw outside();
        continue;
      }
      const target = await this.linkAt([...found, part].join("/")).catch(explain(path));
      if (target === undefined) found.push(part);
      else rest.unshift(...partsOf(target));
      if (target !== undefined && ++links > MAX_LINKS)
        throw new Refusal("invalid", `The path ${shown} is a loop of links.`);
      if (found.length > MAX_DEPTH)
        throw new Refusal("invalid", `The path ${shown} is more than ${MAX_DEPTH} folders deep.`);
    }
    return found.join("/");
  }

  async stat(path: string): Promise<WorkspaceEntry | undefined> {
    const resolved = await this.resolve(path);
    const stats = await this.statsAt(resolved);
    return stats && entryOf(resolved, stats);
  }

  /** An ordinary file, open for reading. The caller closes it. */
  abstract open(path: string): Promise<{ file: FileHandle; size: number; modifiedAt: number }>;

  async read(path: string, maxBytes: number): Promise<Buffer> {
    const { file, size } = await this.open(path);
    try {
      if (size > maxBytes)
        throw new Refusal("too_large", `${JSON.stringify(path)} has ${size} bytes, over the limit of ${maxBytes}.`);
      return await file.readFile();
    } finally {
      await file.close();
    }
  }

  /** Files and folders below `path`, shallow ones first, without links, Python environments or `skipped` names. */
  async *walk(path = ".", maxDepth = MAX_DEPTH, skipped = HIDDEN_OR_INSTALLED): AsyncGenerator<WorkspaceEntry> {
    const folders = [{ path: await this.resolve(path), depth: 1 }];
    for (const { path: folder, depth } of folders) {
      const names = (await this.namesIn(folder)).sort();
      if (depth > 1 && names.includes("pyvenv.cfg")) continue;
      for (const name of names.filter((each) => !skipped.test(each))) {
        const entry = join(folder, name);
        const stats = await this.statsAt(entry).catch(() => undefined);
        if (!stats || stats.isSpecial) continue;
        yield entryOf(entry, stats);
        if (stats.isFolder && depth < maxDepth) folders.push({ path: entry, depth: depth + 1 });
      }
    }
  }

  protected async resolveFile(path: string): Promise<string> {
    const resolved = await this.resolve(path);
    if (!resolved) throw new Refusal("invalid", `${JSON.stringify(path)} is the workspace itself, not a file in it.`);
    return resolved;
  }

  // These take a path that has no link before its last name.
  protected abstract linkAt(path: string): Promise<string | undefined>;
  protected abstract statsAt(path: string): Promise<EntryStats | undefined>;
  protected abstract namesIn(folder: string): Promise<string[]>;
}

const CAUSES: Record<string, string> = {
  ENOTDIR: "has a file where a folder is needed",
  EISDIR: "is a folder",
  ENAMETOOLONG: "is too long",
  ELOOP: "changed into a link while it was opened",
  ENXIO: "is not an ordinary file",
  EACCES: "is closed by its permissions",
};

/** What a file system's error code means for a path, if it is the path's fault. */
export function refusalOf(path: string, code: string | undefined): Refusal | undefined {
  const shown = JSON.stringify(clip(path, 200));
  if (code === "ENOENT") return new Refusal("not_found", `There is no file ${shown} in the workspace.`);
  const cause = CAUSES[code ?? ""];
  return cause ? new Refusal("invalid", `The path ${shown} ${cause}.`) : undefined;
}

export function explain(path: string): (error: unknown) => never {
  return (error) => {
    throw refusalOf(path, codeOf(error)) ?? error;
  };
}
