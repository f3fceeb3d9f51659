// The only way for Tenax's own code into a workspace. Untrusted code writes there, links included, and may do so
// at the same moment.
import { randomBytes } from "node:crypto";
import { constants, existsSync, statSync } from "node:fs";
import { type FileHandle, lstat, mkdir, open, readdir, readlink, rename, rm, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { codeOf, ignoring, Refusal } from "../core/errors.js";
import { clip } from "../core/text.js";
import { isWithin } from "./environment.js";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const MAX_LINKS = 40;
const MAX_DEPTH = 64;
/** Linux can name a folder by its open descriptor, which no later swap of a parent for a link can redirect. */
const CAN_PIN = existsSync("/proc/self/fd");
const HIDDEN_OR_INSTALLED = /^\.|^(node_modules|__pycache__|venv)$/;

export interface WorkspaceEntry {
  path: string;
  isFolder: boolean;
  size: number;
  modifiedAt: number;
}

export type FileContent = Parameters<typeof writeFile>[1];

export class Workspace {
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
      const target = await readlink(join(this.root, ...found, part))
        .catch(ignoring("EINVAL", "ENOENT", "ENOTDIR"))
        .catch(explain(path));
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
    const stats = await lstat(join(this.root, resolved)).catch(ignoring("ENOENT", "ENOTDIR"));
    return stats && { path: resolved, isFolder: stats.isDirectory(), size: stats.size, modifiedAt: stats.mtimeMs };
  }

  /** An ordinary file, open for reading. The caller closes it. */
  async open(path: string): Promise<{ file: FileHandle; size: number; modifiedAt: number }> {
    // O_NONBLOCK, because opening a FIFO would wait for ever.
    const file = await this.at(path, false, (pinned) => open(pinned, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    const stats = await file.stat();
    if (stats.isFile()) return { file, size: stats.size, modifiedAt: stats.mtimeMs };
    await file.close();
    throw new Refusal(
      "invalid",
      `${JSON.stringify(path)} is ${stats.isDirectory() ? "a folder" : "not an ordinary file"}.`,
    );
  }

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

  /** Replaces the file in one step, keeping its permissions and making the folders that lead to it. */
  async write(path: string, content: FileContent): Promise<void> {
    await this.at(path, true, async (pinned, folder) => {
      const old = await lstat(pinned).catch(ignoring("ENOENT"));
      const draft = join(folder, `.tenax-${randomBytes(6).toString("hex")}`);
      const file = await open(draft, "wx");
      try {
        await writeFile(file, content);
        if (old?.isFile()) await file.chmod(old.mode & 0o777);
        await this.giveAway(file);
        await file.sync();
        await rename(draft, pinned);
      } catch (error) {
        await rm(draft, { force: true });
        throw error;
      } finally {
        await file.close();
      }
    });
  }

  async remove(path: string): Promise<void> {
    await this.at(path, false, (pinned) => rm(pinned, { force: true }));
  }

  /** Files and folders below `path`, shallow ones first, without links, Python environments or `skipped` names. */
  async *walk(path = ".", maxDepth = MAX_DEPTH, skipped = HIDDEN_OR_INSTALLED): AsyncGenerator<WorkspaceEntry> {
    const folders = [{ path: await this.resolve(path), depth: 1 }];
    for (const { path: folder, depth } of folders) {
      const names = (await readdir(join(this.root, folder)).catch(() => [])).sort();
      if (depth > 1 && names.includes("pyvenv.cfg")) continue;
      for (const name of names.filter((each) => !skipped.test(each))) {
        const entry = join(folder, name);
        const stats = await lstat(join(this.root, entry)).catch(() => undefined);
        if (!stats || !(stats.isFile() || stats.isDirectory())) continue;
        yield { path: entry, isFolder: stats.isDirectory(), size: stats.size, modifiedAt: stats.mtimeMs };
        if (stats.isDirectory() && depth < maxDepth) folders.push({ path: entry, depth: depth + 1 });
      }
    }
  }

  /** Where Tenax is root, a container's user owns the workspace, and must be able to change what Tenax writes. */
  private async giveAway(file: FileHandle): Promise<void> {
    const { uid = 0, gid = 0 } = process.getuid?.() === 0 ? statSync(this.root) : {};
    if (uid !== 0) await file.chown(uid, gid);
  }

  /** Opens each folder on the way without following links, and gives `use` names that cannot be redirected. */
  private async at<T>(
    path: string,
    makeFolders: boolean,
    use: (pinned: string, folder: string) => Promise<T>,
  ): Promise<T> {
    const parts = (await this.resolve(path)).split("/");
    const name = parts.pop();
    if (!name) throw new Refusal("invalid", `${JSON.stringify(path)} is the workspace itself, not a file in it.`);
    const held: FileHandle[] = [];
    try {
      let folder = this.root;
      for (const part of parts) {
        folder = join(folder, part);
        const isNew = makeFolders && (await mkdir(folder).then(() => true, ignoring("EEXIST")));
        const handle = await open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
        held.push(handle);
        if (isNew) await this.giveAway(handle);
        if (CAN_PIN) folder = `/proc/self/fd/${handle.fd}`;
      }
      return await use(join(folder, name), folder);
    } catch (error) {
      return explain(path)(error);
    } finally {
      await Promise.all(held.map((handle) => handle.close()));
    }
  }
}

const CAUSES: Record<string, string> = {
  ENOTDIR: "has a file where a folder is needed",
  EISDIR: "is a folder",
  ENAMETOOLONG: "is too long",
  ELOOP: "changed into a link while it was opened",
  ENXIO: "is not an ordinary file",
  EACCES: "is closed by its permissions",
};

function explain(path: string): (error: unknown) => never {
  return (error) => {
    const shown = JSON.stringify(clip(path, 200));
    if (codeOf(error) === "ENOENT") throw new Refusal("not_found", `There is no file ${shown} in the workspace.`);
    const cause = CAUSES[codeOf(error) ?? ""];
    throw cause ? new Refusal("invalid", `The path ${shown} ${cause}.`) : error;
  };
}
