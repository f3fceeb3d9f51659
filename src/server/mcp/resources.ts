// A task's files, as resources.
import { isUtf8 } from "node:buffer";
import type {
  ListResourcesResult,
  ReadResourceResult,
  Resource,
  ResourceTemplate,
} from "@modelcontextprotocol/sdk/types.js";
import { tryDecode } from "hono/utils/url";
import { Refusal } from "../../core/errors.js";
import type { FileInfo } from "../../core/task.js";
import { clip } from "../../core/text.js";
import { encodePath, fileUrl } from "../addresses.js";
import { ANY_BYTES, typeOfName } from "../file-response.js";
import type { Visit } from "./visit.js";

/** In base64 it still fits the 10 MiB that clients take as one message. */
const MAX_BYTES = 5 * 1024 * 1024;
const TASKS_A_PAGE = 20;
const FILE_URI = /^tenax:\/\/tasks\/([\w-]+)\/files\/(.+)$/s;

export const FILE_TEMPLATE: ResourceTemplate = {
  uriTemplate: "tenax://tasks/{taskId}/files/{+path}",
  name: "file",
  description: "Any file in a task's workspace, also while it runs",
};

export const fileUri = (taskId: string, path: string) => `tenax://tasks/${taskId}/files/${encodePath(path)}`;

export function resourceOf(taskId: string, { path, size }: FileInfo): Resource {
  return { uri: fileUri(taskId, path), name: path, mimeType: typeOfName(path), size };
}

/** What tasks have handed back, the newest task first. */
export async function listFiles({ tasks }: Visit, cursor: string | undefined): Promise<ListResourcesResult> {
  const page = await tasks.list({ limit: TASKS_A_PAGE, before: cursor });
  const resources = page.tasks.flatMap(({ id, files }) =>
    files.map((file) => ({ ...resourceOf(id, file), description: `Made by the task ${id}` })),
  );
  return { resources, nextCursor: page.next };
}

export async function readFile({ tasks, origin }: Visit, uri: string): Promise<ReadResourceResult> {
  const [, taskId, encoded] = FILE_URI.exec(uri) ?? [];
  if (!taskId || !encoded)
    throw new Refusal("not_found", `There is no resource ${clip(uri, 200)}. A file is ${FILE_TEMPLATE.uriTemplate}.`);
  const path = tryDecode(encoded, decodeURIComponent);
  const bytes = await (await tasks.workspace(taskId)).read(path, MAX_BYTES).catch((error) => {
    if (!(error instanceof Refusal) || error.kind !== "too_large") throw error;
    throw new Refusal(
      "too_large",
      `${error.message} Download it, with the token, from ${fileUrl(origin, taskId, path)}`,
    );
  });
  const content =
    isUtf8(bytes) && !bytes.includes(0)
      ? { mimeType: typeOfName(path) ?? "text/plain", text: String(bytes) }
      : { mimeType: typeOfName(path) ?? ANY_BYTES, blob: bytes.toString("base64") };
  return { contents: [{ uri, ...content }] };
}
