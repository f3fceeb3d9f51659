// What a task's set-up command left behind. It is kept out of commands' reach, so that the check can rely on it.
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ignoring } from "../core/errors.js";
import type { BoxPaths, TaskDirs } from "./computer.js";
import { quote } from "./shell.js";
import { Workspace } from "./workspace.js";

const RECORD = "set-up.json";
const VARIABLES = "set-up.sh";
const [BEFORE, AFTER] = [".set-up-before", ".set-up-after"];
const MAX_VARIABLES_BYTES = 1024 ** 2;

export interface SetUp {
  endedAt: number;
  /** The repository's files that it changed, each with the version that it left. */
  files: [path: string, version: string | null][];
}

/** `command`, made to list its variables at its start and its end. One line, so that bash counts lines as the user does. */
export function listingVariables(command: string, { scratch }: BoxPaths): string {
  const list = `__tenax_list() { local IFS=$'\\n' n; for n in $(compgen -e); do printf '%s=%s\\0' "$n" "\${!n}"; done; } 2>/dev/null`;
  const into = (name: string) => `__tenax_list >|${quote(`${scratch}/${name}`)}`;
  return `${list}; ${into(BEFORE)}; trap ${quote(into(AFTER))} EXIT; ${command}`;
}

export async function saveSetUp(dirs: TaskDirs, files: SetUp["files"]): Promise<void> {
  const scratch = new Workspace(dirs.scratch);
  const listed = async (name: string) =>
    String(await scratch.read(name, MAX_VARIABLES_BYTES).catch(() => "")).split("\0");
  const before = new Set(await listed(BEFORE));
  const exported = (await listed(AFTER)).filter((each) => !before.has(each) && /^(?!(PWD|OLDPWD|_)=)\w+=/.test(each));
  await mkdir(dirs.baseline, { recursive: true });
  await replace(join(dirs.baseline, VARIABLES), exported.map((each) => `export ${quote(each)}\n`).join(""));
  await replace(join(dirs.baseline, RECORD), JSON.stringify({ endedAt: Date.now(), files } satisfies SetUp));
}

export async function forgetSetUp({ baseline }: TaskDirs): Promise<void> {
  for (const name of [RECORD, VARIABLES]) await rm(join(baseline, name), { force: true });
}

export async function readSetUp({ baseline }: TaskDirs): Promise<SetUp | undefined> {
  const text = await readFile(join(baseline, RECORD), "utf8").catch(ignoring("ENOENT"));
  return text === undefined ? undefined : JSON.parse(text);
}

/** Gives what to put before a command line for it to have the variables. They take effect only inside the box. */
export async function lendVariables(dirs: TaskDirs, paths: BoxPaths): Promise<string[]> {
  const script = await readFile(join(dirs.baseline, VARIABLES), "utf8").catch(ignoring("ENOENT"));
  if (!script) return [];
  await replace(join(dirs.trust, VARIABLES), script);
  return ["bash", "-c", '. "$0"; exec "$@"', `${paths.trust}/${VARIABLES}`];
}

async function replace(path: string, text: string): Promise<void> {
  await writeFile(`${path}.part`, text);
  await rename(`${path}.part`, path);
}
