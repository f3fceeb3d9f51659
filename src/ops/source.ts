// The on-call tools. Each kind's code is loaded when a profile first lists one of its tools.
import { OPS_NAMES, type OpsKind, opsKindsIn } from "../core/ops.js";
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
  const isConfigured = (kind: OpsKind) => settings.opsServers.some((server) => server.kind === kind);
  return {
    async list(_taskId, _signal, wanted) {
      const kinds = opsKindsIn(wanted?.tools ?? []);
      const [first] = kinds.filter(isConfigured);
      // With no server at all the tools stay in view, and a call tells the user how to add one.
      const idle = first ? kinds.filter((kind) => !isConfigured(kind)) : [];
      const lists = kinds.map(async (kind) => {
        const tools = await toolsOf(kind);
        if (!first || kind === first) return tools;
        // A small window has no room for the schemas of two kinds.
        return tools.map((tool) => ({ ...tool, isSecondary: true, lacksServer: idle.includes(kind) }));
      });
      const instructions = idle.map(
        (kind) =>
          `No ${OPS_NAMES[kind]} is configured, so you have no ${kind}_ tools. A person can add [${kind}.NAME] to tenax.toml.`,
      );
      return { tools: (await Promise.all(lists)).flat(), instructions, notices: [] };
    },
    release: async () => {},
    close: async () => {},
  };
}
