// Files on their way in from a chat, and out to it.
import { basename } from "node:path";
import { Refusal } from "../../core/errors.js";
import type { FileInfo } from "../../core/task.js";
import { oneLine, sliceText } from "../../core/text.js";
import type { Received } from "./chat.js";
import type { Words } from "./words.js";

const MAX_FILES = 10;
const MAX_BYTES_IN = 50 * 1024 ** 2;
export const MAX_BYTES_OUT = 20 * 1024 ** 2;
const CHART_SOURCE = /\.(svg|vl\.json)$/;

export interface Attachment {
  path: string;
  bytes: Buffer;
}

export async function loadAttachments(files: Received["files"], words: Words): Promise<Attachment[]> {
  if (files.length > MAX_FILES) throw new Refusal("too_large", words.tooManyFiles(MAX_FILES));
  const loaded: Attachment[] = [];
  let room = MAX_BYTES_IN;
  for (const file of files) {
    const bytes = await file.load(room).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      const why = oneLine(error.message, 200);
      throw new Refusal("invalid", words.fileNotLoaded(plainName(file.name), why));
    });
    room -= bytes.length;
    // A service may learn the name only by loading the file.
    let path = plainName(file.name);
    while (loaded.some((each) => each.path === path)) path = `${loaded.length + 1}-${path}`;
    loaded.push({ path, bytes: Buffer.from(bytes) });
  }
  return loaded;
}

/** Never a folder, a hidden file, or a name too long for the disk. */
const plainName = (name: string) =>
  sliceText(basename(name.replaceAll("\\", "/")).replace(/\p{Cc}/gu, ""), -70).replace(/^[.\s]+/, "") || "file";

/** Of a chart's three files, a chat can show only the picture. */
export function resultsAmong(files: FileInfo[]): { sent: FileInfo[]; left: FileInfo[] } {
  const paths = new Set(files.map(({ path }) => path));
  const isBesidePicture = (path: string) => CHART_SOURCE.test(path) && paths.has(path.replace(CHART_SOURCE, ".png"));
  const wanted = files.filter(({ path, size }) => size > 0 && !isBesidePicture(path));
  const sent = wanted.filter(({ size }) => size <= MAX_BYTES_OUT).slice(0, MAX_FILES);
  return { sent, left: wanted.filter((file) => !sent.includes(file)) };
}
