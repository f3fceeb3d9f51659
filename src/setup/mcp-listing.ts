// MCP servers as the API shows them. It hides more than the journal does: whatever may be a secret, however short.
import { messageOf } from "../core/errors.js";
import type { ListedServer, ServerList, ServerReport } from "../core/mcp-servers.js";
import { createRedactor } from "../core/secrets.js";
import { type McpEntry, rereadMcpFile } from "../settings/mcp-file.js";
import { INHERITED, type McpServer } from "../settings/mcp-server.js";
import { looksSecret } from "../settings/mcp-variables.js";
import type { Settings } from "../settings/settings.js";
import { inspectServers, targetOf } from "./check-mcp.js";
import { findEntry } from "./mcp-entries.js";

const HIDDEN = "[redacted]";
const SECRET_PARTS = [
  // A URL's user and password, and the values of its query.
  /(?<=:\/\/)[^/\s]+(?=@)/g,
  /(?<=[?&][\w.-]{1,100}=)[^&\s]+/g,
  // A long run of letters and digits, as some services put in a URL's path.
  /(?<![a-z\d])(?=[a-z]*\d)[a-z\d]{20,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi,
];

export function listServers(settings: Settings): ServerList {
  const file = settings.mcp.path;
  try {
    return { file, servers: rereadMcpFile(settings).map((entry) => listed(settings, entry)) };
  } catch (error) {
    return { file, servers: [], fault: messageOf(error) };
  }
}

export async function testServers(settings: Settings, entries = rereadMcpFile(settings)): Promise<ServerReport[]> {
  return (await inspectServers(settings, entries)).map((report, index) => {
    const server = entries[index]?.server;
    if (!server) return report;
    const { target, redact } = masked(settings, server);
    return { ...report, target, fault: report.fault && redact(report.fault), warnings: report.warnings.map(redact) };
  });
}

export async function testServer(settings: Settings, name: string): Promise<ServerReport> {
  const [report] = await testServers(settings, [findEntry(settings, name)]);
  if (!report) throw new Error(`${name} gave no report.`);
  return report;
}

function listed(settings: Settings, { name, server, fault }: McpEntry): ListedServer {
  if (!server) return { name, given: [], fault: fault && createRedactor(settings.secrets)(fault) };
  const { target, given } = masked(settings, server);
  return { name, kind: server.transport === "stdio" ? "command" : "url", target, given };
}

function masked({ secrets, environment }: Settings, server: McpServer) {
  const given = Object.entries(server.transport === "stdio" ? server.env : server.headers).filter(
    ([name, value]) => !INHERITED.includes(name) || value !== environment[name],
  );
  const hidden = given.map(([, value]) => value);
  const redact = createRedactor(secrets, hidden);
  const hide = (secret: string) => {
    hidden.push(secret);
    return HIDDEN;
  };
  const inParts = (text: string) => SECRET_PARTS.reduce((rest, part) => rest.replace(part, hide), redact(text));
  const inArgument = (arg: string, index: number, args: string[]) => {
    if (/^-[\w-]+$/.test(args[index - 1] ?? "") && looksSecret(args[index - 1] ?? "")) return hide(arg);
    const named = [...arg.matchAll(/(?<![\w-])(?:([\w-]+)"?[=:](?!\/\/) ?|(--[\w-]+) )/g)].find(([, name, option]) =>
      looksSecret(name ?? option ?? ""),
    );
    const end = named ? named.index + named[0].length : arg.length;
    return inParts(arg.slice(0, end)) + (end < arg.length ? hide(arg.slice(end)) : "");
  };
  const target =
    server.transport === "stdio"
      ? targetOf({ ...server, command: inParts(server.command), args: server.args.map(inArgument) })
      : inParts(server.url);
  return { target, redact, given: given.map(([name]) => name) };
}
