// A folder of the user's, which is only ever read.
import { constants, existsSync } from "node:fs";
import { access, copyFile, lstat, mkdir, readdir, readFile, readlink, realpath, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, ignoring } from "../../core/errors.js";
import { MAX_REPOSITORY_BYTES, MAX_REPOSITORY_FILES } from "../../core/repository.js";
import { formatBytes } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";
import { isWithin } from "../environment.js";
import {
  bytesOf,
  fieldsOf,
  fromByteString,
  GitFailure,
  git,
  gitLine,
  toByteString,
  unlessGitFailure,
  withTempDir,
} from "./git.js";
import type { OuterRules } from "./ignore-rules.js";
import { badRepo } from "./source.js";

const AT_ONCE = 64;

export interface Folder {
  path: string;
  /** `plain`: no repository has its files. `part`: it lies in one, below the top. */
  kind: "top" | "part" | "plain" | "bare";
  /** Where it lies in a repository, with a slash at its end. */
  prefix: string;
}

export interface ListedFile {
  path: string;
  isLink: boolean;
}

export async function examineFolder(given: string, { home }: Settings): Promise<Folder> {
  const path = await realpath(given).catch(unreadable(given));
  const names = await readdir(path).catch(unreadable(given));
  if (isWithin(await realpath(home.tasksDir).catch(() => home.tasksDir), path))
    throw badRepo(`${given} belongs to a task, whose git settings cannot be trusted. Fork that task.`);
  const options = { cwd: path, asUser: true };
  const found = await gitLine(["rev-parse", "--is-inside-work-tree", "--show-prefix"], options).catch((error) => {
    if (!(error instanceof GitFailure)) throw error;
    if (/^not a git repository \(or any/.test(error.message) && !names.includes(".git")) return undefined;
    throw badRepo(`git cannot read ${given}: ${error.message}`);
  });
  if (found?.startsWith("false")) return { path, kind: "bare", prefix: "" };
  const prefix = found?.slice("true\n".length) ?? "";
  if (found && !prefix) return { path, kind: "top", prefix };
  const isPart = found && (await git(["ls-files", "-z", "--cached", "--others", "--exclude-standard"], options)).length;
  if (isPart) return { path, kind: "part", prefix };
  if (names.length === 0) throw badRepo(`${given} is empty, and is not a git repository.`);
  if (isWithin(path, homedir())) throw badRepo(`${given} is not a git repository, and holds your whole home folder.`);
  return { path, kind: "plain", prefix };
}

function unreadable(path: string): (error: unknown) => never {
  return (error) => {
    const why = { ENOENT: "does not exist on the server", ENOTDIR: "is not a folder" }[codeOf(error) ?? ""];
    throw badRepo(`${path} ${why ?? `cannot be read (${codeOf(error)})`}.`);
  };
}

/** What is tracked or not ignored, also in submodules. Tenax's own home and keys are left out. */
export async function listFiles(folder: Folder, { home, privatePaths }: Settings): Promise<ListedFile[]> {
  const root = toByteString(folder.path);
  const hidden = (await Promise.all([home.path, ...privatePaths].map((path) => realpath(path).catch(() => path))))
    .filter((path) => isWithin(folder.path, path) && path !== folder.path)
    .map(toByteString);
  const tooLarge = (limit: string) => badRepo(`${folder.path} has more than ${limit} that git does not ignore.`);
  const files: ListedFile[] = [];
  const realFolders = new Map<string, Promise<string | undefined>>();
  let bytes = 0;

  const add = async (path: string) => {
    const location = `${root}/${path}`;
    if (hidden.some((each) => isWithin(each, location))) return;
    // The index may still name files in a folder that has become a link.
    const parent = dirname(location);
    if (!realFolders.has(parent))
      realFolders.set(parent, realpath(bytesOf(parent), "latin1").catch(ignoring("ENOENT", "ENOTDIR", "ELOOP")));
    if ((await realFolders.get(parent)) !== parent) return;
    const stats = await lstat(bytesOf(location)).catch(ignoring("ENOENT", "ENOTDIR"));
    if (stats?.isDirectory() && (await isSubmodule(fromByteString(location)))) await addAll(`${path}/`, []);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return;
    if (stats.isFile()) await access(bytesOf(location), constants.R_OK);
    bytes += stats.size;
    if (bytes > MAX_REPOSITORY_BYTES) throw tooLarge(`${formatBytes(MAX_REPOSITORY_BYTES)} of files`);
    files.push({ path, isLink: stats.isSymbolicLink() });
  };
  const addAll = async (below: string, flags: string[]) => {
    const cwd = join(folder.path, fromByteString(below));
    const args = [...flags, "ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    const names = [...new Set(fieldsOf(await git(args, { cwd, asUser: true })))];
    if (files.length + names.length > MAX_REPOSITORY_FILES) throw tooLarge(`${MAX_REPOSITORY_FILES} files`);
    await inBatches(names, (name) =>
      add(below + name.replace(/\/$/, "")).catch((error) => {
        if (codeOf(error) !== "EACCES") throw error;
        unreadable(join(cwd, fromByteString(name)))(error);
      }),
    );
  };

  if (folder.kind !== "plain") await addAll("", []);
  else
    await withTempDir(async (empty) => {
      await git(["init", "--quiet", "--bare", "--template=", empty]);
      await addAll("", ["--git-dir", empty, "--work-tree", folder.path]);
    });
  return files;
}

/** Or any other repository inside. A linked worktree is not: it is the same project once more. */
async function isSubmodule(cwd: string): Promise<boolean> {
  if (!existsSync(join(cwd, ".git"))) return false;
  const gitDir = await gitLine(["rev-parse", "--absolute-git-dir"], { cwd, asUser: true });
  return basename(dirname(gitDir)) !== "worktrees";
}

export async function copyFiles(folder: Folder, files: ListedFile[], target: string): Promise<void> {
  const inside = (root: string, path: string) => bytesOf(`${toByteString(root)}/${path}`);
  for (const parent of new Set(files.map(({ path }) => dirname(path))))
    await mkdir(inside(target, parent), { recursive: true });
  await inBatches(files, async ({ path, isLink }) => {
    const [from, to] = [inside(folder.path, path), inside(target, path)];
    const copied = isLink
      ? readlink(from, "buffer").then((link) => symlink(link, to))
      : copyFile(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    // An editor's temporary file may have gone since it was listed.
    await copied.catch(ignoring("ENOENT"));
  });
}

/** Nothing is still under way when it fails, so that what was made can be removed. */
async function inBatches<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  for (let start = 0; start < items.length; start += AT_ONCE) {
    const results = await Promise.allSettled(items.slice(start, start + AT_ONCE).map(work));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }
}

export async function outerRulesOf({ path: cwd, kind, prefix }: Folder): Promise<OuterRules> {
  const ask = (...args: string[]) => gitLine(args, { cwd, asUser: true }).catch(unlessGitFailure);
  const rulesIn = async (file?: string) => (file ? readFile(resolve(cwd, file), "latin1").catch(() => "") : "");
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/ignore");
  const global = await rulesIn((await ask("config", "--path", "core.excludesFile")) ?? usual);
  const own = kind === "plain" ? "" : await rulesIn(await ask("rev-parse", "--git-path", "info/exclude"));
  const parts = kind === "part" ? prefix.split("/").slice(0, -1) : [];
  const above: OuterRules["above"] = {};
  for (let depth = 0; depth < parts.length; depth++) {
    const name = parts.slice(0, depth).map((part) => `${toByteString(part)}/`);
    above[name.join("")] = await rulesIn(`${"../".repeat(parts.length - depth)}.gitignore`);
  }
  return { prefix: toByteString(prefix), excludes: `${global}\n${own}\n`, above };
}
