import type { FileList, Preview } from "../core/files.js";
import { ApiError, type Transport, taskPath } from "./transport.js";

export class FileClient {
  constructor(private readonly transport: Transport) {}

  list(taskId: string): Promise<FileList> {
    return this.transport.json("GET", taskPath(taskId, "files"));
  }

  /** `version` changes whenever the file is written. */
  async stat(taskId: string, path: string): Promise<{ size: number; version: string }> {
    const headers = await this.head(taskPath(taskId, "files", path));
    return { size: Number(headers.get("content-length")), version: headers.get("etag") ?? "" };
  }

  /** Throws if the workspace is too large for a zip. */
  async checkArchive(taskId: string): Promise<void> {
    await this.head(taskPath(taskId, "archive"));
  }

  preview(taskId: string, options: { scripts?: boolean } = {}): Promise<Preview> {
    return this.transport.json("POST", taskPath(taskId, "previews"), options);
  }

  private async head(path: string): Promise<Headers> {
    const response = await this.transport.request(path, { method: "HEAD" }).catch((error) => {
      if (!(error instanceof ApiError)) throw error;
      // Only a body names the cause.
      return this.transport.request(path);
    });
    await response.body?.cancel();
    return response.headers;
  }
}
