import type { JsonObject } from "./json.js";

/** A tool as a model is told of it. */
export interface ToolDefinition {
  name: string;
  description: string;
  parameters: JsonObject;
}
