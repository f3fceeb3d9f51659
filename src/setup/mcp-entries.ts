// Adds, finds and removes the servers of mcp.json, for `tenax mcp` and for the API.
import { getNodeValue } from "jsonc-parser";
import { messageOf, SetupError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { clip } from "../core/text.js";
import { addEntries, removeEntry } from "../settings/mcp-edit.js";
import { type McpEntry, parseDocument, rereadMcpFile, tablesOf } from "../settings/mcp-file.js";
import { readServer } from "../settings/mcp-server.js";
import type { Settings } from "../settings/settings.js";

export type NamedEntry = [name: string, entry: unknown];

const MAX_PASTED = 100;

export const isServerName = (name: string) => /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,39}$/u.test(name);
export const NAME_RULE = "has up to 40 letters, digits and any of _ . -";

/** Adds all of them or none. */
export function addServers(settings: Settings, entries: NamedEntry[]): void {
  const taken = rereadMcpFile(settings).map(({ name }) => name);
  for (const [name, entry] of entries) {
    if (!isServerName(name)) throw new SetupError(`"${clip(name, 60)}" will not do. A server's name ${NAME_RULE}`);
    if (taken.includes(name))
      throw new SetupError(
        `There is already a server ${name}. Choose another name, or run \`tenax mcp rm ${name}\` first.`,
      );
    taken.push(name);
    try {
      readServer(name, entry, { ...settings.mcp, inputs: [], masked: [] });
    } catch (error) {
      throw new SetupError(`${name} was not added. ${messageOf(error)}`);
    }
  }
  addEntries(settings.mcp.path, entries);
}

/** A whole file, or the part of one that a server's instructions show. */
export function entriesIn(pasted: string): NamedEntry[] {
  const text = pasted.replace(/^\ufeff/, "").replace(/^\s*```.*$/gm, "");
  const root = parseDocument("The text", /^\s*"/.test(text) ? `{${text}\n}` : text);
  const tables = root ? tablesOf(root).map(({ node }) => node) : [];
  const entries = (root && tables.length === 0 ? [root] : tables).flatMap((node) =>
    Object.entries(objectOf(getNodeValue(node))),
  );
  if (entries.length > MAX_PASTED) throw new SetupError(`The text has over ${MAX_PASTED} servers.`);
  if (entries.length > 0 && !entries.some(([, entry]) => typeof entry === "string")) return entries;
  throw new SetupError('The text names no server. Write it as {"mcpServers": {"NAME": {"command": "..."}}}.');
}

export async function removeServer(settings: Settings, name: string): Promise<void> {
  const { table, server } = findEntry(settings, name);
  if (server && server.transport !== "stdio") (await loginOf(settings, name)).forget();
  removeEntry(settings.mcp.path, table, name);
}

export async function loginOf(settings: Settings, name: string) {
  const { server, fault } = findEntry(settings, name);
  if (!server) throw new SetupError(fault ?? `${name} is disabled in ${settings.mcp.path}.`);
  if (server.transport === "stdio")
    throw new SetupError(`${name} is a program, and has no login. Put its key in "env".`);
  return new (await import("../tools/mcp/login.js")).Login(server, settings);
}

export class NoSuchServer extends SetupError {}

export function findEntry(settings: Settings, name: string): McpEntry {
  const entries = rereadMcpFile(settings);
  const entry = entries.find((each) => each.name === name);
  if (entry) return entry;
  const names = entries.map((each) => each.name).join(", ") || "none";
  throw new NoSuchServer(`There is no server ${name} in ${settings.mcp.path}. There are: ${names}.`);
}
