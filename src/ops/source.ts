// The on-call tools. Each kind's code is loaded when a profile first lists one of its tools.
import { type OpsKind, opsKindsIn } from "../core/ops.js";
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
      const kinds = opsKindsIn(wanted?.tools ?? []);
      return { tools: (await Promise.all(kinds.map(toolsOf))).flat(), instructions: [], notices: [] };
    },
    release: async () => {},
    close: async () => {},
  };
}
