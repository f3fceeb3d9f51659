// Tenax's own tools, called by another agent in place of Tenax's model.
import type { JsonObject } from "./json.js";
import { OPS_TOOLS } from "./ops.js";
import type { PendingItem } from "./task.js";
import type { ToolDefinition } from "./tool-definition.js";

/** The tools that another agent may call, in the sets that it asks for. */
export const TOOL_SETS: Record<string, string[]> = {
  shell: ["bash", "job"],
  python: ["python_execute"],
  editor: ["str_replace_editor"],
  data: ["sql", "chart", "compare"],
  ...OPS_TOOLS,
};
export const DIRECT_TOOLS = Object.values(TOOL_SETS).flat();

export interface OfferedTool extends ToolDefinition {
  isReadOnly: boolean;
}

export interface DirectCall {
  /** One of the caller's workspaces by its name, or a task's. */
  place: { workspace: string } | { taskId: string };
  name: string;
  arguments: JsonObject;
}

/** A call is one turn of a task. */
export interface CallId {
  taskId: string;
  turn: number;
}

export interface CallResult {
  text: string;
  isError: boolean;
  images: { mediaType: string; base64: string }[];
  /** What people wrote to the task between the call before and this one. */
  messages: string[];
}

/** Until it has a result: why its task waits, and for whom. That may be on behalf of an earlier call. */
export type CallState = { result: CallResult } | { reason?: string; pending?: PendingItem };
