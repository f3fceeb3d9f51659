import { describe, expect, test } from "vitest";
import { webSearch } from "../../../src/tools/web-search.js";
import { site } from "../../support/sites.js";
import { caller, failure, owned, settingsOf } from "../../support/tool-calls.js";

const KEY = "key-7d1e5c90ab";
const QUERY = "北京 a&b=c#d";
const [title, url, words] = ["Week & more", "https://weather.test/bj", "Sunny, 12 °C"];
const exaAnswer = (result) => `event: message\ndata: ${JSON.stringify({ jsonrpc: "2.0", id: 1, result })}\n\n`;
const FOUND = { results: [{ title, url, content: words }] };

const service = (answer, status = 200) =>
  owned(
    site(
      (_, response) =>
        void response.writeHead(status).end(typeof answer === "string" ? answer : JSON.stringify(answer)),
    ),
  );

async function searcher(services, { key = KEY, seconds, ...options } = {}) {
  const tables = Object.entries(services).map(
    ([name, { url }]) => `[search.${name}]\nurl = "${url}"\n${key && name !== "searxng" ? `api_key = "${key}"` : ""}`,
  );
  const settings = settingsOf(tables.join("\n"));
  // With no key the defaults are in play, and each of them must be a mock.
  expect(settings.search.providers.map(({ name }) => name)).toEqual(Object.keys(services));
  const { call, notices } = await caller(webSearch(settings, seconds), { settings, ...options });
  return { search: (query = QUERY) => call({ query }), notices };
}

describe("each service's format", () => {
  const bearer = { authorization: `Bearer ${KEY}` };
  const q = new URLSearchParams({ q: QUERY });
  test.each([
    [
      "searxng",
      { ...FOUND, unresponsive_engines: [["a", "timeout"]] },
      { method: "GET", url: `/search?${q}&format=json` },
      {},
    ],
    ["tavily", FOUND, { method: "POST", headers: bearer }, { query: QUERY }],
    [
      "brave",
      {
        type: "search",
        web: { results: [{ title: "Week &amp; more", url, description: "<strong>Sunny</strong>, 12 °C" }] },
      },
      { url: `/?${q}&count=8`, headers: { "x-subscription-token": KEY } },
      {},
    ],
    [
      "bocha",
      { code: 200, data: { webPages: { value: [{ name: title, url, snippet: "S", summary: words }] } } },
      { headers: bearer },
      { query: QUERY, summary: true },
    ],
    ["baidu", { references: FOUND.results }, { headers: bearer }, { messages: [{ role: "user", content: QUERY }] }],
    [
      "exa",
      exaAnswer({
        content: [
          {
            type: "text",
            text: `Title: ${title}\nURL: ${url}\nPublished: N/A\nAuthor: N/A\nHighlights:\n${words}\n\n---\n`,
          },
        ],
      }),
      { url: `/?exaApiKey=${KEY}` },
      { method: "tools/call", params: { name: "web_search_exa", arguments: { query: QUERY } } },
    ],
  ])("%s", async (name, answer, request, body) => {
    const server = await service(answer);
    const { search, notices } = await searcher({ [name]: server });
    expect(await search()).toEqual({ text: `1. ${title}\n${url}\n${words}` });
    expect(server.requests).toMatchObject([request]);
    expect(JSON.parse(server.requests[0].body || "{}")).toMatchObject(body);
    expect(notices).toEqual([]);
  });

  test("Baidu gets no more of a query than it takes", async () => {
    const baidu = await service({ references: [] });
    await (await searcher({ baidu })).search("天".repeat(50));
    expect(JSON.parse(baidu.requests[0].body).messages[0].content).toBe("天".repeat(36));
  });
});

test.each([
  ["searxng", 403, "<h1>Forbidden</h1>", /add json to search.formats/],
  [
    "searxng",
    200,
    { results: [], unresponsive_engines: [["duckduckgo", "CAPTCHA"]] },
    /did not answer \(duckduckgo: CAPTCHA\)/,
  ],
  ["searxng", 200, "<html>Log in</html>", /something other than search results. Check SEARXNG_URL/],
  ["tavily", 401, { detail: { error: "Unauthorized" } }, /401 with "Unauthorized". Check TAVILY_API_KEY/],
  ["tavily", 432, { detail: { error: "Over your plan" } }, /quota or rate is used up/],
  ["tavily", 200, { results: [{ title: "No address" }] }, /something other/],
  ["brave", 422, { type: "ErrorResponse", error: { detail: "Bad token" } }, /"Bad token". Check BRAVE_API_KEY/],
  ["brave", 503, "", /is down/],
  ["bocha", 200, { code: 403, msg: "余额不足", data: null }, /余额不足.*add credit/],
  [
    "baidu",
    200,
    { code: 216003, message: "Authentication error", references: [] },
    /Authentication error.*QIANFAN_API_KEY/,
  ],
  ["exa", 200, exaAnswer({ isError: true, content: [{ type: "text", text: "Rate limit" }] }), /"Rate limit"/],
])("a fault of %s (%i) is an error with its fix", async (name, status, answer, cause) => {
  const { search } = await searcher({ [name]: await service(answer, status) });
  expect(await search()).toEqual(failure(cause));
});

test.each([
  ["searxng", { results: [], unresponsive_engines: [] }],
  ["brave", { type: "search" }],
  ["bocha", { code: 200, data: { webPages: null } }],
  ["exa", exaAnswer({ content: [{ type: "text", text: "No search results found." }] })],
])("no hits from %s is no error", async (name, answer) => {
  const { search } = await searcher({ [name]: await service(answer) });
  expect(await search()).toEqual({ text: `No results from ${name}. Try other words.` });
});

test("it fails over in order, tells people, and does not wait twice for a silent service", async () => {
  const [searxng, tavily, baidu] = [
    await owned(site(() => {})),
    await service({}, 500),
    await service({ references: FOUND.results }),
  ];
  const { search, notices } = await searcher({ searxng, tavily, baidu }, { seconds: 1 });
  expect((await search()).text).toContain(url);
  expect(notices).toEqual([
    expect.stringMatching(/fell back on baidu.\n- searxng: .*nothing in 1 s.*\n- tavily: .*500/),
  ]);
  await search();
  expect([searxng, tavily, baidu].map(({ requests }) => requests.length)).toEqual([1, 2, 2]);
});

test("with nothing set up it searches without a key, and says where queries go", async () => {
  const [tavily, exa] = [await service({}, 429), await service({ error: { message: "Too many" } }, 429)];
  const { search, notices } = await searcher({ tavily, exa }, { key: "" });
  expect(await search()).toEqual(failure(/- tavily: .*Set TAVILY_API_KEY.*\n- exa: .*"Too many".*Set EXA_API_KEY/));
  expect(tavily.requests[0].headers["x-tavily-access-mode"]).toBe("keyless");
  expect(tavily.requests[0].headers.authorization).toBeUndefined();
  expect(notices).toEqual([expect.stringContaining(`outside service (${tavily.host}, or else ${exa.host})`)]);
});

test("a task with no network sends no query", async () => {
  const searxng = await service(FOUND);
  expect(await (await searcher({ searxng }, { network: "none" })).search()).toEqual(failure(/no network/));
  expect(searxng.requests).toEqual([]);
});

test("a key does not follow a redirect", async () => {
  const other = await service(FOUND);
  const brave = await owned(site((_, response) => void response.writeHead(302, { location: other.url }).end()));
  expect(await (await searcher({ brave })).search()).toEqual(failure(/302/));
  expect(other.requests).toEqual([]);
});

test.each([1500, 16_000])("results fit in %i characters, with whole addresses and none twice", async (maxChars) => {
  const results = Array.from({ length: 30 }, (_, index) => ({
    title: "t".repeat(300),
    url: `${url}/${"p".repeat(400)}${index >> 1}`,
    content: "c ".repeat(5000),
  }));
  const { text } = await (await searcher({ searxng: await service({ results }) }, { maxChars })).search();
  expect(text.length).toBeLessThanOrEqual(maxChars);
  expect(text.match(/^https:.*/gm).slice(0, 2)).toEqual([results[0].url, results[2].url]);
});

describe("settings", () => {
  const namesOf = (...given) => settingsOf(...given).search.providers.map(({ name }) => name);

  test("the services that are set up are the only ones used", () => {
    expect(namesOf()).toEqual(["tavily", "exa"]);
    expect(namesOf("", { BOCHA_API_KEY: KEY, SEARXNG_URL: "http://search.test" })).toEqual(["searxng", "bocha"]);
    expect(namesOf('[search]\nproviders = ["exa", "brave"]', { BRAVE_API_KEY: KEY, BOCHA_API_KEY: KEY })).toEqual([
      "exa",
      "brave",
    ]);
    expect(namesOf("[search]\nproviders = []")).toEqual([]);
  });

  test("keys and passwords are masked", () => {
    const { secrets, search } = settingsOf('[search.baidu]\napi_key_env = "MINE"', {
      MINE: KEY,
      SEARXNG_URL: "https://me:long%40password@search.test/x",
    });
    expect(secrets).toEqual(expect.arrayContaining([KEY, "long@password"]));
    expect(search.providers[0]).toMatchObject({ url: "https://search.test/x", login: "me:long@password" });
  });

  test("OpenManus's keys load, each with a notice", () => {
    expect(settingsOf('[search]\nengine = "Google"\nfallback_engines = ["Bing"]\nlang = "en"').notices).toHaveLength(3);
  });

  test.each([
    ['[search]\nproviders = ["brave"]', /:2: search.providers has brave, which needs BRAVE_API_KEY/],
    ['[search]\nproviders = ["google"]', /:2: search.providers.0: .*searxng/],
    ['[search.tavily]\napi_key_env = "MINE"', /:2: .*needs the variable MINE/],
    ['[search.searxng]\nurl = "localhost:8080"', /:2: search.searxng.url must be an address/],
    ['[search.searx]\nurl = "http://search.test"', /Did you mean searxng/],
  ])("%j is refused", (toml, cause) => expect(() => settingsOf(toml)).toThrow(cause));
});
