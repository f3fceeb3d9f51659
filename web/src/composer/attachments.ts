import { MAX_BODY_BYTES, MAX_INPUT_FILES } from "@tenax/core/limits";
import { formatBytes } from "@tenax/core/text";
import { language } from "../base/words";
import { words } from "./words";

/** They travel as base64, with the prompt. */
const MAX_BYTES = (MAX_BODY_BYTES * 3) / 4 - 1024 * 1024;

/** What a system leaves in folders, unseen by their owner. */
const LITTER = /^(\.DS_Store|Thumbs\.db|desktop\.ini|__MACOSX)$/;

export interface Attachment {
  path: string;
  file: File;
}

/** Every pasted picture is called image.png, and none may replace another. */
export function freePath(path: string, taken: Set<string>): string {
  let free = path;
  for (let number = 2; taken.has(free); number++) free = path.replace(/(?<=[^/])(\.[^./]+)?$/, `-${number}$&`);
  taken.add(free);
  return free;
}

/** Throws past a limit. */
export function withAdded(attached: Attachment[], more: Attachment[]): Attachment[] {
  const t = words[language.get()];
  if (attached.length + more.length > MAX_INPUT_FILES) throw new Error(t.tooMany(MAX_INPUT_FILES));
  const taken = new Set<string>();
  const all = [...attached, ...more].map(({ path, file }) => ({ path: freePath(path, taken), file }));
  if (all.reduce((sum, { file }) => sum + file.size, 0) > MAX_BYTES)
    throw new Error(t.tooLarge(formatBytes(MAX_BYTES)));
  return all;
}

export const attachmentsOf = (files: Iterable<File>): Attachment[] =>
  [...files].map((file) => ({ path: file.name, file }));

/** What was dropped, with the files inside its folders. It stops once there are too many. */
export async function dropped({ items, files }: DataTransfer): Promise<Attachment[]> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory)) return attachmentsOf(files);
  const found: Attachment[] = [];
  for (const entry of entries) {
    if (found.length > MAX_INPUT_FILES) break;
    if (LITTER.test(entry.name)) continue;
    if (entry.isFile) {
      const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
      found.push({ path: entry.fullPath.slice(1), file });
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const next = () => new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    for (let some = await next(); some.length > 0; some = await next()) entries.push(...some);
  }
  return found;
}

/** Names the file if `read` fails. */
export const reading = <T>({ path, file }: Attachment, read: (file: File) => Promise<T>): Promise<T> =>
  read(file).catch(() => {
    throw new Error(words[language.get()].unreadable(path));
  });
