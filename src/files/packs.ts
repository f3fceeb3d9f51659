// One series of a task's snapshots in the objects. A pack names the packs that it needs, and only those are ever
// fetched. So what an overtaken host uploads late is never built upon, however its id sorts.
import { randomBytes } from "node:crypto";
import { createReadStream, createWriteStream, existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { pacer } from "../computer/snapshots/pace.js";
import { DRAFTS, packPath, readListing, type Tree } from "../computer/snapshots/pack.js";
import { type Move, unpack } from "../computer/snapshots/unpack.js";
import { ignoring, Refusal } from "../core/errors.js";
import { type Objects, prefixOfTask } from "../store/objects.js";

/** The workspace's, and those of what the work began from. Each is a folder's name too. */
export type Series = "snapshots" | "basis";

const AT_ONCE = 8;
/** Beside a pack that the objects have. */
const SHARED = ".shared";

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

  async unshared(): Promise<string[]> {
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

  async treeOf(id: string): Promise<Tree> {
    return (await readListing(this.dir, id, pacer(), (each) => this.fetch(each))).tree;
  }

  async unpack(tree: Tree, into: string, move?: Move): Promise<void> {
    await severalAtOnce([...packsOf(tree)], (id) => this.fetch(id));
    await unpack(this.dir, tree, into, pacer(), move);
  }

  private keyOf(id: string): string {
    return `${this.prefix}${id}.pack`;
  }

  private async fetch(id: string): Promise<void> {
    const path = packPath(this.dir, id);
    if (existsSync(path)) return;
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
