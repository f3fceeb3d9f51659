// A workspace as a zip, made while it is sent.
import { pipeline } from "node:stream";
import { crc32, createDeflateRaw } from "node:zlib";
import type { Zip, ZipInputFile } from "fflate";
import type { FileTree, WorkspaceEntry } from "../computer/file-tree.js";
import { Refusal } from "../core/errors.js";
import { MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES } from "../core/files.js";
import { formatBytes } from "../core/text.js";

/** Other hidden files, such as .gitignore, are part of the work. */
const SKIPPED = /^(\.git|\.tenax|node_modules|__pycache__|venv)$/;
const NOTE = "TENAX-LEFT-OUT.txt";
const DEFLATED = 8;
const UNIX = 3;
/** The years that a zip's dates can hold. */
const [EARLIEST, LATEST] = [Date.UTC(1980, 0, 2), Date.UTC(2099, 0)];

export async function filesToArchive(workspace: FileTree): Promise<WorkspaceEntry[]> {
  const refuse = (limit: string) =>
    new Refusal("too_large", `The workspace has more than ${limit}, the limit of a zip. Download files one by one.`);
  const files: WorkspaceEntry[] = [];
  let bytes = 0;
  for await (const entry of workspace.walk(".", undefined, SKIPPED)) {
    if (entry.isFolder) continue;
    bytes += entry.size;
    if (bytes > MAX_ARCHIVE_BYTES) throw refuse(formatBytes(MAX_ARCHIVE_BYTES));
    if (files.push(entry) > MAX_ARCHIVE_FILES) throw refuse(`${MAX_ARCHIVE_FILES} files`);
  }
  return files;
}

/** A file that can no longer be read is named in a note inside the zip. */
export async function* zipOf(workspace: FileTree, files: WorkspaceEntry[]): AsyncGenerator<Uint8Array> {
  const { Zip } = await import("fflate");
  const ready: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    ready.push(chunk);
  });
  const faults: string[] = [];
  let room = MAX_ARCHIVE_BYTES;
  for (const { path } of files) {
    const opened = await workspace.open(path).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      faults.push(error.message);
    });
    if (!opened) continue;
    const { file, size, modifiedAt } = opened;
    try {
      if (size > room) {
        faults.push(`${JSON.stringify(path)} grew past the limit of a zip.`);
        continue;
      }
      room -= size;
      const content = size > 0 ? file.createReadStream({ end: size - 1 }) : [];
      for await (const _ of add(zip, path, content, (await file.stat()).mode, modifiedAt)) yield* ready.splice(0);
    } finally {
      await file.close();
    }
  }
  if (faults.length > 0) {
    const note = [Buffer.from(`${faults.join("\n")}\n`)];
    for await (const _ of add(zip, NOTE, note, 0o100644, Date.now())) yield* ready.splice(0);
  }
  zip.end();
  yield* ready;
}

/** Pauses after each piece. zlib works off the event loop, where fflate's own deflater would also keep each file's buffers. */
async function* add(zip: Zip, path: string, content: AsyncIterable<Buffer> | Buffer[], mode: number, time: number) {
  const entry: ZipInputFile = {
    // Windows would take a backslash for a folder's end, and `..\` for a way out.
    filename: path.replaceAll("\\", "_"),
    size: 0,
    crc: 0,
    compression: DEFLATED,
    os: UNIX,
    attrs: (mode & 0o100777) << 16,
    mtime: Math.min(Math.max(time, EARLIEST), LATEST),
  };
  async function* measured() {
    for await (const chunk of content) {
      entry.size += chunk.length;
      entry.crc = crc32(chunk, entry.crc);
      yield chunk;
    }
  }
  zip.add(entry);
  // An error reaches this loop through the last stream.
  for await (const piece of pipeline(measured, createDeflateRaw(), () => {})) yield entry.ondata?.(null, piece, false);
  yield entry.ondata?.(null, new Uint8Array(), true);
}
