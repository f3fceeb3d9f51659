import type { FileInfo } from "../core/task.js";
import type { Transport } from "./transport.js";

export class FileClient {
  constructor(private readonly transport: Transport) {}

  list(taskId: string): Promise<{ files: FileInfo[] }> {
    return this.transport.json("GET", `/v1/tasks/${encodeURIComponent(taskId)}/files`);
  }
}
