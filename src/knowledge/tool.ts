import { z } from "zod";
import { Refusal } from "../core/errors.js";
import { paragraphs } from "../core/text.js";
import { defineTool, type Tool } from "../tools/tool.js";
import { excerptOf, quote, usedOf } from "./briefing.js";
import type { Knowledge } from "./knowledge.js";

const MAX_HITS = 6;

/** `collections` are the profile's patterns. */
export function searchKnowledge(knowledge: Pick<Knowledge, "hits" | "read">, collections: string[]): Tool {
  return defineTool({
    name: "search_knowledge",
    description: "Search the team's runbooks and documents. Or give a document's id to read it whole.",
    schema: z.object({
      query: z.string().trim().max(2000).optional().describe("Key words, error codes or host names"),
      id: z.string().trim().max(100).optional(),
    }),
    replay: "safe",
    effect: () => "read",
    headline: ({ query, id }) => id || query || "",
    async run({ query, id }, { signal, maxChars, fit, notice }) {
      if (id) {
        const document = await knowledge.read(id, collections);
        return { text: await fit(quote(document, document.text, true), maxChars), used: [usedOf(document)] };
      }
      if (!query) throw new Refusal("invalid", "Give a query or an id.");
      const { hits, notices } = await knowledge.hits({ queries: [query], collections, signal });
      for (const text of notices) await notice(text);
      let chars = 0;
      const shown = hits
        .slice(0, MAX_HITS)
        .map((hit) => ({ ...hit, quoted: quote(hit.document, excerptOf(hit), hit.document.passages === 1) }))
        .filter(({ quoted }, index) => {
          chars += quoted.length + 2;
          return index === 0 || chars <= maxChars;
        });
      return {
        text:
          paragraphs(...shown.map(({ quoted }) => quoted)) || "Nothing matches. Try other words, or another language.",
        used: [...new Map(shown.map(({ document }) => [document.id, usedOf(document)])).values()],
      };
    },
  });
}
