// Changes keys of one table in a TOML text. Its other lines, and all comments, stay as they are.
import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { isObject, type JsonObject, objectOf } from "../core/json.js";

/** A key that is `undefined` is removed. Nothing if the table is written in a way that this cannot follow. */
export function editTable(text: string, table: string, changes: JsonObject): string | undefined {
  const unwritten = new Map(Object.entries(changes).filter(([, value]) => value !== undefined));
  const lineOf = (key: string) => stringify({ [key]: changes[key] }).trim();
  const lines: string[] = [];
  let header: string[] = [];
  let endOfTable: number | undefined;
  for (const { source, parsed } of statementsOf(text.trimEnd())) {
    const isHeader = /^\s*\[/.test(source);
    const own = pathOf(parsed);
    if (isHeader) header = own;
    const [first, key = ""] = isHeader ? own : [...header, ...own];
    const isInTable = own.length > 0 && header.length === 1 && header[0] === table;
    if (own.length === 0 || first !== table || !Object.hasOwn(changes, key)) lines.push(source);
    else {
      const kept = [isInTable && unwritten.delete(key) && lineOf(key), commentOf(source)].filter(Boolean);
      if (kept.length > 0) lines.push(kept.join(" "));
    }
    if (isInTable) endOfTable = lines.length;
  }
  endOfTable ??= lines.push("", `[${table}]`);
  lines.splice(endOfTable, 0, ...[...unwritten.keys()].map(lineOf));
  const edited = `${lines.join("\n").replace(/^\n+/, "")}\n`;

  const before = tryParse(text) ?? {};
  const plain = (value: unknown) => JSON.parse(JSON.stringify(value ?? null));
  const meant = { ...before, [table]: { ...objectOf(before[table]), ...changes } };
  return isDeepStrictEqual(plain(tryParse(edited)), plain(meant)) ? edited : undefined;
}

/** The parser keeps no positions, so a statement is the fewest lines that it takes. */
function* statementsOf(text: string): Generator<{ source: string; parsed: JsonObject }> {
  let pending: string[] = [];
  for (const line of text.split("\n")) {
    pending.push(line);
    const source = pending.join("\n");
    const parsed = tryParse(source);
    if (!parsed) continue;
    pending = [];
    yield { source, parsed };
  }
}

function pathOf(value: unknown): string[] {
  const [first] = isObject(value) ? Object.entries(value) : [];
  return first ? [first[0], ...pathOf(first[1])] : [];
}

function commentOf(source: string): string | undefined {
  const start = [...source.matchAll(/#/g)].find(({ index }) => tryParse(source.slice(0, index)));
  return start && source.slice(start.index);
}

function tryParse(text: string): JsonObject | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
