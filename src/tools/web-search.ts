import { z } from "zod";
import { messageOf, Refusal } from "../core/errors.js";
import { oneLine, paragraphs } from "../core/text.js";
import type { SearchName } from "../settings/search.js";
import type { Settings } from "../settings/settings.js";
import { defineTool, type Tool } from "./tool.js";
import type { Hit } from "./web/providers.js";
import type { Searcher } from "./web/searcher.js";

const SECONDS = 15;
const SNIPPET_CHARS = { least: 150, most: 700 };

export function webSearch({ search, network }: Pick<Settings, "search" | "network">, seconds = SECONDS): Tool {
  let searcher: Promise<Searcher> | undefined;
  return defineTool({
    name: "web_search",
    description: "Search the web. Gives titles, addresses and excerpts.",
    schema: z.object({ query: z.string().trim().min(1).max(400) }),
    needs: "internet",
    replay: "safe",
    effect: () => "read",
    headline: ({ query }) => query,
    async run({ query }, { egress, notice, signal, maxChars }) {
      if (egress.policy.isClosed)
        throw new Refusal("invalid", "This task has no network, so it cannot search the web.");
      if (search.providers.length === 0)
        throw new Refusal("invalid", "Web search is switched off: search.providers is empty in the settings.");
      if (search.isDefault) {
        const hosts = search.providers.map(({ url }) => new URL(url).host).join(", or else ");
        await notice(
          `Search queries go to an outside service (${hosts}), because none is set up. To choose one, set SEARXNG_URL, a key such as TAVILY_API_KEY, or [search] providers.`,
        );
      }
      searcher ??= import("./web/searcher.js").then(({ Searcher }) => new Searcher(network, seconds));
      const service = await searcher;
      const faults: string[] = [];
      const empty: SearchName[] = [];
      for (const provider of service.inOrder(search.providers)) {
        const hits = await service.search(provider, query, signal).catch((error) => {
          signal.throwIfAborted();
          faults.push(`- ${provider.name}: ${messageOf(error)}`);
        });
        if (hits?.length === 0) empty.push(provider.name);
        if (!hits?.length) continue;
        if (faults.length > 0) await notice(`Search fell back on ${provider.name}.\n${faults.join("\n")}`);
        return { text: listOf(hits, maxChars) };
      }
      const failed = faults.join("\n");
      if (empty.length > 0)
        return {
          text: paragraphs(
            `No results from ${empty.join(" or ")}. Try other words.`,
            failed && `Others failed:\n${failed}`,
          ),
        };
      return {
        isError: true,
        text: `The search failed, which says nothing about what exists.\n${failed}\nYou can still use web_fetch on a site that you know.`,
      };
    },
  });
}

/** Excerpts give way first, and then the last hits. An address is never cut. */
function listOf(hits: Hit[], maxChars: number): string {
  const heads = hits.map(
    ({ title, url, date }, index) =>
      `${index + 1}. ${oneLine(title, 150) || "Untitled"}${date && ` (${oneLine(date, 25)})`}\n${url}`,
  );
  const room = () => Math.floor((maxChars - heads.join("\n\n").length) / heads.length) - 1;
  while (heads.length > 1 && room() < SNIPPET_CHARS.least) heads.pop();
  const size = Math.min(room(), SNIPPET_CHARS.most);
  return heads.map((head, index) => `${head}\n${oneLine(hits[index]?.snippet ?? "", size)}`.trim()).join("\n\n");
}
