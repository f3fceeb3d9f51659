// A workspace as git would see it. Git itself never looks there: it would trust what untrusted code has written.
// Like `Workspace`, this follows no link and waits on no FIFO. It also takes hidden names, links and names in any encoding.
import { createHash } from "node:crypto";
import { closeSync, constants, existsSync, fstatSync, openSync, readlinkSync, readSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { setImmediate as breathe } from "node:timers/promises";
import { codeOf, Refusal } from "../../core/errors.js";
import { MAX_REPOSITORY_FILES } from "../../core/repository.js";
import { bytesOf, fromByteString, toByteString } from "./git.js";
import type { IgnoreRules } from "./ignore-rules.js";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;
const CAN_PIN = existsSync("/proc/self/fd");
const CHUNK_BYTES = 1024 ** 2;
const MAX_RULES_BYTES = 1024 ** 2;
const MAX_DEPTH = 100;
/** Git takes no path with one of the first names. The others are Tenax's own. */
const NEVER = /(^|[/\\])(\.git[. ]*|git~1|\.tenax-[\da-f]{12})($|[/\\])|^\.tenax($|\/)/i;
/** Many repositories have no rule for these. */
const INSTALLED = /(^|\/)(node_modules|__pycache__|\.?venv)$/;

export const LINK_MODE = "120000";

export interface ScannedFile {
  path: string;
  mode: string;
  size: number;
  /** Exactly `size` bytes. It works until the scan moves on. */
  chunks(): AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** The `known` files that are there and, with `rules`, all others that are not ignored. */
export async function* scan(root: string, known: Iterable<string>, rules?: IgnoreRules): AsyncGenerator<ScannedFile> {
  const files = new Set(known);
  const folders = new Set<string>();
  for (const path of files)
    for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) folders.add(path.slice(0, end));
  let seen = 0;

  async function* visit(location: string, folder: string, depth: number): AsyncGenerator<ScannedFile> {
    if (depth > MAX_DEPTH) throw new Refusal("too_large", `The workspace is more than ${MAX_DEPTH} folders deep.`);
    const fd = attempt(folder, () => openSync(bytesOf(location), O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
    if (fd === undefined) return;
    try {
      const pinned = CAN_PIN ? `/proc/self/fd/${fd}` : location;
      const entries = (await readdir(bytesOf(pinned), { withFileTypes: true, encoding: "latin1" }))
        .filter((each) => each.isFile() || each.isDirectory() || each.isSymbolicLink())
        .map((each) => ({ each, path: folder + each.name, isFolder: each.isDirectory() }))
        .filter(({ path }) => !NEVER.test(path));
      if (entries.some(({ each }) => each.name === ".gitignore")) {
        for (const file of fileAt(`${pinned}/.gitignore`, `${folder}.gitignore`))
          if (file.size <= MAX_RULES_BYTES) await rules?.add(folder, await contentOf(file));
      }
      const isKnown = ({ path, isFolder }: (typeof entries)[number]) => (isFolder ? folders : files).has(path);
      const others = entries.filter((entry) => !isKnown(entry) && !INSTALLED.test(entry.path));
      const ignored = await rules?.ignored(others);
      const added = ignored ? others.filter(({ path }) => !ignored.has(path)) : [];
      for (const { each, path, isFolder } of [...entries.filter(isKnown), ...added]) {
        if (++seen > 3 * MAX_REPOSITORY_FILES)
          throw new Refusal("too_large", "The workspace has too many files that are not ignored.");
        if (seen % 100 === 0) await breathe();
        const inner = `${pinned}/${each.name}`;
        if (isFolder) yield* visit(inner, `${path}/`, depth + 1);
        else yield* (each.isSymbolicLink() ? linkAt : fileAt)(inner, path);
      }
    } finally {
      closeSync(fd);
    }
  }
  yield* visit(toByteString(root), "", 0);
}

function* linkAt(location: string, path: string): Generator<ScannedFile> {
  const target = attempt(path, () => readlinkSync(bytesOf(location), "buffer"));
  if (target) yield { path, mode: LINK_MODE, size: target.length, chunks: () => [target] };
}

// Synchronous calls, because most files are small, and a round through the thread pool takes longer than reading one.
function* fileAt(location: string, path: string): Generator<ScannedFile> {
  const fd = attempt(path, () => openSync(bytesOf(location), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
  if (fd === undefined) return;
  try {
    const stats = fstatSync(fd);
    const { size } = stats;
    const chunks = async function* () {
      for (let offset = 0; offset < size; offset += CHUNK_BYTES) {
        const chunk = Buffer.alloc(Math.min(CHUNK_BYTES, size - offset));
        if (readSync(fd, chunk, 0, chunk.length, offset) < chunk.length)
          throw new Refusal("conflict", `${JSON.stringify(fromByteString(path))} changed as it was read. Try again.`);
        yield chunk;
        if (chunk.length === CHUNK_BYTES) await breathe();
      }
    };
    if (stats.isFile()) yield { path, mode: stats.mode & 0o100 ? "100755" : "100644", size, chunks };
  } finally {
    closeSync(fd);
  }
}

/** Gives nothing for what has gone, or has become something else, since its folder was read. */
function attempt<T>(path: string, open: () => T): T | undefined {
  try {
    return open();
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ELOOP|EINVAL|ENXIO)$/.test(codeOf(error) ?? "")) return undefined;
    if (codeOf(error) !== "EACCES") throw error;
    throw new Refusal("conflict", `${JSON.stringify(fromByteString(path))} is closed by its permissions.`);
  }
}

async function contentOf(file: ScannedFile): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of file.chunks()) chunks.push(chunk);
  return Buffer.concat(chunks);
}

/** The name that git gives to the file's content. */
export async function objectIdOf(file: ScannedFile): Promise<string> {
  const hash = createHash("sha1").update(`blob ${file.size}\0`);
  for await (const chunk of file.chunks()) hash.update(chunk);
  return hash.digest("hex");
}
