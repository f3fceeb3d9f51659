import { z } from "zod";
import { count, oneLine } from "../../core/text.js";
import { defineTool, type Tool } from "../../tools/tool.js";
import type { Connections } from "../connection.js";
import { ask, firstLines, serverArgument } from "./api.js";

const MAX_SHOWN = 30;
/** A histogram's or a counter's help is kept under the name without this. */
const SUFFIX = /_(bucket|sum|count|total)$/;

const metadataSchema = z.record(z.string(), z.array(z.object({ type: z.string(), help: z.string().catch("") })));

export function metricNames(connections: Connections): Tool {
  return defineTool({
    name: "prometheus_metrics",
    description: "Find the names of Prometheus's metrics, with their type and help. With no search, their prefixes.",
    schema: z.object({
      search: z.string().max(300).optional().describe("words in the name or the help"),
      ...serverArgument,
    }),
    replay: "safe",
    effect: () => "read",
    headline: ({ search }) => search ?? "all metrics",
    normalize: ({ query, name, ...args }) => ({ ...args, search: args.search ?? query ?? name }),
    async run({ search = "", server }, { signal, maxChars }) {
      const connection = connections.pick(server);
      const [{ data: names, warnings }, metadata] = await Promise.all([
        ask(connection, "label/__name__/values", { signal }, z.array(z.string())),
        // Not every server that speaks this API has it.
        ask(connection, "metadata", { signal }, metadataSchema).catch(() => undefined),
      ]);
      const known = new Map(Object.entries(metadata?.data ?? {}));
      const words = search.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
      const hasWords = (text: string) => words.every((word) => text.toLowerCase().includes(word));
      const found = names
        .map((name) => ({ name, ...(known.get(name) ?? known.get(name.replace(SUFFIX, "")))?.[0] }))
        .filter(({ name, help = "" }) => hasWords(`${name} ${help}`))
        .sort((a, b) => Number(hasWords(b.name)) - Number(hasWords(a.name)));
      const isOverview = found.length === 0 || (words.length === 0 && found.length > MAX_SHOWN);
      const lines = isOverview
        ? prefixesOf(names)
        : found.map(({ name, type = "type unknown", help }) => oneLine(`${name} (${type}) ${help ?? ""}`, 250));
      const head = `${count(names.length, "metric")}${words.length > 0 ? `, of which ${found.length} match` : ""}.`;
      const shown = firstLines(lines, MAX_SHOWN, maxChars - 500, " Narrow the search.");
      return { text: [isOverview && lines.length > 0 ? `${head} By prefix:` : head, ...warnings, ...shown].join("\n") };
    },
  });
}

function prefixesOf(names: string[]): string[] {
  const counts = new Map<string, number>();
  for (const prefix of names.map((name) => name.replace(/(?<=.)_.*/s, "_*")))
    counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a).map(([prefix, amount]) => `${oneLine(prefix, 100)}: ${amount}`);
}
