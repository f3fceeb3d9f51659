// A task's answer and files, as A2A's artifacts.
import type { Artifact, Part } from "@a2a-js/sdk";
import { unlessOver } from "../../core/errors.js";
import type { Task } from "../../core/task.js";
import type { TaskService } from "../../tasks/service.js";
import { fileUrl } from "../addresses.js";
import { ANY_BYTES, typeOfName } from "../file-response.js";

export interface Viewer {
  tasks: TaskService;
  /** Where the client reaches this server. */
  origin: string;
}

/** Past these, a file goes as its address. */
const INLINE_BYTES = { file: 1024 * 1024, task: 8 * 1024 * 1024 };

const part = (content: Part["content"], mediaType: string, filename = ""): Part => ({
  content,
  mediaType,
  filename,
  metadata: undefined,
});
export const textPart = (value: string): Part => part({ $case: "text", value }, "text/markdown");
export const dataPart = (value: unknown): Part => part({ $case: "data", value }, "application/json");

const artifact = (artifactId: string, name: string, parts: Part[]): Artifact => ({
  ...{ artifactId, name, parts },
  ...{ description: "", metadata: undefined, extensions: [] },
});

export async function artifactsOf({ tasks, origin }: Viewer, task: Task, form: "whole" | "links"): Promise<Artifact[]> {
  const { id, status, answer, output, files, endedAt } = task;
  if (!endedAt) return [];
  const said = [...(answer ? [textPart(answer)] : []), ...(output === undefined ? [] : [dataPart(output)])];
  const artifacts = status === "completed" && said.length > 0 ? [artifact("answer", "answer", said)] : [];
  const workspace = await tasks.workspace(id);
  let room = form === "whole" ? INLINE_BYTES.task : -1;
  for (const { path } of files) {
    const bytes =
      room < 0 ? undefined : await workspace.read(path, Math.min(room, INLINE_BYTES.file)).catch(unlessOver);
    room -= bytes?.length ?? 0;
    const url = fileUrl(origin, id, path);
    const content = bytes ? { $case: "raw" as const, value: bytes } : { $case: "url" as const, value: url };
    const type = typeOfName(path) ?? ANY_BYTES;
    artifacts.push(artifact(`file:${path}`, path, [part(content, type, path)]));
  }
  return artifacts;
}
