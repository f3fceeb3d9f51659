import {
  chmodSync,
  closeSync,
  fchmodSync,
  ftruncateSync,
  futimesSync,
  mkdirSync,
  openSync,
  readSync,
  symlinkSync,
  writeSync,
} from "node:fs";
import type { Pace } from "./pace.js";
import { bytesOf, type Chunk, type FileNode, hashOf, latin1Of, packPath, type Tree } from "./pack.js";

/** An absolute link into the folder `from` is made to lead into `to`, so that a copy cannot change its original. */
export interface Move {
  from: string;
  to: string;
}

/** Makes the tree in `root`, which has none of its names, and which nothing else writes to yet. */
export async function unpack(dir: string, tree: Tree, root: string, pace: Pace, move?: Move): Promise<void> {
  const chunks = new ChunkReader(dir);
  const placeOf = (path: string) => bytesOf(`${latin1Of(root)}/${path}`);
  const folders = new Map<string, number>();
  mkdirSync(root, { recursive: true });
  try {
    for (const [path, node] of tree) {
      const cut = path.lastIndexOf("/");
      if (cut >= 0 && !folders.has(path.slice(0, cut))) throw new Error(`A snapshot in ${dir} is damaged`);
      if (node.kind === "file") await writeFile(placeOf(path), node, chunks, pace);
      else if (node.kind === "link") symlinkSync(bytesOf(moved(node.target, move)), placeOf(path));
      else {
        mkdirSync(placeOf(path));
        folders.set(path, node.mode);
      }
      await pace();
    }
  } finally {
    chunks.close();
  }
  // Last, because a folder's mode may forbid writing in it.
  for (const [path, mode] of [...folders].reverse()) {
    chmodSync(placeOf(path), mode & 0o777);
    await pace();
  }
}

function moved(target: string, move: Move | undefined): string {
  const from = move && latin1Of(move.from);
  return from && `${target}/`.startsWith(`${from}/`) ? latin1Of(move.to) + target.slice(from.length) : target;
}

async function writeFile(place: Buffer, node: FileNode, chunks: ChunkReader, pace: Pace): Promise<void> {
  const fd = openSync(place, "wx");
  try {
    let at = 0;
    for (const chunk of node.chunks) {
      if (typeof chunk === "number") at += chunk;
      else {
        const bytes = chunks.read(chunk);
        for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done, bytes.length - done, at + done);
        at += bytes.length;
        await pace();
      }
    }
    if (typeof node.chunks.at(-1) === "number") ftruncateSync(fd, at);
    fchmodSync(fd, node.mode & 0o777);
    futimesSync(fd, new Date(), node.mtime / 1000);
  } finally {
    closeSync(fd);
  }
}

class ChunkReader {
  private open?: { pack: string; fd: number };

  constructor(private readonly dir: string) {}

  read([hash, pack, offset, length]: Chunk): Buffer {
    const path = packPath(this.dir, pack);
    if (this.open?.pack !== pack) this.close();
    this.open ??= { pack, fd: openSync(path, "r") };
    const bytes = Buffer.allocUnsafe(length);
    if (readSync(this.open.fd, bytes, 0, length, offset) < length || hashOf(bytes) !== hash)
      throw new Error(`${path} is damaged`);
    return bytes;
  }

  close(): void {
    if (this.open) closeSync(this.open.fd);
    this.open = undefined;
  }
}
