// Changes one entry of mcp.json. The rest stays as its owner wrote it: comments, indentation, line ends and encoding.
import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { applyEdits, createScanner, findNodeAtLocation, modify } from "jsonc-parser";
import { codeOf, SetupError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { parseDocument, tablesOf } from "./mcp-file.js";
import { readText } from "./read-text.js";

export function addEntry(path: string, name: string, entry: JsonObject): void {
  rewrite(path, (text) => {
    const root = parseDocument(path, text);
    const table = (root && tablesOf(root)[0]?.table) ?? ["mcpServers"];
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length, eol: "\n" };
    // At the front, because the library lays out anew the lines of the entry that it follows.
    const options = { formattingOptions, getInsertionIndex: () => 0 };
    const whole = root ? text : `${text}{}\n`;
    return applyEdits(whole, modify(whole, [...table, name], entry, options));
  });
}

/** The library's own removal would take the comments of the entry's neighbours too. */
export function removeEntry(path: string, table: string[], name: string): void {
  rewrite(path, (text) => {
    const root = parseDocument(path, text);
    const property = root && findNodeAtLocation(root, [...table, name])?.parent;
    if (!property) return text;
    const siblings = property.parent?.children ?? [];
    const end = property.offset + property.length;
    const previous = siblings[siblings.indexOf(property) - 1];
    const comma = commaAfter(text, end) ?? (previous && commaAfter(text, previous.offset + previous.length));
    const start = text.slice(0, property.offset).replace(/\n?[ \t]*$/, "").length;
    const isAfterComment = /\/\/.*$/.test(text.slice(0, start)) && !/^,?[ \t]*\n/.test(text.slice(end));
    const cuts = [{ offset: start, length: end - start, content: isAfterComment ? "\n" : "" }];
    return applyEdits(text, comma === undefined ? cuts : [...cuts, { offset: comma, length: 1, content: "" }]);
  });
}

function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function rewrite(path: string, change: (text: string) => string): void {
  const exists = existsSync(path);
  const changed = change(readText(path, undefined) ?? "");
  try {
    const old = exists ? readFileSync(path) : Buffer.alloc(0);
    const mark = /^(fffe|feff|efbbbf)/.exec(old.toString("hex", 0, 3))?.[0];
    const text = `${mark ? "\ufeff" : ""}${old.includes("\r") ? changed.replaceAll("\n", "\r\n") : changed}`;
    const bytes = Buffer.from(text, mark?.length === 4 ? "utf16le" : "utf8");
    const target = exists ? realpathSync(path) : path;
    const draft = `${target}.${process.pid}`;
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(draft, mark === "feff" ? bytes.swap16() : bytes, { mode: exists ? statSync(target).mode : 0o600 });
    renameSync(draft, target);
  } catch (error) {
    throw new SetupError(`Cannot write ${path} (${codeOf(error)}). Set TENAX_MCP_CONFIG to a file that you can write.`);
  }
}
