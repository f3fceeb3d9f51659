import { api, isNotFound } from "../base/api";
import { type Attachment, freePath, reading } from "../composer/attachments";

/** Where each file was put, so that a message that is sent again does not store it twice. */
const uploaded = new WeakMap<File, string>();

/** Gives their paths. None goes over a file of the workspace. */
export async function upload(taskId: string, attachments: Attachment[]): Promise<string[]> {
  const paths: string[] = [];
  for (const attachment of attachments) {
    const path = uploaded.get(attachment.file) ?? (await unusedPath(taskId, attachment.path));
    uploaded.set(attachment.file, path);
    await api.writeFile(taskId, path, new Uint8Array(await reading(attachment, (file) => file.arrayBuffer())));
    paths.push(path);
  }
  return paths;
}

/** Each name is asked for, because the list of files leaves hidden ones out. */
async function unusedPath(taskId: string, wanted: string): Promise<string> {
  for (const taken = new Set<string>(); ; ) {
    const path = freePath(wanted, taken);
    try {
      await api.files.stat(taskId, path);
    } catch (error) {
      if (isNotFound(error)) return path;
      throw error;
    }
  }
}
