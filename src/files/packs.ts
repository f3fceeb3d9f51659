// One series of a task's snapshots in the objects. A pack names the packs that it needs, and only those are ever
// fetched. So what an overtaken host uploads late is never built upon, however its id sorts.
import { randomBytes } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pacer } from "../computer/snapshots/pace.js";
import { DRAFTS, packPath, readListing, type Tree } from "../computer/snapshots/pack.js";
import { type Move, unpack } from "../computer/snapshots/unpack.js";
import { ignoring, Refusal } from "../core/errors.js";
import { type Objects, prefixOfTask } from "../store/objects.js";
import { touch } from "./cache.js";

/** The workspace's, and those of what the work began from. Each is a folder's name too. */
export type Series = "snapshots" | "basis";

const AT_ONCE = 8;
/** Beside a pack that the objects have. */
const SHARED = ".shared";
/** An object whose name ends in the id of the oldest snapshot that retention has left whole. */
const KEPT_FROM = "kept-from-";

export class Packs {
  readonly dir: string;
  private readonly prefix: string;

  /** The local copies are kept under `root`. */
  constructor(
    private readonly objects: Objects,
    taskId: string,
    root: string,
    series: Series,
  ) {
    this.dir = join(root, series);
    this.prefix = `${prefixOfTask(taskId)}${series}/`;
  }

  private async unshared(): Promise<string[]> {
    const names = new Set(await readdir(this.dir).catch(ignoring("ENOENT")));
    return [...names].flatMap((name) => (name.endsWith(".pack") && !names.has(name + SHARED) ? name.slice(0, -5) : []));
  }

  async publish(): Promise<void> {
    await severalAtOnce(await this.unshared(), async (id) => {
      const path = packPath(this.dir, id);
      await this.objects.put(this.keyOf(id), createReadStream(path));
      await writeFile(path + SHARED, "");
    });
  }

  /** Takes no local mark on trust, because it may be of another store. */
  async publishMissing(): Promise<void> {
    const has = new Set(await this.objects.list(this.prefix));
    for (const name of (await readdir(this.dir).catch(ignoring("ENOENT"))) ?? [])
      if (name.endsWith(".pack") && !has.has(this.prefix + name))
        await rm(join(this.dir, name + SHARED), { force: true });
    await this.publish();
  }

  async treeOf(id: string): Promise<Tree> {
    return (await readListing(this.dir, id, pacer(), (each) => this.fetch(each))).tree;
  }

  async unpack(tree: Tree, into: string, move?: Move): Promise<void> {
    await severalAtOnce([...packsOf(tree)], (id) => this.fetch(id));
    await unpack(this.dir, tree, into, pacer(), move);
  }

  /** The objects of this snapshot and of all before it. Undefined if it was not kept. */
  async keysFor(id: string): Promise<string[] | undefined> {
    if (id === "") return [];
    const keys = await this.objects.list(this.prefix);
    const marks = keys.filter((key) => key.startsWith(this.markOf("")));
    if (marks.some((mark) => mark > this.markOf(id)) || !keys.includes(this.keyOf(id))) return undefined;
    return [...marks, ...keys.filter((key) => key.endsWith(".pack") && key <= this.keyOf(id))];
  }

  /** Keeps what that snapshot needs, since it may be the only copy of the files and its host builds on it. */
  async removeBefore(id: string): Promise<void> {
    const keys = await this.objects.list(this.prefix);
    const older = keys.filter((key) => key.endsWith(".pack") && key < this.keyOf(id));
    const done = `${this.prefix}trimmed-for-${id}`;
    if (id === "" || older.length === 0 || keys.includes(done)) return;
    const needed = new Set<string>();
    const { tree } = await readListing(this.dir, id, pacer(), (each) => {
      needed.add(this.keyOf(each));
      return this.fetch(each);
    });
    for (const each of packsOf(tree)) needed.add(this.keyOf(each));
    // First, so that no fork takes a snapshot that is half gone.
    await this.objects.put(this.markOf(id), new Uint8Array());
    await severalAtOnce(
      older.filter((key) => !needed.has(key)),
      (key) => this.objects.removeAll(key),
    );
    await this.objects.put(done, new Uint8Array());
  }

  private markOf(id: string): string {
    return this.prefix + KEPT_FROM + id;
  }

  private keyOf(id: string): string {
    return `${this.prefix}${id}.pack`;
  }

  private async fetch(id: string): Promise<void> {
    const path = packPath(this.dir, id);
    if (await touch(path)) return;
    await mkdir(join(this.dir, DRAFTS), { recursive: true });
    const draft = join(this.dir, DRAFTS, randomBytes(6).toString("hex"));
    try {
      await pipeline(await required(this.objects, this.keyOf(id)), createWriteStream(draft, { mode: 0o600 }));
      await writeFile(path + SHARED, "");
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
  }
}

function packsOf(tree: Tree): Set<string> {
  const ids = new Set<string>();
  for (const node of tree.values())
    for (const chunk of node.kind === "file" ? node.chunks : []) if (Array.isArray(chunk)) ids.add(chunk[1]);
  return ids;
}

export async function required(objects: Objects, key: string): Promise<Readable> {
  const bytes = await objects.get(key);
  if (!bytes) throw new Refusal("conflict", `The task's files are not whole: the object ${key} is gone.`);
  return bytes;
}

export async function severalAtOnce<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  for (let at = 0; at < items.length; at += AT_ONCE) {
    const batch = items.slice(at, at + AT_ONCE).map(work);
    // All must have stopped before a caller tidies up.
    await Promise.allSettled(batch);
    await Promise.all(batch);
  }
}
