// The journal keeps a task's images. Where there is S3 it keeps only their rows, with no bytes.
import { buffer } from "node:stream/consumers";
import { imageRef } from "../computer/hash.js";
import type { Image, ImageRef } from "../core/images.js";
import { prefixOfTask } from "../store/objects.js";
import type { JournalReader } from "../store/reader.js";
import { required } from "./packs.js";
import type { SharedFiles } from "./shared-files.js";

/** The arguments of `addImage`. */
export type StoredImage = { ref: ImageRef; bytes: Uint8Array };

export const prefixOfImages = (taskId: string) => `${prefixOfTask(taskId)}images/`;

/** Before the transaction that adds them. With a `signal`, this and `readImage` wait for a store that is down. */
export async function storeImages(
  shared: SharedFiles | undefined,
  taskId: string,
  images: Image[],
  signal?: AbortSignal,
): Promise<StoredImage[]> {
  const hashed = images.map((image) => ({ ref: imageRef(image), bytes: image.bytes }));
  if (!shared?.isOnS3) return hashed;
  for (const { ref, bytes } of hashed)
    await shared.waiting(taskId, signal, () => shared.objects.put(prefixOfImages(taskId) + ref.hash, bytes));
  return hashed.map(({ ref }) => ({ ref, bytes: new Uint8Array() }));
}

/** As base64. */
export async function readImage(
  { journal, sharedFiles: shared }: { journal: JournalReader; sharedFiles?: SharedFiles },
  taskId: string,
  hash: string,
  signal?: AbortSignal,
): Promise<string> {
  const { base64 } = await journal.image(taskId, hash);
  if (base64 || !shared) return base64;
  const read = async () => buffer(await required(shared.objects, prefixOfImages(taskId) + hash));
  return (await shared.waiting(taskId, signal, read)).toString("base64");
}
