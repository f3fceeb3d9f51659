// mcp.json, as Claude Desktop, Claude Code, Cursor, VS Code and OpenManus write it.
import { basename, dirname } from "node:path";
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { messageOf, SetupError } from "../core/errors.js";
import { objectsOf } from "../core/json.js";
import type { Home } from "./home.js";
import { type McpServer, readServer } from "./mcp-server.js";
import type { Secret } from "./network.js";
import { readText } from "./read-text.js";

/** The file, and all that is needed to read it again. */
export interface McpSettings {
  path: string;
  /** What `${workspaceFolder}` is, and where servers start. */
  folder: string;
  environment: Record<string, string | undefined>;
  secrets: Secret[];
}

export interface McpEntry {
  name: string;
  /** The keys that lead to its table. */
  table: string[];
  /** An entry with neither `server` nor `fault` is disabled. */
  server?: McpServer;
  fault?: string;
}

export interface McpFile {
  entries: McpEntry[];
  /** The values that are to be masked. */
  secrets: string[];
  /** What was read and has no effect. */
  notices: string[];
}

const TABLES = [["mcpServers"], ["servers"], ["mcp", "servers"], ["mcp.servers"]];
const MAX_CHARS = 5_000_000;

/** A server that is given "." must not find Tenax's keys there. */
export function folderOf(path: string, home: Home): string {
  const folder = dirname(path);
  if (folder === home.path) return home.file("mcp");
  return [".vscode", ".cursor", "config"].includes(basename(folder)) ? dirname(folder) : folder;
}

/** The file as it is now. Its keys are masked from here on. */
export function rereadMcpFile({ mcp, secrets }: { mcp: McpSettings; secrets: (string | undefined)[] }): McpEntry[] {
  const file = parseMcpFile(mcp, readText(mcp.path, undefined) ?? "");
  secrets.push(...file.secrets.filter((secret) => !secrets.includes(secret)));
  return file.entries;
}

/** Throws for a file that cannot be read at all. A fault in one server's entry stays with that entry. */
export function parseMcpFile(settings: McpSettings, text: string): McpFile {
  const root = parseDocument(settings.path, text);
  const file: McpFile = { entries: [], secrets: [], notices: [] };
  if (!root) return file;
  const placeOf = (node: Node) => `${settings.path}:${lineAt(text, node.offset)}`;
  const inputs = [["inputs"], ["mcp", "inputs"]].flatMap((path) => {
    const node = findNodeAtLocation(root, path);
    return objectsOf(node && getNodeValue(node));
  });
  for (const { table, node } of tablesOf(root)) {
    if (node.type !== "object")
      throw new SetupError(`${placeOf(node)}: ${table.join(".")} must be an object of servers by name.`);
    for (const [name, value] of propertiesOf(node)) {
      const earlier = file.entries.find((entry) => entry.name === name);
      if (earlier) {
        Object.assign(earlier, {
          server: undefined,
          fault: `${placeOf(value)}: two servers have this name. Rename one.`,
        });
        continue;
      }
      try {
        const { server, ignored } = readServer(name, getNodeValue(value), {
          ...settings,
          inputs,
          masked: file.secrets,
        });
        file.entries.push({ name, table, server });
        file.notices.push(
          ...ignored.map((key) => `${placeOf(value)}: ${[...table, name, key].join(".")} has no effect.`),
        );
      } catch (error) {
        file.entries.push({ name, table, fault: `${placeOf(value)}: ${messageOf(error)}` });
      }
    }
  }
  const seen = new Set<string>();
  for (const [key, value] of propertiesOf(root)) {
    const isTable = TABLES.some(([first]) => first === key);
    if (isTable && seen.has(key)) throw new SetupError(`${placeOf(value)}: ${key} is there twice. Join the two.`);
    seen.add(key);
    // The file may hold all of an editor's settings, so only what looks like a server is remarked on.
    if (!isTable && [value, ...propertiesOf(value).map(([, inner]) => inner)].some(looksLikeServer))
      file.notices.push(`${placeOf(value)}: ${key} has no effect. Servers go in "mcpServers".`);
  }
  return file;
}

export function parseDocument(path: string, text: string): Node | undefined {
  if (text.length > MAX_CHARS) throw new SetupError(`${path} has over ${MAX_CHARS} characters.`);
  const errors: ParseError[] = [];
  let root: Node | undefined;
  try {
    root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw new SetupError(`${path} is nested too deeply.`);
  }
  const [first] = errors;
  if (first) {
    const cause = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    const advice = /escape|unicode/.test(cause)
      ? " Write a backslash twice."
      : ` Look at the ${nameOf(text.codePointAt(first.offset))} in column ${first.offset - text.lastIndexOf("\n", first.offset - 1)}.`;
    throw new SetupError(`${path}:${lineAt(text, first.offset)} is not JSON: ${cause}.${advice}`);
  }
  if (root && root.type !== "object") throw new SetupError(`${path} is not a JSON object with "mcpServers".`);
  return root;
}

export function tablesOf(root: Node): { table: string[]; node: Node }[] {
  return TABLES.flatMap((table) => {
    const node = findNodeAtLocation(root, table);
    return node && node.type !== "null" ? { table, node } : [];
  });
}

function propertiesOf(node: Node): [string, Node][] {
  if (node.type !== "object") return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) => (value ? [[key?.value, value]] : []));
}

/** Only one character is quoted, because the line may hold a key. */
function nameOf(code: number | undefined): string {
  if (code === undefined) return "end";
  const char = String.fromCodePoint(code);
  return /[!-~]/.test(char) ? char : `character U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
}

const looksLikeServer = (node: Node) => propertiesOf(node).some(([key]) => key === "command" || key === "url");
const lineAt = (text: string, offset: number) => text.slice(0, offset).split("\n").length;
