import { join } from "node:path";
import type { Doorway } from "./gateway/protocol.js";

/** A task's folders on its host. */
export interface TaskDirs {
  taskId: string;
  root: string;
  /** The files that the task works on. */
  workspace: string;
  /** Commands' own home, temporary files and shell state. Like the workspace, it is written by untrusted code. */
  scratch: string;
  /** Claims and spooled output. Out of commands' reach, as is `edits`. */
  jobs: string;
  edits: string;
  /** What the work began from: the repository as it was handed over, and what the set-up left. Out of reach too. */
  baseline: string;
  /** It exists while the task's box is open. Whatever serves the box ends by itself once this is gone. */
  box: string;
  /** What commands may read of `box`: the authorities to trust. */
  trust: string;
}

/** What a shell keeps between two commands. It can name the original's folders, so a copy of a task has none of it. */
export const SHELL_STATE = String.raw`\.(container-)?shell-[^/]*`;

export const boxesDirOf = (tasksDir: string) => join(tasksDir, "..", "boxes");

export function taskDirs(tasksDir: string, taskId: string): TaskDirs {
  const root = join(tasksDir, taskId);
  const inside = (name: string) => join(root, name);
  const box = join(boxesDirOf(tasksDir), taskId);
  return {
    taskId,
    root,
    workspace: inside("workspace"),
    scratch: inside("scratch"),
    jobs: inside("jobs"),
    edits: inside("edits"),
    baseline: inside("baseline"),
    box,
    trust: join(box, "trust"),
  };
}

/** Where folders are, as a command sees them. */
export interface BoxPaths extends Pick<TaskDirs, "workspace" | "scratch" | "trust"> {
  /** What Tenax has installed for all tasks. It is read-only. */
  shared: string;
}

/** The same in every Linux box, so that a task's own scripts work in any of them. */
export const LINUX_PATHS: BoxPaths = {
  workspace: "/workspace",
  scratch: "/tmp",
  trust: "/run/tenax",
  shared: "/opt/tenax",
};
/** Where Chromium's builds look for policies, which is the one way to give them an authority without NSS's tools. */
export const BROWSER_POLICY_DIRS = ["chromium", "opt/chrome", "opt/chrome_for_testing", "opt/edge"].map(
  (name) => `/etc/${name}/policies/managed`,
);

export interface Launch {
  argv: string[];
  /** The whole environment. */
  env: Record<string, string>;
}

export interface Program extends Launch {
  /** It talks with Tenax over its standard streams. Otherwise it is a job, whose whole input is there at its start. */
  isServer?: boolean;
  /** More of the machine that it must read. A container has its own programs, and takes none. */
  reads?: string[];
  /** The gateway's port on this machine, for a box that has no network of its own. */
  gatewayPort?: number;
}

/** One task's place to run things. */
export interface Box {
  /** Where the gateway takes the box's connections. */
  doorway: Doorway;
  /** The command that runs Node, where that is not the machine's own. */
  node?: string[];
  wrap(program: Program): Launch;
}

/** News of slow work. `notice` is for the one line that says what is happening. */
export interface Progress {
  signal: AbortSignal;
  notice(text: string): unknown;
  onOutput(text: string): void;
}

/** What keeps a command away from everything but its task. */
export interface Computer {
  readonly kind: "docker" | "bubblewrap" | "seatbelt" | "host";
  /** One sentence for the model about where commands run. */
  readonly description: string;
  /** Nothing isolates commands and nobody chose that, so a person must approve each one. */
  readonly asksFirst: boolean;
  paths(dirs: TaskDirs): BoxPaths;
  /** Starts the task's box, or finds it running. Only Docker is given an `image`. */
  open(dirs: TaskDirs, progress: Progress, image?: string): Promise<Box>;
  close?(dirs: TaskDirs): Promise<void>;
  /** The tasks of this home for which something is left to close. */
  leftovers?(): Promise<string[]>;
}
