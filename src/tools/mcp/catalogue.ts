// What a server offers. Servers' lists are read leniently: an odd tool is mended or left out, and the others stay.
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";
import { codeOf } from "../../core/errors.js";
import { isObject, type JsonObject, objectOf, objectsOf, textOf } from "../../core/json.js";
import { oneLine } from "../../core/text.js";
import type { Caller, Session } from "./session.js";

export interface RemoteTool {
  name: string;
  description: string;
  parameters: JsonObject;
  isReadOnly: boolean;
  isDestructive: boolean;
  /** It can be called only as one of the protocol's long-running tasks. */
  needsTask: boolean;
}

export interface Catalogue {
  tools: RemoteTool[];
  instructions?: string;
  hasResources: boolean;
  warnings: string[];
}

const MAX_PAGES = 200;
const MAX_ITEMS = 5000;
const MAX_SCHEMA_CHARS = 100_000;
const MAX_SCHEMA_DEPTH = 60;

export async function readCatalogue(session: Session): Promise<Catalogue> {
  session.hasChanged = false;
  const { items, isCut } = await listAll(session, "tools/list", "tools");
  const warnings = new Set(isCut ? [`only its first ${items.length} tools are used`] : []);
  const tools = new Map<string, RemoteTool>();
  for (const item of items) {
    const name = textOf(item.name);
    if (tools.has(name) || session.server.disabledTools.includes(name)) continue;
    const fault = name ? faultOf(item.inputSchema ?? {}) : "it has no name";
    if (fault) warnings.add(`the tool ${JSON.stringify(oneLine(name, 80))} is left out, because ${fault}`);
    else tools.set(name, toolOf(name, item));
  }
  const { instructions, capabilities } = session;
  return {
    tools: [...tools.values()],
    instructions,
    hasResources: "resources" in capabilities,
    warnings: [...warnings],
  };
}

/** Every page of a list. A server that does not have the list has nothing in it. */
export async function listAll(session: Session, method: string, key: string, caller?: Caller) {
  const items: JsonObject[] = [];
  const seen = new Set<string>();
  for (let cursor: string | undefined; seen.size < MAX_PAGES && items.length < MAX_ITEMS; seen.add(cursor)) {
    const page = await session.request(method, { cursor }, caller).catch((error): JsonObject => {
      // To some servers an empty cursor is the end, and they refuse it.
      if (codeOf(error) === String(ErrorCode.MethodNotFound) || (cursor === "" && codeOf(error))) return {};
      throw error;
    });
    items.push(...objectsOf(page[key]).slice(0, MAX_ITEMS - items.length));
    if (typeof page.nextCursor !== "string" || seen.has(page.nextCursor))
      return { items, isCut: items.length === MAX_ITEMS };
    cursor = page.nextCursor;
  }
  return { items, isCut: true };
}

function faultOf(schema: unknown): string | undefined {
  if (!isObject(schema) || ![schema.type ?? "object"].flat().includes("object")) return "its input is not an object";
  if (isDeeperThan(schema, MAX_SCHEMA_DEPTH)) return `its schema is over ${MAX_SCHEMA_DEPTH} levels deep`;
  if (JSON.stringify(schema).length > MAX_SCHEMA_CHARS) return `its schema has over ${MAX_SCHEMA_CHARS} characters`;
  return undefined;
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1));
}

function toolOf(name: string, item: JsonObject): RemoteTool {
  const { required, properties, ...schema } = objectOf(item.inputSchema);
  const { readOnlyHint, destructiveHint, title } = objectOf(item.annotations);
  return {
    name,
    description: textOf(item.description) || textOf(item.title) || textOf(title),
    parameters: {
      ...schema,
      type: "object",
      properties: objectOf(properties),
      ...(Array.isArray(required) && { required }),
    },
    isReadOnly: readOnlyHint === true,
    isDestructive: readOnlyHint !== true && destructiveHint === true,
    needsTask: objectOf(item.execution).taskSupport === "required",
  };
}
