// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is how a model names a secret
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { brotliCompressSync, gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { configuredFetch } from "../../src/network/configured.js";
import { LIMITS } from "../../src/tools/web/fetch.js";
import { webFetch } from "../../src/tools/web-fetch.js";
import { docx, paragraph } from "../support/documents.js";
import { testAlone } from "../support/fixtures.js";
import { call } from "../support/scripted-model.js";
import { companyProxy, secureSite, site } from "../support/sites.js";
import { caller, failure, owned, settingsOf } from "../support/tool-calls.js";
import { until } from "../support/wait.js";

const SECRET = "s3cret'/+value-91f2";
const MAY_ALLOW = '[network]\nmay_allow = ["127.0.0.1"]\n';
const secretFor = ({ host }) => `[secrets.KEY]\nvalue = "${SECRET}"\nhosts = ["${host}"]\n`;
const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

const sending = (body, headers = {}, status = 200) =>
  owned(site((_, response) => void response.writeHead(status, headers).end(body)));
const redirecting = (location) => sending("", { location }, 302);
const echoing = () =>
  owned(site(({ url, headers }, response) => void response.end(JSON.stringify({ url, ...headers }))));

/** A `web_fetch` to which these sites are open. Its address is the first one's, unless the call has another. */
async function fetcher(sites, { toml = "", limits, ...options } = {}) {
  const network = { allow: sites.map(({ host }) => host) };
  const made = await caller(webFetch({ ...LIMITS, ...limits }), {
    settings: settingsOf(MAY_ALLOW + toml),
    network,
    ...options,
  });
  return { ...made, get: (args) => made.call({ url: sites[0].url, ...args }) };
}
const fetched = async (server, args, options) => (await fetcher([server], options)).get(args);

describe("each kind of answer is read as what it is", () => {
  const html = "<title>天气</title><p>北京晴";
  const type = (name, more) => ({ "content-type": name, ...more });
  test.each([
    [
      "GBK in gzip",
      gzipSync(iconv.encode(html, "gbk")),
      type("text/html; charset=gbk", { "content-encoding": "gzip" }),
      "北京晴",
    ],
    ["HTML of no type in Brotli", brotliCompressSync(`<html>${html}`), { "content-encoding": "br" }, "北京晴"],
    [
      "JSON sent as HTML",
      '{"id":12345678901234567890,"c":"\\u5317<b>\\\\u5317"}',
      type("text/html"),
      '{"id":12345678901234567890,"c":"北<b>\\\\u5317"}',
    ],
    ["CSV in UTF-16", iconv.encode("日,高\r\n一,12", "utf-16"), type("text/csv"), "日,高\n一,12"],
    ["XML", "<?xml version='1.0'?><a><b>1</b></a>", type("application/xml"), "<?xml version='1.0'?><a><b>1</b></a>"],
    ["HTML's source", "<html><b>a</b>", type("text/plain"), "<html><b>a</b>"],
    ["a docx", docx(paragraph("Report")), type("application/octet-stream"), "Report"],
  ])("%s", async (_, body, headers, content) => {
    const server = await sending(body, headers);
    const { text } = await fetched(server, { page: 0, headers: "", saveAs: "" });
    expect(text.replace("Title: 天气\n", "")).toBe(`URL: ${server.url}/\n\n${content}`);
  });

  test("an image", async () => {
    expect((await fetched(await sending(PNG))).images).toMatchObject([{ mediaType: "image/png", bytes: PNG }]);
  });

  test("other bytes", async () => {
    const server = await sending(Buffer.from("00000018667479706d703432000000", "hex"), type("video/mp4"));
    expect(await fetched(server)).toEqual(failure(/is not text \(video\/mp4, 15 B\). Download it with saveAs/));
  });

  test("a page that needs scripts", async () => {
    expect((await fetched(await owned(site(() => "<div id=app></div><script src=a.js></script>")))).text).toContain(
      "`browser` tool",
    );
  });

  test("an error", async () => {
    const server = await sending(
      `<h1>Closed for repairs</h1>${"<p>more".repeat(999)}`,
      type("text/html", { "retry-after": "60" }),
      503,
    );
    expect(await fetched(server)).toEqual(
      failure(/^HTTP 503 Service Unavailable from \S+\n\n# Closed for repairs.{0,400}\n\nRetry-After: 60$/),
    );
  });
});

test("a long page comes whole, in pages of one download", async () => {
  const lines = Array.from({ length: 400 }, (_, index) => `line-${index}`);
  const server = await owned(site(() => `<p>${lines.join("<p>")}`));
  const { get } = await fetcher([server], { maxChars: 1500 });
  const pages = [(await get()).text];
  while (pages.at(-1).includes("Go on with page")) pages.push((await get({ page: pages.length + 1 })).text);
  expect(pages.join().match(/line-\d+/g)).toEqual(lines);
  expect(Math.max(...pages.map(({ length }) => length))).toBeLessThanOrEqual(1500);
  expect(await get({ page: 9 })).toEqual(failure(/no page 9: the text has 4 pages/));
  expect(server.requests).toHaveLength(1);
});

test("redirects and refreshes are followed, with a site's cookie, but not for ever", async () => {
  const server = await owned(
    site(({ url, headers }, response) => {
      if (url === "/loop") return void response.writeHead(302, { location: url }).end();
      if (url === "/end") return "<p>Arrived";
      if (headers.cookie !== "seen=1")
        return void response.writeHead(302, { location: url, "set-cookie": "seen=1; Path=/" }).end();
      return `<meta http-equiv=refresh content="0; url=${url === "/" ? "end" : `${url}x`}">`;
    }),
  );
  const { get } = await fetcher([server]);
  expect((await get()).text).toBe(`URL: ${server.url}/end\n\nArrived`);
  expect(await get({ url: `${server.url}/loop` })).toEqual(failure(/redirects more than 10 times/));
  expect(await get({ url: `${server.url}/x` })).toEqual(failure(/keeps forwarding/));
});

describe("limits", () => {
  function* forEver() {
    for (;;) yield "x".repeat(65_536);
  }
  const endless = (_, response) => void Readable.from(forEver()).pipe(response);
  const drip = (_, response) => {
    const timer = setInterval(() => response.write("x"), 20);
    response.on("close", () => clearInterval(timer));
  };
  const bomb = (_, response) =>
    void response
      .writeHead(200, { "content-encoding": "gzip" })
      .end(Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(2 ** 20, "x")))));
  const cutOff = (_, response) =>
    void response.writeHead(200, { "content-length": 100 }).write("half", () => response.destroy());

  describe.each([undefined, "kept.txt"])("with saveAs %s", (saveAs) => {
    test.each([
      ["an endless body", endless, {}, /over the limit of 10 MiB/],
      ["a body that unpacks to 2 GB", bomb, {}, /over the limit of 10 MiB/],
      ["a slow drip", drip, { readSeconds: 0.3, saveSeconds: 0.3 }, /still not complete after 0.3 s/],
      ["silence", () => {}, { silentSeconds: 0.3 }, /sent nothing for 0.3 s/],
      ["a body that breaks off", cutOff, {}, /broke off/],
      ["a server that hangs up", (request) => void request.socket.destroy(), {}, /gave no proper answer/],
      [
        "an unknown encoding",
        (_, response) => void response.writeHead(200, { "content-encoding": "zstd" }).end("x"),
        {},
        /packed as zstd/,
      ],
      ["an error", (_, response) => void response.writeHead(404).end(), {}, /HTTP 404/],
    ])("%s is reported, and leaves no connection and no file", async (_, handler, limits, cause) => {
      const sockets = [];
      const server = await owned(
        site((request, response) => sockets.push(request.socket) && handler(request, response)),
      );
      const { get, workspace } = await fetcher([server], { limits: { savedBytes: LIMITS.pageBytes, ...limits } });
      await workspace.write("kept.txt", "old");
      expect(await get({ saveAs })).toEqual(failure(cause));
      await until("the hang-up", () => sockets.every(({ destroyed }) => destroyed));
      expect([readdirSync(workspace.root), String(await workspace.read("kept.txt", 9))]).toEqual([["kept.txt"], "old"]);
    });
  });
});

test("saveAs keeps the raw bytes, and only in the workspace", async () => {
  const bytes = iconv.encode("日期,气温\r\n".repeat(50_000), "gbk");
  const { get, workspace } = await fetcher([await sending(bytes, { "content-type": "text/csv" })]);
  expect(await get({ saveAs: "data/a.csv" })).toEqual({
    text: "Saved data/a.csv (537.1 KiB, text/csv). You have not read it. To read a page, leave saveAs out.",
  });
  expect((await workspace.read("data/a.csv", 2 ** 20)).equals(bytes)).toBe(true);
  expect(await get({ saveAs: "../a.csv" })).toEqual(failure(/outside the workspace/));
});

test("a host that is not open is never asked: directly, after a redirect or after a refresh", async () => {
  const closed = await echoing();
  const ways = [
    await redirecting(closed.url),
    await owned(site(() => `<meta http-equiv=refresh content="0;url=${closed.url}">`)),
  ];
  const { get } = await fetcher(ways);
  for (const { url } of [closed, ...ways])
    expect(await get({ url })).toEqual(failure(/is closed: it is a loopback address/));
  expect(await fetched(closed, {}, { network: "none" })).toEqual(failure(/has no network/));
  expect(closed.requests).toEqual([]);
});

test("addresses and headers that cannot be sent are refused", async () => {
  const server = await echoing();
  expect(await fetched(server, { url: "file:///no/such/file" })).toEqual(failure(/not an http or https address/));
  expect(await fetched(server, { headers: { a: "b\r\nc: d" } })).toEqual(failure(/one line of ASCII/));
  expect(server.requests).toEqual([]);
});

describe("a secret", () => {
  const headers = { "X-Key": "${secret:KEY}" };

  test("is filled in for its host, and is in nothing that comes back", async () => {
    const own = await owned(site(({ url, headers }) => `<p>${url} ${headers["x-key"]} <a href="">again</a>`));
    const { get, workspace } = await fetcher([own], { toml: secretFor(own) });
    const url = `${own.url}/?k=\${secret:KEY}`;
    const { text } = await get({ url, headers });
    expect([new URL(own.requests[0].url, own.url).searchParams.get("k"), own.requests[0].headers["x-key"]]).toEqual([
      SECRET,
      SECRET,
    ]);
    expect(text).toContain(`URL: ${url}`);
    await get({ url, headers, saveAs: "echo" });
    expect(text + (await workspace.read("echo", 999))).not.toContain("91f2");
    expect(await get({ headers: { ...headers, Range: "bytes=0-9" } })).toEqual(failure(/no Range header/));
  });

  test("that comes back escaped is not in a long page's copy", async () => {
    const own = await owned(site(() => `<p>${SECRET.replace("'", "&#39;")}`.repeat(300)));
    const { get, workspace } = await fetcher([own], { toml: secretFor(own), maxChars: 1500 });
    const { text } = await get({ headers });
    expect(text + (await workspace.read(/\.tenax\S+\.md/.exec(text)[0], 99_999))).not.toContain("s3cret");
  });

  test("is refused for another host", async () => {
    const [own, other] = [await echoing(), await echoing()];
    const { get } = await fetcher([other], { toml: secretFor(own) });
    expect(await get({ headers })).toEqual(failure(/may go only to/));
    expect(await get({ url: `${other.url}/\${secret:KEY}` })).toEqual(failure(/may go only to/));
    expect(other.requests).toEqual([]);
  });

  test("does not follow a redirect or a refresh", async () => {
    const other = await echoing();
    const own = await owned(
      site(({ url }, response) =>
        url.startsWith("/refresh")
          ? `<meta http-equiv=refresh content="0;url=${other.url}/?\${secret:KEY}">`
          : void response.writeHead(302, { location: other.url + url }).end(),
      ),
    );
    const { get } = await fetcher([own, other], { toml: secretFor(own) });
    await get({ headers });
    await get({ url: `${own.url}/refresh`, headers });
    expect(await get({ url: `${own.url}/?k=\${secret:KEY}` })).toEqual(
      failure(/redirects to another host with the secret KEY/),
    );
    expect(other.requests).toHaveLength(2);
    expect(JSON.stringify(other.requests)).not.toMatch(/91f2|x-key/);
  });
});

describe("a company's network", () => {
  async function company(login = "me:p%40ss") {
    const secure = await owned(secureSite(() => "<p>Secure"));
    const plain = await owned(site(() => "<p>Plain"));
    const proxy = await owned(
      companyProxy({ "secure.example.test": secure, "plain.example.test": plain }, { login: "me:p@ss" }),
    );
    const toml = `[network]\nproxy = "http://${login}@${proxy.host}"\n`;
    return {
      proxy,
      untrusting: settingsOf(toml),
      settings: settingsOf(`${toml}ca_file = "ca.pem"`, {}, { "ca.pem": secure.ca }),
    };
  }
  const via = async (settings, url) => (await caller(webFetch(), { settings })).call({ url });

  test("web_fetch goes through the proxy, and trusts the company's authority only when told to", async () => {
    const { settings, untrusting } = await company();
    expect((await via(settings, "secure.example.test/a")).text).toBe("URL: https://secure.example.test/a\n\nSecure");
    expect((await via(settings, "http://plain.example.test")).text).toContain("Plain");
    expect(await via(untrusting, "https://secure.example.test")).toEqual(failure(/network.ca_file/));
    expect(await via((await company("me:wrong")).settings, "https://secure.example.test")).toEqual(
      failure(/proxy .* answered 407/),
    );
  });

  test("so do the services in the settings, hop by hop", async () => {
    const { proxy, settings, untrusting } = await company();
    const text = async ({ network }, url) => (await configuredFetch(network)(url)).text();
    expect(await text(settings, "https://secure.example.test")).toBe("<p>Secure");
    expect(await text(settings, (await redirecting("http://plain.example.test/")).url)).toBe("<p>Plain");
    expect(proxy.requests.map(({ method, url }) => `${method} ${url}`)).toEqual([
      "CONNECT secure.example.test:443",
      "GET http://plain.example.test/",
    ]);
    await expect(text(untrusting, "https://secure.example.test")).rejects.toMatchObject({
      cause: { code: "UNABLE_TO_VERIFY_LEAF_SIGNATURE" },
    });
  });
});

testAlone("a task searches, gets past a site that is down, saves data, and keeps no secret", async ({ tenax }) => {
  const [down, api] = [await sending("Busy", {}, 503), await echoing()];
  const tavily = await sending(
    JSON.stringify({ results: [{ title: "Forecast", url: api.url, content: "This week" }] }),
  );
  writeFileSync(join(tenax.home, "tenax.toml"), MAY_ALLOW + secretFor(api));
  tenax.env.TENAX_TAVILY_URL = tavily.url;
  await tenax.start();
  const root = [
    call("web_search", { query: "weather" }),
    call("web_search", { query: "forecast" }),
    call("web_fetch", { url: down.url }),
    call("web_fetch", { url: `${api.url}/?k=\${secret:KEY}` }),
    call("web_fetch", { url: api.url, headers: { "x-key": "${secret:KEY}" }, saveAs: "week.json" }),
    "Saved week.json.",
  ];
  const { id, task, of } = await tenax.run({ root }, { network: { allow: [down.host, api.host] } });
  expect(task).toMatchObject({ status: "completed", verifiedBy: "judge", files: [{ path: "week.json" }] });
  expect(of("root").at(-1).results).toEqual(
    [/Forecast/, /Forecast/, /HTTP 503/, /"url":"\/\?k=\*+"/, /Saved week.json/].map((each) =>
      expect.stringMatching(each),
    ),
  );
  expect(api.requests[1].headers["x-key"]).toBe(SECRET);
  expect(
    (await tenax.events(id)).filter(({ type, data }) => type === "notice" && /outside service/.test(data.text)),
  ).toHaveLength(1);
  const holders = readdirSync(tenax.home, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes("value-91f2"),
  );
  expect(holders.map(({ name }) => name)).toEqual(["tenax.toml"]);
});
