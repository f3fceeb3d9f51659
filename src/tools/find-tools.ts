import { z } from "zod";
import { oneLine } from "../core/text.js";
import { defineTool, mayNeedLoading, type Tool } from "./tool.js";

export const FIND_TOOLS = "find_tools";
const MAX_LOADED_AT_ONCE = 6;
const MAX_NAMED = 40;
const NAMES_CHARS = 300;

export const findTools = defineTool({
  name: FIND_TOOLS,
  description: "Load more tools, by their names or by words for what you want to do.",
  schema: z.object({ query: z.string().trim().min(1).max(500) }),
  replay: "safe",
  effect: () => "read",
  headline: ({ query }) => query,
  async run({ query }, { callable }) {
    const all = callable.filter((tool) => mayNeedLoading(tool) && !tool.lacksServer);
    const names = query.split(/[\s,]+/);
    const named = all.filter(({ name }) => names.includes(name));
    const ranked = named.length === new Set(names).size ? named : [...new Set([...named, ...rank(all, query)])];
    if (ranked.length === 0) return { text: `No tool matches. Try other words, in English.\n${catalogueOf(all)}` };
    const loaded = ranked.slice(0, Math.max(MAX_LOADED_AT_ONCE, Math.min(named.length, MAX_NAMED)));
    const others = ranked.slice(loaded.length, loaded.length + MAX_NAMED).map(({ name }) => name);
    const lines = [
      "Loaded, and ready to call:",
      ...loaded.map(({ name, description }) => `${name}: ${oneLine(description, 160)}`),
      ...(others.length > 0 ? [`These match less well, and load by name: ${others.join(", ")}`] : []),
    ];
    return { text: lines.join("\n"), loads: loaded.map(({ name }) => name) };
  },
});

/** What there is to find, in a line for each built-in tool and for each server. */
export function catalogueOf(tools: Tool[]): string {
  const groups = [...new Set(tools.flatMap(({ group }) => group ?? []))].map((group) => {
    const names = tools.filter((tool) => tool.group === group).map(({ name }) => name);
    return `- ${names.length} tools of ${group}: ${oneLine(names.join(", "), NAMES_CHARS)}`;
  });
  const own = tools.filter(({ group }) => group === undefined);
  return [...own.map(({ name, description }) => `- ${name}: ${description.split(/(?<=\.)\s/)[0]}`), ...groups].join(
    "\n",
  );
}

/** Best first. A rare word counts for more than a common one, and a word of the name for more than one of the text. */
function rank(tools: Tool[], query: string): Tool[] {
  const indexed = tools.map((tool) => ({ tool, name: wordsOf(tool.name), text: wordsOf(tool.description), score: 0 }));
  for (const word of wordsOf(query)) {
    const hits = indexed.filter(({ name, text }) => name.has(word) || text.has(word));
    for (const hit of hits) hit.score += Math.log(1 + tools.length / hits.length) * (hit.name.has(word) ? 3 : 1);
  }
  return indexed
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.size - b.name.size)
    .map(({ tool }) => tool);
}

/** Stems of words, and pairs of Chinese characters. */
function wordsOf(text: string): Set<string> {
  const spaced = text.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  const words = spaced.match(/(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu) ?? [];
  const pairs = [...spaced.matchAll(/(?=(\p{sc=Han}{2}))/gu)].map(([, pair = ""]) => pair);
  return new Set([...words.map((word) => word.replace(/(?<=...)(ing|ies|es|ed|s|e|y)$/, "")), ...pairs]);
}
