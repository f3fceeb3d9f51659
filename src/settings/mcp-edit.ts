// Changes one entry of mcp.json. The rest stays as its owner wrote it: comments, indentation, line ends and encoding.
import { applyEdits, createScanner, findNodeAtLocation, modify } from "jsonc-parser";
import { parseDocument, tablesOf } from "./mcp-file.js";
import { readText } from "./read-text.js";
import { rewrite } from "./rewrite.js";

export function addEntries(path: string, entries: [name: string, entry: unknown][]): void {
  edit(path, (text) => {
    const root = parseDocument(path, text);
    const table = (root && tablesOf(root)[0]?.table) ?? ["mcpServers"];
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length, eol: "\n" };
    // At the front, because the library lays out anew the lines of the entry that it follows.
    const options = { formattingOptions, getInsertionIndex: () => 0 };
    return entries.reduceRight(
      (whole, [name, entry]) => applyEdits(whole, modify(whole, [...table, name], entry, options)),
      root ? text : `${text}{}\n`,
    );
  });
}

/** The library's own removal would take the comments of the entry's neighbours too. */
export function removeEntry(path: string, table: string[], name: string): void {
  edit(path, (text) => {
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

function edit(path: string, change: (text: string) => string): void {
  rewrite(path, change(readText(path, undefined) ?? ""), "TENAX_MCP_CONFIG");
}
