// The only way for Tenax's own code into a workspace. Untrusted code writes there, links included, and may do so
// at the same moment.
import { randomBytes } from "node:crypto";
import { constants, existsSync, statSync } from "node:fs";
import { type FileHandle, lstat, mkdir, open, readdir, readlink, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ignoring, Refusal } from "../core/errors.js";
import { type EntryStats, explain, FileTree } from "./file-tree.js";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
/** Linux can name a folder by its open descriptor, which no later swap of a parent for a link can redirect. */
const CAN_PIN = existsSync("/proc/self/fd");

export type FileContent = Parameters<typeof writeFile>[1];

export class Workspace extends FileTree {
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

  protected linkAt(path: string): Promise<string | undefined> {
    return readlink(join(this.root, path)).catch(ignoring("EINVAL", "ENOENT", "ENOTDIR"));
  }

  protected async statsAt(path: string): Promise<EntryStats | undefined> {
    const stats = await lstat(join(this.root, path)).catch(ignoring("ENOENT", "ENOTDIR"));
    if (!stats) return undefined;
    const isFolder = stats.isDirectory();
    return { isFolder, isSpecial: !isFolder && !stats.isFile(), size: stats.size, modifiedAt: stats.mtimeMs };
  }

  protected namesIn(folder: string): Promise<string[]> {
    return readdir(join(this.root, folder)).catch(() => []);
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
    const parts = (await this.resolveFile(path)).split("/");
    const name = parts.pop() ?? "";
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
