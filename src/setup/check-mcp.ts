// Starts or reaches each MCP server for real, for `tenax doctor` and `tenax mcp ls`.
import { messageOf } from "../core/errors.js";
import type { ServerReport } from "../core/mcp-servers.js";
import { createRedactor } from "../core/secrets.js";
import { count, oneLine } from "../core/text.js";
import { type McpEntry, rereadMcpFile } from "../settings/mcp-file.js";
import type { McpServer } from "../settings/mcp-server.js";
import type { Settings } from "../settings/settings.js";

export async function inspectServers(settings: Settings, entries = rereadMcpFile(settings)): Promise<ServerReport[]> {
  if (entries.length === 0) return [];
  const [{ Pool }, { toolsOf }] = await Promise.all([import("../tools/mcp/pool.js"), import("../tools/mcp/tools.js")]);
  const inspect = async (entry: McpEntry) => {
    if (!entry.server) return entry;
    const pool = new Pool(entry.server, settings);
    try {
      return { ...entry, offer: { pool, catalogue: await pool.inspect() } };
    } catch (error) {
      return { ...entry, fault: messageOf(error) };
    } finally {
      await pool.close();
    }
  };
  const results = (await Promise.all(entries.map(inspect))).map((each) => ({ offer: undefined, ...each }));
  const tools = toolsOf(results.flatMap(({ offer }) => offer ?? []));
  const redact = createRedactor(settings.secrets);
  return results.map(({ name, server, fault, offer }) => ({
    name,
    status: fault ? "problem" : offer ? "ok" : "disabled",
    target: server && redact(targetOf(server)),
    fault: fault && redact(fault).replace(/\.?$/, "."),
    warnings: offer?.catalogue.warnings.map(redact) ?? [],
    tools: tools
      .filter(({ group }) => group === name)
      .map((tool) => ({
        name: tool.name,
        description: oneLine(redact(tool.description), 200),
        access: tool.isDestructive ? "destructive" : tool.replay === "safe" ? "reads" : "writes",
      })),
  }));
}

export function targetOf(server: McpServer): string {
  if (server.transport !== "stdio") return server.url;
  return [server.command, ...server.args].map((word) => (/^\S+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

export function* findingsOf(reports: ServerReport[]) {
  for (const { name, status, fault, warnings, tools } of reports) {
    const subject = `mcp ${name}`;
    if (fault) yield { subject, level: "problem", text: fault } as const;
    else yield { subject, level: "ok", text: status === "ok" ? count(tools.length, "tool") : "disabled" } as const;
    for (const text of warnings) yield { subject, level: "warning", text } as const;
  }
}
