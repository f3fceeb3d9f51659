import { z } from "zod";
import { Refusal } from "../core/errors.js";
import type { KnowledgeDocument } from "../core/knowledge.js";
import { paragraphs, sliceText } from "../core/text.js";
import { defineTool, type Tool } from "../tools/tool.js";
import { excerptOf, quote, usedOf } from "./briefing.js";
import type { Knowledge } from "./knowledge.js";
import type { Hit } from "./search.js";

const MAX_HITS = 6;
const LEAST_PAGE_CHARS = 200;
const READ_WHOLE = "Before you follow a document that is shown in excerpts, give its id to read it whole.";

/** `collections` are the profile's patterns. */
export function searchKnowledge(knowledge: Pick<Knowledge, "hits" | "read">, collections: string[]): Tool {
  return defineTool({
    name: "search_knowledge",
    description: "Search the team's runbooks and documents. Or give a document's id to read it whole.",
    schema: z.object({
      query: z.string().trim().max(2000).optional().describe("Key words, error codes or host names"),
      id: z.string().trim().max(100).optional(),
      from: z.int().min(0).optional().describe("Where to read on, as a page's end says"),
    }),
    replay: "safe",
    effect: () => "read",
    headline: ({ query, id }) => id || query || "",
    async run({ query, id, from = 0 }, { signal, maxChars, notice }) {
      if (id) {
        const document = await knowledge.read(id, collections);
        return { text: pageOf(document, from, maxChars), used: [usedOf(document)] };
      }
      if (!query) throw new Refusal("invalid", "Give a query or an id.");
      const { hits, notices } = await knowledge.hits({ queries: [query], collections, signal });
      for (const text of notices) await notice(text);
      let chars = READ_WHOLE.length;
      const shown = hits
        .slice(0, MAX_HITS)
        .map((hit) => ({
          ...hit,
          quoted: quote(hit.document, excerptOf(hit), isPart(hit) ? { shown: "excerpts" } : {}),
        }))
        .filter(({ quoted }, index) => {
          chars += quoted.length + 2;
          return index === 0 || chars <= maxChars;
        });
      return {
        text:
          paragraphs(...shown.map(({ quoted }) => quoted), shown.some(isPart) && READ_WHOLE) ||
          "Nothing matches. Try other words, or another language.",
        used: [...new Map(shown.map(({ document }) => [document.id, usedOf(document)])).values()],
      };
    },
  });
}

const isPart = ({ document }: Hit) => document.passages > 1;

/** Pages go by characters and not by number, because their size depends on the model, which may change. */
function pageOf(document: KnowledgeDocument, from: number, maxChars: number): string {
  const { id, text } = document;
  if (from >= text.length) throw new Refusal("invalid", `The document ends at ${text.length}.`);
  for (let room = maxChars; ; room = Math.floor(room * 0.9)) {
    const part = sliceText(text, from, from + room);
    const lineEnd = from + room < text.length ? part.lastIndexOf("\n") + 1 : 0;
    const to = Math.min(from + (lineEnd > room / 2 ? lineEnd : Math.max(part.length, 1)), text.length);
    const shown = to - from < text.length ? `characters ${from} to ${to} of ${text.length}` : undefined;
    const page = paragraphs(
      quote(document, sliceText(text, from, to), { shown }),
      to < text.length && `It goes on: call search_knowledge with ${JSON.stringify({ id, from: to })}.`,
    );
    if (page.length <= maxChars || room <= LEAST_PAGE_CHARS) return page;
  }
}
