// `tenax/tool`. It loads only Zod.
import type { JsonObject } from "../core/json.js";
import type { OwnTool } from "../core/own-tool.js";

export { z } from "zod";
export type { OwnTool as Tool, OwnToolContext as ToolContext, WorkspaceFiles } from "../core/own-tool.js";

/** Gives `run` the types of the schema. The tool is checked when Tenax loads it. */
export function defineTool<Args = JsonObject>(tool: OwnTool<Args>): OwnTool<Args> {
  return tool;
}
