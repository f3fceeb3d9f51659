// Puts a copy of a repository in a new task's workspace.
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { MAX_INSTRUCTIONS_CHARS, type Repository } from "../../core/repository.js";
import type { TaskNetwork } from "../../core/task.js";
import { clip } from "../../core/text.js";
import { policyOf } from "../../network/policy.js";
import type { Settings } from "../../settings/settings.js";
import type { TaskFiles } from "../task-files.js";
import type { Workspace } from "../workspace.js";
import { recordBaseline } from "./baseline.js";
import { copyFiles, examineFolder, type Folder, listFiles, outerRulesOf } from "./folder.js";
import { bytesOf, fieldsOf, GitFailure, git, gitLine, toByteString, unlessGitFailure } from "./git.js";
import type { OuterRules } from "./ignore-rules.js";
import { checkRemote, clone, cloneRemote } from "./remote.js";
import { badRepo, parseSource, type Remote } from "./source.js";

const AUTHOR = { "user.name": "Tenax", "user.email": "tenax@localhost" };
/** Without these, the agent's git would see changes where the user's sees none. */
const CARRIED_SETTINGS = ["core.autocrlf", "core.eol", "core.fileMode", "core.symlinks"];

export interface Copy {
  source: string;
  /** As byte strings. */
  paths: string[];
  rules: OuterRules;
  notices: string[];
}

async function sourceOf(repo: string, settings: Settings): Promise<Folder | Remote> {
  const source = parseSource(repo);
  if (!("folder" in source)) return source;
  const folder = await examineFolder(source.folder, settings);
  return folder.kind === "bare" ? { protocol: "file", url: folder.path } : folder;
}

/** Refuses a repository that is not there or cannot be reached, and copies nothing. */
export async function checkRepository(settings: Settings, repo: string, network?: TaskNetwork): Promise<void> {
  const source = await sourceOf(repo, settings);
  if ("url" in source) await checkRemote(source, policyOf(settings.network, network));
}

export async function copyRepository(
  { dirs }: TaskFiles,
  settings: Settings,
  repo: string,
  network?: TaskNetwork,
): Promise<Copy> {
  const source = await sourceOf(repo, settings);
  // The copy is made aside, because the workspace may have files of an earlier run, which git must not meet.
  const draft = join(dirs.root, "incoming");
  try {
    const copy = await ("url" in source
      ? fromUrl(source, draft, settings, network)
      : fromFolder(source, draft, settings));
    for (const name of await readdir(draft, "latin1")) {
      const inside = (folder: string) => bytesOf(`${toByteString(folder)}/${name}`);
      await rm(inside(dirs.workspace), { recursive: true, force: true });
      await rename(inside(draft), inside(dirs.workspace));
    }
    await rm(draft, { recursive: true });
    return copy;
  } catch (error) {
    throw error instanceof GitFailure ? badRepo(`it could not be copied: ${error.message}`) : error;
  }
}

/** Fixes what patches are made against: the copy, and the `uploaded` files. */
export async function handOver({ dirs, workspace }: TaskFiles, copy: Copy, uploaded: string[]): Promise<Repository> {
  await rm(dirs.baseline, { recursive: true, force: true });
  await recordBaseline(dirs, [...copy.paths, ...uploaded.map(toByteString)], copy.rules);
  return { source: copy.source, instructions: await instructionsIn(workspace) };
}

async function fromUrl(remote: Remote, cwd: string, settings: Settings, network?: TaskNetwork): Promise<Copy> {
  await cloneRemote(remote, policyOf(settings.network, network), cwd);
  await furnish(cwd, "", {});
  const paths = fieldsOf(await git(["ls-files", "-z"], { cwd }));
  const notices = paths.includes(".gitmodules")
    ? ["Submodules of a URL are not fetched. Clone it yourself and give the folder, if the task needs them."]
    : [];
  return { source: remote.url, paths, rules: { prefix: "", excludes: "", above: {} }, notices };
}

async function fromFolder(folder: Folder, cwd: string, settings: Settings): Promise<Copy> {
  const files = await listFiles(folder, settings);
  const rules = await outerRulesOf(folder);
  // The history of a part would give away the rest of its repository.
  const hasHistory = folder.kind === "top" && (await cloneHistory(folder.path, cwd));
  if (!hasHistory) await git(["init", "--quiet", "--template=", "--initial-branch=main", cwd]);
  const carried: Record<string, string> = {};
  for (const name of CARRIED_SETTINGS) {
    const value = await gitLine(["config", name], { cwd: folder.path, asUser: true }).catch(unlessGitFailure);
    if (value) carried[name] = value;
  }
  await furnish(cwd, rules.excludes, carried);
  await copyFiles(folder, files, cwd);
  const paths = files.map(({ path }) => path);
  if (hasHistory) await git(["reset", "--quiet"], { cwd });
  else {
    await git(["add", "--all"], { cwd });
    await git(["commit", "--quiet", "--allow-empty", "--message=The files as they were handed over"], { cwd });
  }
  const notices =
    folder.kind === "top" && !hasHistory ? ["The repository's history could not be copied, only its files."] : [];
  return { source: folder.path, paths, rules, notices };
}

/** The current branch or, where that is too large or not all there, its last commit. */
async function cloneHistory(origin: string, cwd: string): Promise<boolean> {
  for (const depth of [[], ["--depth=1"]]) {
    const flags = ["--no-checkout", "--single-branch", ...depth];
    if (await clone(flags, origin, cwd, { asUser: true }).catch(unlessGitFailure)) {
      await git(["remote", "remove", "origin"], { cwd });
      return true;
    }
    await rm(cwd, { recursive: true, force: true });
  }
  return false;
}

async function furnish(cwd: string, excludes: string, settings: Record<string, string>): Promise<void> {
  await mkdir(join(cwd, ".git/info"), { recursive: true });
  await writeFile(join(cwd, ".git/info/exclude"), bytesOf(`${excludes}/.tenax/\n`));
  for (const setting of Object.entries({ ...AUTHOR, ...settings })) await git(["config", ...setting], { cwd });
}

async function instructionsIn(workspace: Workspace): Promise<string | undefined> {
  const bytes = await workspace.read("AGENTS.md", 16 * 1024 ** 2).catch(() => undefined);
  const text = new TextDecoder(bytes?.[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes).trim();
  if (text.length <= MAX_INSTRUCTIONS_CHARS) return text || undefined;
  return `${clip(text, MAX_INSTRUCTIONS_CHARS)}\n[Read the rest in AGENTS.md.]`;
}
