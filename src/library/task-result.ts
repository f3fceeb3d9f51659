// What passes between a team's workflow and Tenax's activities. Temporal refuses a payload of over 2 MB.
import type { EndStatus, FileInfo, NewTask, Task } from "../core/task.js";
import { clip } from "../core/text.js";

/** In bytes of JSON. Together they stay under 1 MB. */
const ROOM = { output: 600_000, answer: 300_000, files: 90_000 };

/** Bytes do not survive Temporal's JSON, so a file is text or base64. */
export interface WorkflowTaskRequest extends Omit<NewTask, "files"> {
  files?: ({ path: string; content: string } | { path: string; base64: string })[];
}

export interface TaskResult<Output = unknown> {
  id: string;
  status: EndStatus;
  reason?: string;
  answer?: string;
  output?: Output;
  verifiedBy?: Task["verifiedBy"];
  files: FileInfo[];
  usage: Pick<Task["usage"], "modelCalls" | "inputTokens" | "outputTokens" | "usd">;
  /** What was too large: an answer or a list is cut short, and an output is left out. The API has the whole. */
  truncated: ("answer" | "output" | "files")[];
}

export interface TenaxActivities {
  tenaxStartTask(request: WorkflowTaskRequest, idempotencyKey: string): Promise<string>;
  tenaxWaitForTask(id: string): Promise<TaskResult>;
  tenaxCancelTask(id: string): Promise<void>;
}

export const jsonBytes = (value: unknown): number => new TextEncoder().encode(JSON.stringify(value)).length;

export function resultOf(task: Task, status: EndStatus): TaskResult {
  const { id, reason, verifiedBy } = task;
  const { modelCalls, inputTokens, outputTokens, usd } = task.usage;
  let { answer, files } = task;
  while (answer && jsonBytes(answer) > ROOM.answer) answer = clip(answer, Math.floor(answer.length * 0.9));
  while (jsonBytes(files) > ROOM.files) files = files.slice(0, Math.floor(files.length * 0.9));
  const kept = { answer, output: jsonBytes(task.output) > ROOM.output ? undefined : task.output, files };
  return {
    ...{ id, status, reason: reason && clip(reason, 1000), verifiedBy, ...kept },
    usage: { modelCalls, inputTokens, outputTokens, usd },
    truncated: (["answer", "output", "files"] as const).filter((part) => kept[part] !== task[part]),
  };
}
