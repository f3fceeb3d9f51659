// A snapshot on disk: one file that never changes. It has the chunks that no earlier one had, then a compressed
// listing, then the listing's offset. The listing is whole, or else says what differs from an earlier one.
import { createHash } from "node:crypto";
import { statfsSync } from "node:fs";
import { type FileHandle, mkdir, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { ignoring } from "../../core/errors.js";
import type { Pace } from "./pace.js";

export const CHUNK_BYTES = 1024 ** 2;
export const DRAFTS = "drafts";
const OFFSET_BYTES = 6;
const MOST_SPARED_BYTES = 512 * 1024 ** 2;
/** To open one more pack costs about as much as to read this many lines. */
const LINES_A_PACK = 50;
const LEAST_CHAIN_LINES = 1000;

export type Chunk = [hash: string, pack: string, offset: number, length: number];

export interface FileNode {
  kind: "file";
  mode: number;
  mtime: number;
  /** While it is the same, so is the content. Absent for a file that was too fresh for its times to show a change. */
  stamp?: string;
  /** A number stands for so many zeros. */
  chunks: (Chunk | number)[];
}

export type TreeNode = FileNode | { kind: "folder"; mode: number } | { kind: "link"; target: string };

/** By path, each folder before what is in it. A name need not be UTF-8, so paths and targets are bytes as Latin-1. */
export type Tree = Map<string, TreeNode>;

export interface Listing {
  /** Empty for the listing of nothing, which needs no pack. */
  id: string;
  tree: Tree;
  /** What it took to read, in lines. */
  cost: number;
}

type Line = [path: string, node: TreeNode | null];

export const emptyListing = (): Listing => ({ id: "", tree: new Map(), cost: 0 });
export const sizeOf = (node: TreeNode) =>
  node.kind === "file" ? node.chunks.reduce<number>((sum, each) => sum + (Array.isArray(each) ? each[3] : each), 0) : 0;
export const packPath = (dir: string, id: string) => join(dir, `${id}.pack`);
export const bytesOf = (path: string) => Buffer.from(path, "latin1");
export const latin1Of = (text: string) => Buffer.from(text).toString("latin1");
export const hashOf = (bytes: Buffer) => createHash("sha256").update(bytes).digest("base64url").slice(0, 27);

/** `fetch` is to put in `dir` a pack that may not be there. */
export async function readListing(
  dir: string,
  id: string,
  pace: Pace,
  fetch?: (id: string) => Promise<void>,
): Promise<Listing> {
  const chain: string[][] = [];
  for (let next = id; next; ) {
    await fetch?.(next);
    const [head = "", ...lines] = await linesOf(packPath(dir, next));
    chain.push(lines);
    next = JSON.parse(head).parent;
  }
  const listing = { ...emptyListing(), id };
  for (const lines of chain.reverse()) {
    listing.cost += LINES_A_PACK + lines.length;
    for (const line of lines) {
      const [path, node]: Line = JSON.parse(line);
      if (node) listing.tree.set(path, node);
      else listing.tree.delete(path);
      await pace();
    }
  }
  return listing;
}

async function linesOf(path: string): Promise<string[]> {
  const file = await open(path);
  try {
    const read = async (from: number, to: number) =>
      (await file.read(Buffer.alloc(to - from), 0, to - from, from)).buffer;
    const end = (await file.stat()).size - OFFSET_BYTES;
    const start = (await read(end, end + OFFSET_BYTES)).readUIntBE(0, OFFSET_BYTES);
    if (start > end) throw new Error(`${path} is damaged`);
    return String(await promisify(gunzip)(await read(start, end))).split("\n");
  } finally {
    await file.close();
  }
}

/** Makes its file only if there is something to put in it, and names it only once it is whole. */
export class PackWriter {
  private readonly draft: string;
  private file?: FileHandle;
  private waiting: Buffer[] = [];
  private written = 0;
  private length = 0;
  private known?: Map<string, Chunk>;

  constructor(
    private readonly dir: string,
    private readonly id: string,
    private readonly base: Listing,
    private readonly pace: Pace,
  ) {
    this.draft = packPath(join(dir, DRAFTS), id);
  }

  /** Bytes that the base has anywhere are not stored again, so a move or an append costs little. */
  async add(bytes: Buffer): Promise<Chunk> {
    this.known ??= await this.chunksOfBase();
    const hash = hashOf(bytes);
    const found = this.known.get(hash);
    if (found) return found;
    const chunk: Chunk = [hash, this.id, this.length, bytes.length];
    this.known.set(hash, chunk);
    this.push(Buffer.from(bytes));
    if (this.length - this.written >= 4 * CHUNK_BYTES) await this.flush();
    return chunk;
  }

  /** Gives the id under which `tree` is to be found: the base's, if nothing differs. */
  async finish(tree: Tree): Promise<string> {
    const { base } = this;
    const changes: Line[] = [];
    for (const path of base.tree.keys()) if (!tree.has(path)) changes.push([path, null]);
    for (const [path, node] of tree) {
      const old = base.tree.get(path);
      if (node !== old && JSON.stringify(node) !== JSON.stringify(old)) changes.push([path, node]);
      await this.pace();
    }
    if (changes.length === 0) return base.id;
    // A whole listing now and then keeps the ten-thousandth snapshot as quick to read as the first.
    const isWhole = base.cost + changes.length > 2 * tree.size + LEAST_CHAIN_LINES;
    const lines = [JSON.stringify({ parent: isWhole ? "" : base.id })];
    for (const line of isWhole ? tree : changes) {
      lines.push(JSON.stringify(line));
      await this.pace();
    }
    const offset = Buffer.alloc(OFFSET_BYTES);
    offset.writeUIntBE(this.length, 0, OFFSET_BYTES);
    this.push(await promisify(gzip)(lines.join("\n"), { level: 1 }));
    this.push(offset);
    await (await this.flush()).sync();
    await rename(this.draft, packPath(this.dir, this.id));
    await syncToDisk(this.dir);
    return this.id;
  }

  async close(): Promise<void> {
    if (!this.file) return;
    await this.file.close();
    await rm(this.draft, { force: true });
  }

  private push(bytes: Buffer): void {
    this.waiting.push(bytes);
    this.length += bytes.length;
  }

  private async flush(): Promise<FileHandle> {
    if (!this.file) {
      // One level at a time, so that a task which is being removed does not get its folder back.
      for (const dir of [this.dir, join(this.dir, DRAFTS)]) await mkdir(dir).catch(ignoring("EEXIST"));
      this.file = await open(this.draft, "wx", 0o600);
    }
    const bytes = Buffer.concat(this.waiting.splice(0));
    // The last of the disk is for the work itself.
    const { bavail, blocks, bsize } = statfsSync(this.dir);
    if (blocks > 0 && bavail * bsize - bytes.length < Math.min((blocks * bsize) / 10, MOST_SPARED_BYTES))
      throw Object.assign(new Error("the disk is nearly full"), { code: "ENOSPC" });
    await this.file.writeFile(bytes);
    this.written = this.length;
    return this.file;
  }

  private async chunksOfBase(): Promise<Map<string, Chunk>> {
    const chunks = new Map<string, Chunk>();
    for (const node of this.base.tree.values()) {
      for (const chunk of node.kind === "file" ? node.chunks : [])
        if (Array.isArray(chunk)) chunks.set(chunk[0], chunk);
      await this.pace();
    }
    return chunks;
  }
}

export async function syncToDisk(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}
