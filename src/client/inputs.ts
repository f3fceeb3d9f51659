import { isObject } from "../core/json.js";
import type { NewTask } from "../core/task.js";

/** `btoa` takes text, which is made from this many bytes at a time. */
const CHUNK_BYTES = 8192;

/** Text is stored as UTF-8. A browser's `File` is a `Blob`. */
export type InputFile = { path: string; content: string | Uint8Array | Blob } | { path: string; base64: string };

export interface TaskRequest extends Omit<NewTask, "files"> {
  files?: InputFile[];
}

export async function newTaskOf(request: TaskRequest): Promise<NewTask> {
  if (typeof request !== "object") throw new TypeError('A task is an object, as in { prompt: "…" }.');
  const { files, ...task } = request;
  return files ? { ...task, files: await Promise.all(files.map(encoded)) } : task;
}

async function encoded(file: InputFile): Promise<{ path: string; base64: string }> {
  if (!isObject(file) || !("content" in file || "base64" in file))
    throw new TypeError("A file is { path, content }. The client reads nothing from disk.");
  if (!("content" in file)) return file;
  const bytes = await bytesOf(file);
  let binary = "";
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
    binary += Reflect.apply(String.fromCharCode, undefined, bytes.subarray(at, at + CHUNK_BYTES));
  return { path: file.path, base64: btoa(binary) };
}

async function bytesOf({ path, content }: Extract<InputFile, { content: unknown }>): Promise<Uint8Array> {
  if (typeof content === "string") return new TextEncoder().encode(content);
  if (content instanceof Blob) return new Uint8Array(await content.arrayBuffer());
  if (ArrayBuffer.isView(content)) return new Uint8Array(content.buffer, content.byteOffset, content.byteLength);
  throw new TypeError(`The content of the file ${JSON.stringify(path)} must be a string, a Uint8Array or a Blob.`);
}
