// Asks one search service, and words what went wrong so that the user can mend it.
import { codeOf, messageOf, rootCause } from "../../core/errors.js";
import { isObject, type JsonObject, objectOf, tryParseJson } from "../../core/json.js";
import { createRedactor } from "../../core/secrets.js";
import { formatBytes, oneLine } from "../../core/text.js";
import { configuredFetch } from "../../network/configured.js";
import type { NetworkSettings } from "../../settings/network.js";
import { type SearchName, type SearchProvider, searchSettingOf } from "../../settings/search.js";
import { readBody } from "./body.js";
import { FORMATS, HITS, type Hit } from "./providers.js";

const MAX_ANSWER_BYTES = 4 * 1024 * 1024;
const MAX_URL_CHARS = 1000;
const LAST_PLACE_MS = 5 * 60_000;

export class Searcher {
  private readonly fetch: typeof fetch;
  private readonly silentAt = new Map<SearchName, number>();

  constructor(
    network: NetworkSettings,
    private readonly seconds: number,
  ) {
    this.fetch = configuredFetch(network);
  }

  /** One that was just silent goes last, or each search would wait for it again. */
  inOrder(providers: SearchProvider[]): SearchProvider[] {
    const isLate = ({ name }: SearchProvider) => Number((this.silentAt.get(name) ?? 0) > Date.now() - LAST_PLACE_MS);
    return providers.toSorted((one, other) => isLate(one) - isLate(other));
  }

  async search(provider: SearchProvider, query: string, signal: AbortSignal): Promise<Hit[]> {
    const { status, text } = await this.send(provider, query, signal);
    const answer = objectOf(tryParseJson(text) ?? tryParseJson(text.match(/(?<=^data:).*/gm)?.at(-1) ?? ""));
    const hits = status === 200 ? FORMATS[provider.name].hits(answer) : undefined;
    const usable = hits?.filter(({ url }) => /^https?:\/\/\S+$/i.test(url) && url.length <= MAX_URL_CHARS) ?? [];
    if (!hits || (hits.length > 0 && usable.length === 0)) {
      const said = complaintIn(answer) ?? (status === 200 ? "something other than search results" : "");
      const code = status === 200 ? Number(answer.code) : status;
      throw new Error(
        `it answered HTTP ${status}${said && ` with ${oneLine(said, 200)}`}. ${fixFor(provider, code, said)}`,
      );
    }
    return usable.filter(({ url }, index) => usable.findIndex((each) => each.url === url) === index).slice(0, HITS);
  }

  private async send(provider: SearchProvider, query: string, signal: AbortSignal) {
    const { name, apiKey, login } = provider;
    const { url, headers, body } = FORMATS[name].request(query, provider);
    const timeout = AbortSignal.timeout(this.seconds * 1000);
    try {
      const response = await this.fetch(url, {
        method: body ? "POST" : "GET",
        headers: {
          accept: "application/json",
          ...(body && { "content-type": "application/json" }),
          ...(login && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
          ...headers,
        },
        body: body && JSON.stringify(body),
        // A key must not follow a redirect.
        redirect: apiKey ? "manual" : "follow",
        signal: AbortSignal.any([signal, timeout]),
      });
      const { bytes, isWhole } = await readBody(response.body ?? [], () => MAX_ANSWER_BYTES);
      if (!isWhole) throw new Error(`over ${formatBytes(MAX_ANSWER_BYTES)}`);
      return { status: response.status, text: createRedactor([apiKey])(String(bytes)) };
    } catch (error) {
      const root = rootCause(error);
      const cause = timeout.aborted ? `nothing in ${this.seconds} s` : (codeOf(root) ?? messageOf(root));
      if (timeout.aborted || cause.includes("TIMEOUT")) this.silentAt.set(name, Date.now());
      const setting = /SELF_SIGNED|UNABLE_TO/.test(cause) ? "network.ca_file" : `search.${name}.url and network.proxy`;
      throw new Error(`${new URL(url).host} gave no usable answer (${oneLine(cause, 200)}). Check ${setting}.`);
    }
  }
}

/** The services nest their messages in different ways, under the same few names. */
function complaintIn(answer: JsonObject, depth = 0): string | undefined {
  for (const name of ["detail", "error", "message", "msg", "result", "content", "text"]) {
    const [value] = [answer[name]].flat();
    const found =
      isObject(value) && depth < 4 ? complaintIn(value, depth + 1) : typeof value === "string" && `"${value}"`;
    if (found) return found;
  }
  return undefined;
}

function fixFor({ name, apiKey }: SearchProvider, code: number, said: string): string {
  const setting = searchSettingOf(name);
  if (name === "searxng") {
    if (code === 403) return "Its JSON format is off: add json to search.formats in its settings.yml.";
    return code === 429
      ? "Its limiter refuses programs: set server.limiter to false in its settings.yml."
      : `Check ${setting}.`;
  }
  if (code >= 500 && code < 600) return "The service is down. Try again later.";
  if (!apiKey) return `Its use without a key is limited. Set ${setting}.`;
  if ([402, 429, 432, 433].includes(code) || /quota|limit|balance|money|余额|额度/i.test(said))
    return "Its quota or rate is used up. Wait, or add credit.";
  return `Check ${setting}.`;
}
