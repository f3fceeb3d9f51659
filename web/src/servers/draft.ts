// From what was typed in the form to an entry of mcp.json.
import type { NewServers } from "@tenax/core/mcp-servers";
import type { ServerWords } from "./words";

export const WAYS = ["command", "url", "json"] as const;
export const EMPTY_DRAFT = { name: "", command: "", env: "", url: "", headers: "", json: "" };
export type Draft = typeof EMPTY_DRAFT;

const PIECE = /"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)|([^\s"'\\])/gs;
const WORD = new RegExp(`(?:${PIECE.source})+`, "gs");

/** It throws, in the user's language, for what cannot be read. */
export function serversOf(way: (typeof WAYS)[number], draft: Draft, t: ServerWords): NewServers {
  if (way === "json") return { json: draft.json };
  const name = draft.name.trim();
  if (way === "url")
    return { name, entry: { type: "http", url: draft.url.trim(), headers: pairsOf(draft.headers, ":", t) } };
  const [command, ...args] = wordsOf(draft.command, t);
  return { name, entry: { type: "stdio", command, args, env: pairsOf(draft.env, "=", t) } };
}

/** With quotes and backslashes as in a shell. */
function wordsOf(typed: string, t: ServerWords): string[] {
  const line = typed.replace(/\\\n/g, " ");
  if (line.replace(WORD, "").trim()) throw new Error(t.openQuote);
  return (line.match(WORD) ?? []).map((word) =>
    word.replace(
      PIECE,
      (_, double, single, escaped, plain) => double?.replace(/\\(["\\])/g, "$1") ?? single ?? escaped ?? plain,
    ),
  );
}

function pairsOf(text: string, separator: "=" | ":", t: ServerWords): Record<string, string> | undefined {
  const pairs = text.split("\n").flatMap((line, index) => {
    if (!line.trim()) return [];
    const [, name, value = ""] = new RegExp(`^\\s*(?:export )?([\\w.-]+)\\s*${separator}(.*)`).exec(line) ?? [];
    if (!name) throw new Error(t.badLine(index + 1, separator === "=" ? "NAME=value" : "Name: value"));
    return [[name, value.trim().replace(/^(["'])(.*)\1$/, "$2")]];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}
