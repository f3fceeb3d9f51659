// On a cluster a task's host reads its own folder, and every other machine reads the last snapshot.
import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { TaskDirs } from "../computer/computer.js";
import type { FileTree } from "../computer/file-tree.js";
import { sha256 } from "../computer/hash.js";
import type { FileNode, Tree } from "../computer/snapshots/pack.js";
import { TaskFiles } from "../computer/task-files.js";
import { ROOT_THREAD } from "../core/entries.js";
import { isOutage, Refusal, unlessOver } from "../core/errors.js";
import { type FileInfo, hasEnded } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import type { Home } from "../settings/home.js";
import type { FileWrite } from "../store/file-records.js";
import { placementOf } from "../store/hosts.js";
import type { Journal } from "../store/journal.js";
import { type Objects, prefixOfTask } from "../store/objects.js";
import type { TaskChange } from "../store/task-change.js";
import { Cache } from "./cache.js";
import { prefixOfImages } from "./images.js";
import { NewFolders } from "./new-folders.js";
import { Packs, required, type Series, severalAtOnce } from "./packs.js";
import { RecordedWorkspace } from "./recorded-workspace.js";
import { keyOfWrite, moveOf, type SharedFiles } from "./shared-files.js";
import { Strays } from "./strays.js";
import { cannotFork, type OpenSnapshot, type TaskFolders, type Tie, tellOfWrite, type Upload } from "./task-folders.js";

/** A page asks for many files of one snapshot, and its listing is slow to read. */
const KEPT_LISTINGS = { count: 100, entries: 200_000 };

export class ClusterFolders implements TaskFolders {
  private readonly objects: Objects;
  private readonly cache: Cache;
  private readonly newFolders: NewFolders;
  private readonly strays: Strays;
  private readonly listings = new Map<string, Tree>();

  constructor(
    private readonly home: Home,
    private readonly journal: Journal,
    private readonly shared: SharedFiles,
    private readonly hostId: string,
  ) {
    this.objects = shared.objects;
    this.cache = new Cache(home.file("fetched"));
    this.newFolders = new NewFolders(home, journal);
    this.strays = new Strays(shared.objects, journal);
  }

  async workspace(taskId: string): Promise<FileTree> {
    return (await this.heldHere(taskId))?.workspace ?? this.recorded(taskId);
  }

  async withFolder<T>(taskId: string, use: (dirs: TaskDirs) => Promise<T>): Promise<T> {
    const held = await this.heldHere(taskId);
    if (held) return use(held.dirs);
    const records = this.shared.recordsOf(taskId);
    const snapshot = await records.snapshot();
    return this.cache.withDraft(taskId, async ({ dirs, workspace }) => {
      const tree = await this.listingOf(taskId, snapshot.id);
      await this.packsOf(taskId).unpack(tree, dirs.workspace, moveOf(snapshot, dirs.root));
      const basis = this.packsOf(taskId, "basis");
      const nodes = [...(await basis.treeOf(snapshot.basis?.id ?? ""))];
      await basis.unpack(new Map(nodes.filter(([path]) => path.startsWith("baseline"))), dirs.root);
      for (const write of await records.writesAfter(snapshot.written))
        await this.shared.applyWrite(taskId, workspace, write);
      return use(dirs);
    });
  }

  async snapshot(taskId: string, id: string): Promise<OpenSnapshot | undefined> {
    const packs = this.packsOf(taskId);
    if (!(await packs.keysFor(id))) return undefined;
    return { tree: await this.listingOf(taskId, id), unpack: (part, into) => packs.unpack(part, into) };
  }

  async write(taskId: string, upload: Upload): Promise<FileInfo> {
    // The host's own folder may have links that no snapshot has yet.
    const path = (await (await this.heldHere(taskId))?.workspace.resolve(upload.path)) || upload.path;
    const write = await this.send(taskId, await this.recorded(taskId), { ...upload, path });
    await this.journal.change(taskId, (change) => addWrite(change, write));
    return { path: write.path, size: write.size };
  }

  making(taskId: string, make: (files: TaskFiles) => Promise<boolean>): Promise<boolean> {
    return this.strays.guarding(taskId, () => this.newFolders.making(taskId, make));
  }

  async handOver(taskId: string): Promise<Tie> {
    const snapshot = await this.shared.record(taskId, { withBasis: true });
    if ("fault" in snapshot)
      throw new Refusal("too_large", `No task was made, because its files could not be recorded: ${snapshot.fault}.`);
    // Before the task is stored, because a worker of this home may then restore it at once.
    await this.filesOf(taskId).remove();
    return (change) => change.addSnapshot(snapshot, ROOT_THREAD, true);
  }

  /** The fork gets objects of its own, so that neither task needs the other. */
  async fork(source: TaskRecord, event: number, taskId: string, uploads: Upload[]) {
    const last = await this.journal.historyOf(source.id).snapshotAt(event);
    const isExact = last !== undefined && "id" in last;
    if (!isExact && !(hasEnded(source.status) && event === source.lastEvent)) throw cannotFork(event, last);
    const records = this.shared.recordsOf(source.id);
    const snapshot = await records.snapshot(event);
    const packs = await this.packsOf(source.id).keysFor(snapshot.id);
    if (!packs) throw cannotFork(event, last);
    const workspace = await this.recorded(source.id, event);
    const writes: FileWrite[] = [];
    for (const upload of uploads) writes.push(await this.send(taskId, workspace, upload));

    const from = prefixOfTask(source.id);
    const keys = [
      ...packs,
      ...((await this.packsOf(source.id, "basis").keysFor(snapshot.basis?.id ?? "")) ?? []),
      ...(await records.writesAfter(0, event)).map(({ object }) => keyOfWrite(source.id, object)),
      ...(await this.objects.list(prefixOfImages(source.id))),
    ];
    await severalAtOnce(keys, async (key) =>
      this.objects.put(prefixOfTask(taskId) + key.slice(from.length), await required(this.objects, key)),
    );
    const tie: Tie = async (change) => {
      for (const write of writes) await addWrite(change, write);
    };
    return { leftOut: isExact ? snapshot.leftOut : "what changed after the last snapshot", tie };
  }

  async removeTask(taskId: string): Promise<void> {
    // The row goes first, or a task that is still there could have lost its files. The mark sees to the rest.
    await this.strays.mark(taskId);
    await this.journal.remove(taskId);
    await this.cache.drop(taskId);
    await this.shared.remove(taskId).catch((error) => {
      if (!isOutage(error)) throw error;
    });
  }

  async removeSnapshots(taskId: string): Promise<void> {
    const { id } = await this.shared.recordsOf(taskId).snapshot();
    await this.cache.using(taskId, () => this.packsOf(taskId).removeBefore(id));
  }

  async tidy(): Promise<void> {
    await this.cache.trim();
    await this.newFolders.sweep();
    await this.strays.sweep();
  }

  private async heldHere(taskId: string): Promise<TaskFiles | undefined> {
    if (!this.shared.hasCopy(taskId) || (await placementOf(this.journal.access, taskId))?.host !== this.hostId)
      return undefined;
    await this.shared.catchUp(taskId);
    return this.filesOf(taskId);
  }

  private async recorded(taskId: string, atEvent?: number): Promise<RecordedWorkspace> {
    const records = this.shared.recordsOf(taskId);
    const { id, root = this.filesOf(taskId).dirs.root, written } = await records.snapshot(atEvent);
    const tree = await this.listingOf(taskId, id);
    const workspace = new RecordedWorkspace(join(root, "workspace"), tree, (file) => this.fetch(taskId, file));
    // The host skips a write too, if the agent has put something else in its way.
    for (const write of await records.writesAfter(written, atEvent)) await workspace.lay(write).catch(unlessOver);
    return workspace;
  }

  private fetch(taskId: string, file: FileNode | FileWrite): Promise<string> {
    if ("object" in file)
      return this.cache.file(taskId, file.object, async (folder) =>
        pipeline(
          await required(this.objects, keyOfWrite(taskId, file.object)),
          createWriteStream(join(folder, file.object)),
        ),
      );
    const name = sha256(JSON.stringify([file.mode, file.chunks]));
    return this.cache.file(taskId, name, (folder) => this.packsOf(taskId).unpack(new Map([[name, file]]), folder));
  }

  private async send(taskId: string, workspace: RecordedWorkspace, { path, bytes }: Upload): Promise<FileWrite> {
    const write = await workspace.lay({ event: 0, path, size: bytes.length, at: Date.now(), object: randomUUID() });
    await this.objects.put(keyOfWrite(taskId, write.object), bytes);
    return write;
  }

  private async listingOf(taskId: string, id: string): Promise<Tree> {
    const key = `${taskId}/${id}`;
    const tree = this.listings.get(key) ?? (await this.cache.using(taskId, () => this.packsOf(taskId).treeOf(id)));
    this.listings.delete(key);
    let entries = [...this.listings.values()].reduce((sum, { size }) => sum + size, tree.size);
    for (const [oldest, { size }] of this.listings) {
      if (entries <= KEPT_LISTINGS.entries && this.listings.size < KEPT_LISTINGS.count) break;
      this.listings.delete(oldest);
      entries -= size;
    }
    this.listings.set(key, tree);
    return tree;
  }

  private packsOf(taskId: string, series: Series = "snapshots"): Packs {
    return new Packs(this.objects, taskId, this.cache.rootOf(taskId), series);
  }

  private filesOf(taskId: string): TaskFiles {
    return new TaskFiles(this.home.tasksDir, taskId);
  }
}

async function addWrite(change: TaskChange, { event: _, ...write }: FileWrite): Promise<void> {
  const { db, encode } = change.access;
  const row = { task_id: change.task.id, after_event: change.task.lastEvent, body: encode(write) };
  await db.insertInto("file_writes").values(row).execute();
  tellOfWrite(change, write);
}
