// The on-call tools. Each kind's code is loaded when a profile first lists one of its tools.
import { isAmong } from "../core/agents.js";
import { OPS_KINDS, OPS_TOOLS, type OpsKind } from "../core/ops.js";
import type { Settings } from "../settings/settings.js";
import type { Tool, ToolSource } from "../tools/tool.js";

export const CONNECTORS = {
  flink: () => import("./flink/index.js"),
  hertzbeat: () => import("./hertzbeat/index.js"),
  prometheus: () => import("./prometheus/index.js"),
};

export function opsSource(settings: Settings): ToolSource {
  const loaded: Partial<Record<OpsKind, Promise<Tool[]>>> = {};
  const toolsOf = (kind: OpsKind) =>
    (loaded[kind] ??= CONNECTORS[kind]().then(({ createTools }) => createTools(settings)));
  return {
    async list(_taskId, _signal, wanted) {
      // `*` was written before there were such tools, and does not stand for them.
      const patterns = wanted?.tools.filter((pattern) => pattern !== "*") ?? [];
      const kinds = OPS_KINDS.filter((kind) => OPS_TOOLS[kind].some((name) => isAmong(patterns, name)));
      return { tools: (await Promise.all(kinds.map(toolsOf))).flat(), instructions: [], notices: [] };
    },
    release: async () => {},
    close: async () => {},
  };
}
