import type { TaskDirs } from "../computer/computer.js";
import type { FileTree } from "../computer/file-tree.js";
import type { Tree } from "../computer/snapshots/pack.js";
import type { TaskFiles } from "../computer/task-files.js";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import type { Snapshot } from "../core/snapshot.js";
import type { FileInfo } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import { formatBytes } from "../core/text.js";
import type { TaskChange } from "../store/task-change.js";

export type Upload = { path: string; bytes: Buffer };

/** The part of the transaction that stores a new task which is about its files. */
export type Tie = (change: TaskChange) => Promise<void>;

export interface OpenSnapshot {
  tree: Tree;
  /** Makes the tree, or one of its nodes under other names, in a folder. */
  unpack(tree: Tree, into: string): Promise<void>;
}

/** Tasks' files for all but the agent: the same on a single machine, and on any machine of a cluster. */
export interface TaskFolders {
  workspace(taskId: string): Promise<FileTree>;
  /** For reading the workspace and the baseline as real folders, which may be gone afterwards. */
  withFolder<T>(taskId: string, use: (dirs: TaskDirs) => Promise<T>): Promise<T>;
  /** Undefined if it was not kept. */
  snapshot(taskId: string, id: string): Promise<OpenSnapshot | undefined>;
  /** The write is an event of the task, so that a fork has the file from there on and not before. */
  write(taskId: string, upload: Upload): Promise<FileInfo>;

  /** `make` fills the new task's folder and stores the task. Without the task nothing stays, even after a crash. */
  making(taskId: string, make: (files: TaskFiles) => Promise<boolean>): Promise<boolean>;
  /** Inside `making`, once the folder is filled. */
  handOver(taskId: string): Promise<Tie>;
  /** Inside `making`: the files that `source` had at an event, and then the uploads. */
  fork(source: TaskRecord, event: number, taskId: string, uploads: Upload[]): Promise<{ leftOut?: string; tie: Tie }>;

  /** With its rows in the journal. */
  removeTask(taskId: string): Promise<void>;
  /** The files stay as they are now. */
  removeSnapshots(taskId: string): Promise<void>;
  /** Removes what crashes have left, and what is no longer worth keeping. */
  tidy(): Promise<void>;
}

export function tellOfWrite(change: TaskChange, { path, size }: FileInfo): void {
  change.notice(ROOT_THREAD, `The user wrote the file ${path} (${formatBytes(size)}).`);
}

export function cannotFork(event: number, snapshot: Snapshot | undefined): Refusal {
  return new Refusal(
    "conflict",
    `The files of event ${event} are not known: ${whyNone(snapshot)}. Fork from another event, or from the last one once the task has ended.`,
  );
}

function whyNone(snapshot: Snapshot | undefined): string {
  if (!snapshot) return "the task is older than Tenax's snapshots";
  if ("isOff" in snapshot) return "snapshots were turned off";
  return "fault" in snapshot ? `their snapshot failed (${snapshot.fault})` : "their snapshot was removed by retention";
}
