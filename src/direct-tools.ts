// The tools that another agent is offered, from the definitions that the worker runs.
import { DIRECT_TOOLS, type OfferedTool } from "./core/direct-calls.js";
import { OPS_KINDS } from "./core/ops.js";
import { CONNECTORS } from "./ops/source.js";
import type { Settings } from "./settings/settings.js";
import { builtInTools } from "./tools/index.js";
import { definitionOf, Toolbox } from "./tools/toolbox.js";

export async function offeredTools(settings: Settings): Promise<OfferedTool[]> {
  const tools = builtInTools(settings);
  for (const kind of OPS_KINDS)
    if (settings.opsServers.some((server) => server.kind === kind))
      tools.push(...(await CONNECTORS[kind]()).createTools(settings));
  return new Toolbox(tools).named(DIRECT_TOOLS).map((tool) => ({
    ...definitionOf(tool),
    // An effect that takes no arguments is that of every call.
    isReadOnly: tool.effect.length === 0 && tool.effect({}) === "read",
  }));
}
