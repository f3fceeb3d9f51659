// Each search service's wire format: how to ask, and how to read the answer.
import { decodeHTMLStrict } from "entities";
import { type JsonObject, objectOf, objectsOf, textOf } from "../../core/json.js";
import type { SearchName, SearchProvider } from "../../settings/search.js";

export const HITS = 8;
/** Baidu refuses a longer query. A character beyond ASCII counts twice. */
const BAIDU_QUERY_UNITS = 72;

export interface Hit {
  title: string;
  url: string;
  snippet: string;
  date: string;
}

interface Format {
  /** With a body it is a POST of JSON. */
  request(
    query: string,
    provider: SearchProvider,
  ): { url: URL | string; headers?: Record<string, string>; body?: JsonObject };
  /** `undefined` where the answer is not a list of hits, as when an error comes with HTTP 200. */
  hits(answer: JsonObject): Hit[] | undefined;
}

const bearer = (apiKey?: string) => ({ authorization: `Bearer ${apiKey}` });

function withParameters(address: string, parameters: Record<string, string>): URL {
  const url = new URL(address);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  return url;
}

/** `names` has the field that holds each part of a hit. */
function hitsIn(list: unknown, names: { title?: string; snippets: string[]; date: string }): Hit[] | undefined {
  if (!Array.isArray(list)) return undefined;
  const plain = (value: unknown) =>
    decodeHTMLStrict(
      textOf(value)
        .slice(0, 10_000)
        .replace(/<\/?(strong|em|b)>/g, ""),
    );
  return objectsOf(list).map((item) => ({
    title: plain(item[names.title ?? "title"]),
    url: textOf(item.url),
    snippet: plain(names.snippets.map((name) => item[name]).find(Boolean)),
    date: textOf(item[names.date]).replace(/[T ]\d\d:.*/, ""),
  }));
}

export const FORMATS: Record<SearchName, Format> = {
  searxng: {
    request(query, provider) {
      const url = withParameters(provider.url, { q: query, format: "json" });
      url.pathname = url.pathname.replace(/(\/search)?\/*$/, "/search");
      return { url, headers: provider.apiKey ? bearer(provider.apiKey) : {} };
    },
    hits({ results, unresponsive_engines: down }) {
      const hits = hitsIn(results, { snippets: ["content"], date: "publishedDate" });
      if (hits?.length !== 0 || !Array.isArray(down) || down.length === 0) return hits;
      const engines = down.map((each) => [each].flat().join(": ")).join("; ");
      throw new Error(
        `its engines did not answer (${engines.slice(0, 300)}). Enable engines that it can reach, in its settings.yml.`,
      );
    },
  },
  tavily: {
    request: (query, { url, apiKey }) => ({
      url,
      headers: apiKey ? bearer(apiKey) : { "x-tavily-access-mode": "keyless" },
      body: { query, max_results: HITS },
    }),
    hits: ({ results }) => hitsIn(results, { snippets: ["content"], date: "published_date" }),
  },
  brave: {
    request: (query, { url, apiKey = "" }) => ({
      url: withParameters(url, { q: query, count: String(HITS) }),
      headers: { "x-subscription-token": apiKey },
    }),
    // With no hits, `web` is left out.
    hits: ({ type, web }) =>
      hitsIn(objectOf(web).results ?? (type === "search" && []), { snippets: ["description"], date: "page_age" }),
  },
  bocha: {
    request: (query, { url, apiKey }) => ({
      url,
      headers: bearer(apiKey),
      body: { query, summary: true, count: HITS },
    }),
    hits: ({ code, data }) =>
      hitsIn(Number(code ?? 200) === 200 && data && (objectOf(objectOf(data).webPages).value ?? []), {
        title: "name",
        snippets: ["summary", "snippet"],
        date: "datePublished",
      }),
  },
  baidu: {
    request: (query, { url, apiKey }) => ({
      url,
      headers: bearer(apiKey),
      body: {
        messages: [{ role: "user", content: startOf(query, BAIDU_QUERY_UNITS) }],
        search_source: "baidu_search_v2",
        resource_type_filter: [{ type: "web", top_k: HITS }],
      },
    }),
    hits: ({ code, references }) => hitsIn(!code && references, { snippets: ["content"], date: "date" }),
  },
  // Only Exa's MCP server answers with no key. It keeps no session, so one call is all that it needs.
  exa: {
    request: (query, { url, apiKey }) => ({
      url: withParameters(url, apiKey ? { exaApiKey: apiKey } : {}),
      headers: { accept: "application/json, text/event-stream" },
      body: {
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "web_search_exa", arguments: { query, numResults: HITS } },
      },
    }),
    hits({ result }) {
      const { content, isError } = objectOf(result);
      const text = objectsOf(content)
        .map((part) => textOf(part.text))
        .join("\n");
      if (/^No search results/.test(text)) return [];
      const hits = text.split(/^(?=Title: )/m).flatMap((block) => {
        const field = (name: string) => new RegExp(`^${name}: (?!N/A)(.*)`, "m").exec(block)?.[1]?.trim() ?? "";
        const snippet = block.replace(/^(Title|URL|Author|Published( Date)?): .*|^(Text|Highlights):|^---$/gm, "");
        return field("URL")
          ? { title: field("Title"), url: field("URL"), snippet, date: field("Published(?: Date)?").slice(0, 10) }
          : [];
      });
      return isError || hits.length === 0 ? undefined : hits;
    },
  },
};

function startOf(text: string, units: number): string {
  let left = units;
  return [...text]
    .filter((character) => {
      left -= character > "\x7f" ? 2 : 1;
      return left >= 0;
    })
    .join("");
}
