import type { TaskRecord } from "../core/task-record.js";
import type { Tool } from "../tools/tool.js";

/** The tools of a trial, with those that have recorded results answering from them. */
export function withRecordings(_task: TaskRecord, tools: Tool[]): Tool[] {
  return tools;
}
