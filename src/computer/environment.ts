// What commands may see of the machine: a list of what is let in, so that nothing new leaks by default.

import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, relative, sep } from "node:path";
import type { Settings } from "../settings/settings.js";
import { sha256 } from "./hash.js";

export interface Exposure {
  env: Record<string, string>;
  /** The variables that say nothing of where this machine keeps things. */
  portableEnv: Record<string, string>;
  /** Folders that commands may read: those of programs, and `mounts`. */
  readable: string[];
  /** Folders that the user named. */
  mounts: string[];
  /** What Tenax installs for all boxes. */
  shared: string;
  /** Tells this home's containers from another's. */
  homeId: string;
  processes: number;
  /** Paths that stay out of reach even where they lie in a readable folder. */
  hidden: string[];
}

const PASSED_ON = /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|JAVA_HOME|PYENV_VERSION)$/;

const USUAL = {
  LANG: "C.UTF-8",
  TERM: "dumb",
  PAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  MPLBACKEND: "Agg",
  PYTHONUNBUFFERED: "1",
  PYTHONDONTWRITEBYTECODE: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
};

export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The hidden paths that lie in these folders, each as it is reached through its folder, which may be a link. */
export function hiddenIn(folders: string[], hidden: string[]): { path: string; isFolder: boolean }[] {
  return folders
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => {
      const real = realpathSync(folder);
      const inside = hidden.filter((path) => isWithin(real, path) && existsSync(path));
      return inside.map((path) => ({
        path: join(folder, relative(real, path)),
        isFolder: statSync(path).isDirectory(),
      }));
    });
}

export const sharedDirOf = ({ cacheDir }: Settings) => join(cacheDir, "sandbox");

/** Gives a box a home in its scratch folder, where pip and npm then install, and a name for its commits. */
export function ownHome(scratch: string, env: Record<string, string>): Record<string, string> {
  const HOME = `${scratch}/home`;
  const installs = {
    PIP_BREAK_SYSTEM_PACKAGES: "1",
    PIP_ROOT_USER_ACTION: "ignore",
    NPM_CONFIG_PREFIX: `${HOME}/.local`,
  };
  const author = ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "Tenax"],
    [`GIT_${who}_EMAIL`, "tenax@localhost"],
  ]);
  return { HOME, ...installs, ...Object.fromEntries(author), ...env };
}

export function exposureOf(settings: Settings, environment = process.env): Exposure {
  const { sandbox, home, privatePaths } = settings;
  // npm puts a node_modules/.bin of every parent folder on the PATH of its scripts.
  const path = (environment.PATH ?? "/usr/local/bin:/usr/bin:/bin")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes("node_modules"));
  const passed = Object.entries(environment).flatMap(([name, value]) =>
    PASSED_ON.test(name) && value ? [[name, value]] : [],
  );
  const ownFolders = [homedir(), process.cwd(), home.path];
  const programs = path.flatMap(foldersOfPrograms).filter((folder) => !ownFolders.some((own) => isWithin(folder, own)));
  const mounts = sandbox.mounts.filter((folder) => existsSync(folder));
  const hidden = [home.path, ...privatePaths].filter((each) => existsSync(each)).map((each) => realpathSync(each));
  const outermost = hidden.filter((path) => !hidden.some((other) => other !== path && isWithin(other, path)));
  return {
    env: { ...USUAL, ...Object.fromEntries(passed), PATH: path.join(delimiter), ...sandbox.env },
    portableEnv: { ...USUAL, TZ: Intl.DateTimeFormat().resolvedOptions().timeZone, ...sandbox.env },
    readable: [...new Set([...programs.filter((folder) => existsSync(folder)), ...mounts])],
    mounts,
    hidden: outermost,
    shared: sharedDirOf(settings),
    homeId: sha256(hidden[0] ?? home.path).slice(0, 8),
    processes: sandbox.processes,
  };
}

/** A folder on the PATH, and what its programs load. Its parent is not taken: ~/.cargo and ~/.local hold credentials. */
function foldersOfPrograms(folder: string): string[] {
  const parent = dirname(folder);
  const siblings =
    basename(folder) === "shims"
      ? ["bin", "libexec", "versions", "version", "installs", "plugins", "pyenv.d"]
      : ["lib", "lib64", "libexec", "pyvenv.cfg"];
  return [folder, ...siblings.map((name) => join(parent, name))];
}
