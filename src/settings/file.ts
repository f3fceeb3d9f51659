// Reads tenax.toml, and says on which line anything is wrong.
import { distance } from "fastest-levenshtein";
import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { SetupError } from "../core/errors.js";
import { isObject, type JsonObject } from "../core/json.js";
import { OPS_KINDS } from "../core/ops.js";
import { fileSchema, MODEL_KEYS, OPENMANUS_KEYS, type SettingsFile } from "./schema.js";

export interface LoadedFile {
  values: SettingsFile;
  /** One for each key that has no effect. */
  notices: string[];
  /** The file and line of a key, such as "tenax.toml:4". */
  placeOf(...path: string[]): string;
}

/** A limit, a rule or a login that is taken to hold and does not can do harm. */
const STRICT_TABLES = [
  ...["budget", "limits", "roles", "network", "secrets", "databases", "approvals", "retention", "alerts"],
  ...OPS_KINDS,
];

export function parseSettingsFile(name: string, text: string): LoadedFile {
  const given = parseToml(name, text);
  const placeOf = (...path: string[]) => `${name}:${lineOf(text, path)}`;
  const notices: string[] = [];
  // OpenManus never uses the image that its file names, and that one has none of what Tenax's own has.
  if (isObject(given.sandbox) && "use_sandbox" in given.sandbox && "image" in given.sandbox) {
    notices.push(`${placeOf("sandbox", "image")}: sandbox.image has no effect.`);
    delete given.sandbox.image;
  }
  for (const { path, known, table } of [...unknownKeys(given, z.toJSONSchema(fileSchema, { io: "input" }), [])]) {
    const key = path.at(-1) ?? "";
    const ofOpenManus = OPENMANUS_KEYS[path[0] ?? ""];
    const meant = ofOpenManus === "*" || ofOpenManus?.includes(key) ? undefined : nearest(key, known);
    if (meant)
      throw new SetupError(`${placeOf(...path)}: there is no setting ${path.join(".")}. Did you mean ${meant}?`);
    if (path[0] === "llm" && path.length === 3 && isObject(table[key])) {
      throw new SetupError(
        `${placeOf(...path)}: a model's name with a dot needs quotes, as in [llm."${path.slice(1).join(".")}"].`,
      );
    }
    if (path.length === 2 && OPS_KINDS.some((kind) => kind === path[0]))
      throw new SetupError(`${placeOf(...path)}: a server needs a name. Write [${path[0]}.NAME] above its keys.`);
    if (STRICT_TABLES.includes(path[0] ?? "") && path.length > 1) {
      throw new SetupError(
        `${placeOf(...path)}: there is no setting ${path.join(".")}. There are: ${known.join(", ")}.`,
      );
    }
    for (const leaf of leavesOf(table[key], path))
      notices.push(`${placeOf(...leaf)}: ${leaf.join(".")} has no effect.`);
    delete table[key];
  }
  const parsed = fileSchema.safeParse(given, { error: ({ input }) => (input === undefined ? "required" : undefined) });
  if (parsed.success) return { values: parsed.data, notices, placeOf };
  const faults = parsed.error.issues.map(
    ({ path, message }) => `${placeOf(...path.map(String))}: ${path.join(".")}: ${message}`,
  );
  throw new SetupError(`${faults.join("; ")}.`);
}

/** What pasting from a page or a chat brings along, and is hard to see. */
const PASTED: [RegExp, string][] = [
  [/[\u00a0\u200b\u3000]/, " The line has a no-break or invisible space. Type it again."],
  [/[“”‘’＝]/, " The line has a curly quote or a full-width sign. Use the plain one."],
  [/^\s*```/, " Remove the line with ```."],
];

function parseToml(name: string, text: string): JsonObject {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The parser's whole message quotes the line, which may hold a key.
    const line = text.split("\n")[error.line - 1] ?? "";
    const hint = PASTED.find(([sign]) => sign.test(line))?.[1] ?? "";
    throw new SetupError(`${name}:${error.line}: ${error.message.split("\n")[0]}.${hint}`);
  }
}

interface UnknownKey {
  path: string[];
  table: JsonObject;
  /** The names that could have been meant. */
  known: string[];
}

function* unknownKeys(table: unknown, schema: unknown, path: string[]): Generator<UnknownKey> {
  if (Array.isArray(table) && isObject(schema))
    for (const [index, item] of table.entries()) yield* unknownKeys(item, schema.items, [...path, String(index)]);
  if (!isObject(table) || !isObject(schema) || !isObject(schema.properties)) return;
  const { properties, additionalProperties: others } = schema;
  for (const [key, value] of Object.entries(table)) {
    const inner = Object.hasOwn(properties, key) ? properties[key] : isObject(value) && others;
    if (inner) yield* unknownKeys(value, inner, [...path, key]);
    else {
      // A model's key above every table has lost its [llm].
      const strays = path.length === 0 && !isObject(value) ? MODEL_KEYS.map((name) => `llm.${name}`) : [];
      yield { path: [...path, key], table, known: [...Object.keys(properties), ...strays] };
    }
  }
}

function* leavesOf(value: unknown, path: string[]): Generator<string[]> {
  if (!isObject(value)) yield path;
  else for (const [key, inner] of Object.entries(value)) yield* leavesOf(inner, [...path, key]);
}

export function nearest(given: string, names: readonly string[]): string | undefined {
  const plain = (name: string) => name.toLowerCase().replace(/^llm\.|[-_]/g, "");
  const [best] = names
    .map((name) => ({ name, away: distance(plain(given), plain(name)) }))
    .sort((a, b) => a.away - b.away);
  return best && best.away <= Math.max(2, plain(best.name).length / 3) ? best.name : undefined;
}

/** The parser keeps no positions, so this is the first line up to which the file has the key, or its table. */
function lineOf(text: string, path: string[]): number {
  const lines = text.split("\n");
  const index = lines.findIndex((_, last) => {
    try {
      const start: unknown = parse(lines.slice(0, last + 1).join("\n"));
      return path.reduce((value, key) => (value === undefined ? value : Object(value)[key]), start) !== undefined;
    } catch {
      return false;
    }
  });
  return index < 0 && path.length > 1 ? lineOf(text, path.slice(0, -1)) : Math.max(index, 0) + 1;
}
