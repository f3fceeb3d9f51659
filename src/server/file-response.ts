import { Readable } from "node:stream";
import type { Context } from "hono";
import { getMimeType } from "hono/utils/mime";
import type { FileTree } from "../computer/file-tree.js";

export type OpenFile = Awaited<ReturnType<FileTree["open"]>>;

export const ANY_BYTES = "application/octet-stream";

/** With no charset, which a name does not tell. */
export const typeOfName = (path: string): string | undefined => getMimeType(path)?.split(";")[0];

/** Streams a file as it was when opened, and closes it. */
export async function fileResponse(
  c: Context,
  { file, size, modifiedAt }: OpenFile,
  given: Record<string, string>,
): Promise<Response> {
  const headers = { ...given, "content-length": String(size), etag: `"${size}-${modifiedAt}"` };
  if (size > 0 && c.req.method !== "HEAD") {
    const stream = file.createReadStream({ start: 0, end: size - 1 });
    return new Response(Readable.toWeb(stream) as ReadableStream, { headers });
  }
  await file.close();
  return new Response(null, { headers });
}
