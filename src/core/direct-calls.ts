// Tenax's own tools, called by another agent in place of Tenax's model.
import type { JsonObject } from "./json.js";
import type { PendingItem } from "./task.js";

export interface OfferedTool {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: JsonObject;
  isReadOnly: boolean;
}

export interface DirectCall {
  /** The task whose workspace it runs in. Default: a new one. */
  taskId?: string;
  name: string;
  arguments: JsonObject;
}

export interface CallState {
  taskId: string;
  callId: string;
  /** Once it has ended. */
  result?: { text: string; isError: boolean; images: { mediaType: string; base64: string }[] };
  /** What it waits for. */
  pending?: PendingItem;
}
