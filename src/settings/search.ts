// [search], and the variables that other programs use for the same services.
import { unescape as unescapeUrl } from "node:querystring";
import { z } from "zod";
import { SetupError } from "../core/errors.js";

/** In the order in which they are tried, unless the settings give another. */
const NAMES = ["searxng", "tavily", "brave", "bocha", "baidu", "exa"] as const;
export type SearchName = (typeof NAMES)[number];

const SERVICES: Record<SearchName, { url?: string; keyVariables: string[]; keyless?: true }> = {
  searxng: { keyVariables: [] },
  tavily: { url: "https://api.tavily.com/search", keyVariables: ["TAVILY_API_KEY"], keyless: true },
  brave: {
    url: "https://api.search.brave.com/res/v1/web/search",
    keyVariables: ["BRAVE_API_KEY", "BRAVE_SEARCH_API_KEY"],
  },
  bocha: { url: "https://api.bochaai.com/v1/web-search", keyVariables: ["BOCHA_API_KEY"] },
  baidu: {
    url: "https://qianfan.baidubce.com/v2/ai_search/web_search",
    keyVariables: ["QIANFAN_API_KEY", "BAIDU_API_KEY"],
  },
  exa: { url: "https://mcp.exa.ai/mcp", keyVariables: ["EXA_API_KEY"], keyless: true },
};

export interface SearchProvider {
  name: SearchName;
  url: string;
  apiKey?: string;
  /** "user:password", if the address was given with them. */
  login?: string;
}

export interface SearchSettings {
  providers: SearchProvider[];
  /** The user chose none of them. */
  isDefault: boolean;
  secrets: (string | undefined)[];
}

const text = z.string().trim().min(1);
const variable = text.regex(/^[A-Za-z_]\w*$/, "must be the name of a variable, and not the key itself");
const service = z.strictObject({ url: text, api_key: text, api_key_env: variable }).partial();

export const searchSchema = z
  .strictObject({
    providers: z.array(z.enum(NAMES)),
    ...(Object.fromEntries(NAMES.map((name) => [name, service])) as Record<SearchName, typeof service>),
  })
  .partial();

/** How to give a service what it needs, for messages. */
export function searchSettingOf(name: SearchName): string {
  const [key] = SERVICES[name].keyVariables;
  return key ? `${key} or search.${name}.api_key` : "SEARXNG_URL or search.searxng.url";
}

export function readSearch(
  given: z.output<typeof searchSchema>,
  env: (name: string) => string | undefined,
  placeOf: (...path: string[]) => string,
): SearchSettings {
  const all = NAMES.flatMap((name): SearchProvider[] => {
    const { url: ownUrl, api_key, api_key_env } = given[name] ?? {};
    const urlVariable = name === "searxng" ? "SEARXNG_URL" : `TENAX_${name.toUpperCase()}_URL`;
    const address = env(urlVariable) ?? ownUrl ?? SERVICES[name].url;
    const apiKey = api_key_env ? env(api_key_env) : (SERVICES[name].keyVariables.map(env).find(Boolean) ?? api_key);
    const place = (key: string) => `${placeOf("search", name, key)}: search.${name}.${key}`;
    if (api_key_env && !apiKey && (given.providers?.includes(name) ?? true))
      throw new SetupError(`${place("api_key_env")} needs the variable ${api_key_env}. Export it.`);
    if (!address) return [];
    if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
      throw new SetupError(
        `${env(urlVariable) ? urlVariable : place("url")} must be an address that begins with http:// or https://.`,
      );
    const url = new URL(address);
    const login = url.username ? unescapeUrl(`${url.username}:${url.password}`) : undefined;
    return [{ name, url: url.origin + url.pathname + url.search, apiKey, login }];
  });
  const isSetUp = ({ name, apiKey }: SearchProvider) => name === "searxng" || apiKey !== undefined;
  const listed = given.providers?.map((name) => {
    const provider = all.find((each) => each.name === name);
    if (provider && (isSetUp(provider) || SERVICES[name].keyless)) return provider;
    throw new SetupError(
      `${placeOf("search", "providers")}: search.providers has ${name}, which needs ${searchSettingOf(name)}.`,
    );
  });
  // Whoever set up a service of their own never has queries sent to another.
  const isDefault = !listed && !all.some(isSetUp);
  return {
    providers: listed ?? all.filter(isDefault ? ({ name }) => SERVICES[name].keyless : isSetUp),
    isDefault,
    secrets: all.flatMap(({ apiKey, login }) => [apiKey, login?.replace(/^[^:]*:/, "")]),
  };
}
