// On a single machine every task's folder is in the home.
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { SHELL_STATE, type TaskDirs } from "../computer/computer.js";
import { pacer } from "../computer/snapshots/pace.js";
import { readListing } from "../computer/snapshots/pack.js";
import { copyFolder, describeLeftOut, snapshotsOf, snapshotWorkspace } from "../computer/snapshots/snapshots.js";
import { unpack } from "../computer/snapshots/unpack.js";
import { TaskFiles } from "../computer/task-files.js";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { type FileInfo, hasEnded } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import type { Settings } from "../settings/settings.js";
import type { Journal } from "../store/journal.js";
import { NewFolders } from "./new-folders.js";
import { cannotFork, type OpenSnapshot, type TaskFolders, type Tie, tellOfWrite, type Upload } from "./task-folders.js";

const NOTHING_TO_TIE: Tie = async () => {};

export class LocalFolders implements TaskFolders {
  private readonly newFolders: NewFolders;

  constructor(
    private readonly settings: Settings,
    private readonly journal: Journal,
  ) {
    this.newFolders = new NewFolders(settings.home, journal);
  }

  async workspace(taskId: string) {
    return this.filesOf(taskId).workspace;
  }

  withFolder<T>(taskId: string, use: (dirs: TaskDirs) => Promise<T>): Promise<T> {
    return use(this.filesOf(taskId).dirs);
  }

  async snapshot(taskId: string, id: string): Promise<OpenSnapshot | undefined> {
    const snapshots = snapshotsOf(this.filesOf(taskId).dirs);
    if (!(await snapshots.has(id))) return undefined;
    const { tree } = await readListing(snapshots.dir, id, pacer());
    return { tree, unpack: (part, into) => unpack(snapshots.dir, part, into, pacer()) };
  }

  async write(taskId: string, { path, bytes }: Upload): Promise<FileInfo> {
    const { workspace, dirs } = this.filesOf(taskId);
    const file = { path: await workspace.resolve(path), size: bytes.length };
    await this.snapshotAsHandedOver(taskId);
    await workspace.write(path, bytes);
    const snapshot = await snapshotWorkspace(dirs, this.settings.sandbox.snapshots);
    await this.journal.change(taskId, async (change) => {
      await change.addSnapshot(snapshot, ROOT_THREAD);
      tellOfWrite(change, file);
    });
    return file;
  }

  making(taskId: string, make: (files: TaskFiles) => Promise<boolean>): Promise<boolean> {
    return this.newFolders.making(taskId, make);
  }

  async handOver(): Promise<Tie> {
    return NOTHING_TO_TIE;
  }

  async fork(source: TaskRecord, event: number, taskId: string, uploads: Upload[]) {
    await this.snapshotAsHandedOver(source.id);
    const to = this.filesOf(taskId);
    const leftOut = await this.copyFiles(source, event, to.dirs);
    await to.create();
    for (const { path, bytes } of uploads) await to.workspace.write(path, bytes);
    return { leftOut, tie: NOTHING_TO_TIE };
  }

  async removeTask(taskId: string): Promise<void> {
    // The files go first: if that fails, the task is still there to be deleted again.
    await this.filesOf(taskId).remove();
    await this.journal.remove(taskId);
  }

  removeSnapshots(taskId: string): Promise<void> {
    return snapshotsOf(this.filesOf(taskId).dirs).remove();
  }

  tidy(): Promise<void> {
    return this.newFolders.sweep();
  }

  /** A worker takes a task's first snapshot. This is for whoever needs it sooner. */
  private async snapshotAsHandedOver(taskId: string): Promise<void> {
    if (!(await this.journal.historyOf(taskId).isUntouched())) return;
    const snapshot = await snapshotWorkspace(this.filesOf(taskId).dirs, this.settings.sandbox.snapshots);
    await this.journal.change(taskId, async (change) => {
      if (await change.historyOf(taskId).isUntouched()) await change.addSnapshot(snapshot, ROOT_THREAD, true);
    });
  }

  /** Gives what the workspace lacks. */
  private async copyFiles(source: TaskRecord, event: number, to: TaskDirs): Promise<string | undefined> {
    const from = this.filesOf(source.id).dirs;
    const history = this.journal.historyOf(source.id);
    const snapshot = await history.snapshotAt(event);
    const snapshots = snapshotsOf(from);
    const kept = snapshot && "id" in snapshot && (await snapshots.has(snapshot.id)) ? snapshot : undefined;
    const move = { from: from.root, to: to.root };
    await mkdir(to.root);
    let leftOut = kept?.leftOut;
    // At the end of a task its files are there to be copied, whatever became of its snapshots.
    if (hasEnded(source.status) && event === source.lastEvent) {
      const begun = await history.effectsBegun();
      leftOut = describeLeftOut(await copyFolder(from.workspace, to.workspace, move));
      if (begun !== (await history.effectsBegun()))
        throw new Refusal("conflict", "The task went on while its files were copied. Fork it again.");
    } else if (kept) await snapshots.restore(kept.id, to.workspace, move);
    else throw cannotFork(event, snapshot);
    if (kept) await snapshots.shareWith(snapshotsOf(to), kept.id);

    if (existsSync(from.baseline)) await copyFolder(from.baseline, to.baseline, move);
    // Installed packages live here, and nothing would install them again. They have no snapshots.
    const { state } = await history.pastAt(event, source.state);
    if (state.isSetUp || state.rootChanged || state.plan || state.verifiedBy)
      await copyFolder(from.scratch, to.scratch, move, new RegExp(`^${SHELL_STATE}$`));
    return leftOut;
  }

  private filesOf(taskId: string): TaskFiles {
    return new TaskFiles(this.settings.home.tasksDir, taskId);
  }
}
