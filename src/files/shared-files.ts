// On a cluster a task's files are its last snapshot in the objects, with what users have written since. The folder on
// its host is a working copy of that.
import { existsSync, readFileSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SHELL_STATE, type TaskDirs } from "../computer/computer.js";
import { Snapshots, snapshotWorkspace } from "../computer/snapshots/snapshots.js";
import { TaskFiles } from "../computer/task-files.js";
import { Turns } from "../computer/turns.js";
import type { Workspace } from "../computer/workspace.js";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import type { RecordedSnapshot, Snapshot } from "../core/snapshot.js";
import { hasEnded } from "../core/task.js";
import type { Home } from "../settings/home.js";
import type { Settings } from "../settings/settings.js";
import { FileRecords, type FileWrite } from "../store/file-records.js";
import type { Journal } from "../store/journal.js";
import { type Objects, patiently, prefixOfTask } from "../store/objects.js";
import { openObjects } from "../store/open-objects.js";
import { lockWithin } from "../store/sqlite.js";
import { Packs, required, type Series } from "./packs.js";

/** In a working copy, once it is whole. */
interface Note extends Pick<RecordedSnapshot, "written" | "basis"> {
  journal: string;
}

const NOTE = "working-copy.json";
const KEEP_UP_MS = 2000;
const NOT_OF_BASIS = new RegExp(`^(?!(baseline|scratch)(/|$))|^scratch/${SHELL_STATE}$`);

export const keyOfWrite = (taskId: string, object: string) => `${prefixOfTask(taskId)}writes/${object}`;

/** Absolute links into the folder where a snapshot was taken are to lead into the one where it is unpacked. */
export const moveOf = ({ root }: { root?: string }, to: string) =>
  root === undefined ? undefined : { from: root, to };

export class SharedFiles {
  private readonly turns = new Turns();

  constructor(
    readonly objects: Objects,
    readonly isOnS3: boolean,
    private readonly journal: Journal,
    private readonly home: Home,
  ) {}

  /**
   * Takes a snapshot of this home's folder and publishes it, so that the journal may tie it. `withBasis` is for when the
   * baseline has changed.
   */
  async record(taskId: string, { withBasis = false } = {}): Promise<Snapshot> {
    const { dirs } = this.filesOf(taskId);
    const snapshot = await this.turns.take(taskId, async (): Promise<Snapshot> => {
      await this.applyNewWrites(taskId);
      if (withBasis && existsSync(dirs.baseline)) await this.takeBasis(dirs);
      const { written, basis } = this.noteOf(taskId) ?? {};
      const taken = await snapshotWorkspace(dirs, true);
      return "id" in taken ? { ...taken, root: dirs.root, written, basis } : taken;
    });
    await this.publish(taskId);
    return snapshot;
  }

  /** Sends the packs that only this home has. */
  publish(taskId: string): Promise<void> {
    return this.turns.take(`${taskId}/publish`, async () => {
      for (const series of ["snapshots", "basis"] as const) await this.packsOf(taskId, series).publish();
    });
  }

  /** Sends the packs of this home that the objects turn out to lack. */
  async publishMissing(taskId: string): Promise<void> {
    for (const series of ["snapshots", "basis"] as const) await this.packsOf(taskId, series).publishMissing();
  }

  /** Makes this home's folder be the last good snapshot. With a `signal`, it waits for a store that is down. */
  async restore(taskId: string, signal?: AbortSignal): Promise<void> {
    const snapshot = await this.recordsOf(taskId).snapshot();
    const { id, basis, written } = snapshot;
    const files = this.filesOf(taskId);
    const { root, workspace } = files.dirs;
    const replace = async () => {
      await files.remove();
      await mkdir(root);
      const [packs, basisPacks] = [this.packsOf(taskId, "snapshots"), this.packsOf(taskId, "basis")];
      await packs.unpack(await packs.treeOf(id), workspace, moveOf(snapshot, root));
      if (basis) await basisPacks.unpack(await basisPacks.treeOf(basis.id), root, moveOf(basis, root));
      await files.create();
      await this.saveNote(taskId, { written, basis });
    };
    await this.waiting(taskId, signal, () => this.turns.take(taskId, replace));
    await this.catchUp(taskId, signal);
  }

  /** Puts in this home's folder what users have written through any server. */
  async catchUp(taskId: string, signal?: AbortSignal): Promise<void> {
    if ((await this.newWrites(taskId)).length === 0) return;
    await this.waiting(taskId, signal, () => this.turns.take(taskId, () => this.applyNewWrites(taskId)));
  }

  /** Catches up now and then during a long call, because a command may be waiting for a user's file. */
  keepingUp<T>(taskId: string, call: Promise<T>): Promise<T> {
    let isBusy = false;
    const timer = setInterval(async () => {
      if (isBusy) return;
      isBusy = true;
      // The snapshot after the call tries again, and does not give up.
      await this.catchUp(taskId).catch(() => {});
      isBusy = false;
    }, KEEP_UP_MS);
    return call.finally(() => clearInterval(timer));
  }

  /** The task's objects, and its folder here. */
  async remove(taskId: string): Promise<void> {
    await this.objects.removeAll(prefixOfTask(taskId));
    await this.filesOf(taskId).remove();
  }

  hasCopy(taskId: string): boolean {
    return this.noteOf(taskId) !== undefined;
  }

  /** With a `signal`, the work waits for a store that is down, and the task says so. */
  waiting<T>(taskId: string, signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    if (!signal) return work();
    return patiently(work, signal, (reason) => this.tell(taskId, `${reason} The task waits for it.`).catch(() => {}));
  }

  /** Gives why the file could not be written: the agent may have put a folder in its place. */
  async applyWrite(taskId: string, workspace: Workspace, { path, object }: FileWrite): Promise<string | undefined> {
    const bytes = await required(this.objects, keyOfWrite(taskId, object));
    try {
      await workspace.write(path, bytes);
      return undefined;
    } catch (error) {
      if (error instanceof Refusal && error.kind === "invalid") return error.message;
      throw error;
    } finally {
      bytes.destroy();
    }
  }

  recordsOf(taskId: string): FileRecords {
    return new FileRecords(this.journal.access.db, taskId);
  }

  private newWrites(taskId: string): Promise<FileWrite[]> {
    const note = this.noteOf(taskId);
    return note ? this.recordsOf(taskId).writesAfter(note.written) : Promise.resolve([]);
  }

  private async applyNewWrites(taskId: string): Promise<void> {
    if ((await this.newWrites(taskId)).length === 0) return;
    await this.locked(taskId, async () => {
      for (const write of await this.newWrites(taskId)) {
        const fault = await this.applyWrite(taskId, this.filesOf(taskId).workspace, write);
        await this.saveNote(taskId, { written: write.event });
        if (fault) await this.tell(taskId, `The user's file ${write.path} did not reach the workspace. ${fault}`);
      }
    });
  }

  private async takeBasis({ taskId, root }: TaskDirs): Promise<void> {
    const snapshots = new Snapshots(this.packsOf(taskId, "basis").dir);
    const { id } = await snapshots.take(root, { skips: NOT_OF_BASIS });
    await this.locked(taskId, () => this.saveNote(taskId, { basis: { id, root } }));
  }

  /** Against the other processes of this home. */
  private async locked(taskId: string, work: () => Promise<void>): Promise<void> {
    const unlock = await lockWithin(join(this.filesOf(taskId).dirs.root, `${NOTE}.lock`), Number.POSITIVE_INFINITY);
    await work().finally(unlock);
  }

  private noteOf(taskId: string): Note | undefined {
    try {
      const note: Note = JSON.parse(readFileSync(join(this.filesOf(taskId).dirs.root, NOTE), "utf8"));
      return note.journal === this.journal.id ? note : undefined;
    } catch {
      return undefined;
    }
  }

  private async saveNote(taskId: string, news: Partial<Note>): Promise<void> {
    const path = join(this.filesOf(taskId).dirs.root, NOTE);
    const note: Note = { ...this.noteOf(taskId), ...news, journal: this.journal.id };
    await writeFile(`${path}.part`, JSON.stringify(note), { flush: true });
    await rename(`${path}.part`, path);
  }

  private async tell(taskId: string, text: string): Promise<void> {
    await this.journal.change(taskId, (change) => {
      if (!hasEnded(change.task.status)) change.notice(ROOT_THREAD, text);
    });
  }

  private packsOf(taskId: string, series: Series): Packs {
    return new Packs(this.objects, taskId, this.filesOf(taskId).dirs.root, series);
  }

  private filesOf(taskId: string): TaskFiles {
    return new TaskFiles(this.home.tasksDir, taskId);
  }
}

export async function openSharedFiles(
  { s3, home }: Settings,
  journal: Journal,
  warn: (text: string) => void,
): Promise<SharedFiles> {
  return new SharedFiles(await openObjects(journal.access.db, s3, warn), s3 !== undefined, journal, home);
}
