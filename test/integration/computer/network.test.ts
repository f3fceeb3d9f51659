// Commands' way out. Every server here is the test's own, on loopback.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { kill } from "../../../dist/computer/processes.js";
import { computers, envFor, resultsIn, sandboxes } from "../../support/computers.js";
import { sharedTenax } from "../../support/fixtures.js";
import { bash, python } from "../../support/scripted-model.js";
import { companyProxy, secureSite, site } from "../../support/sites.js";
import { processesWith } from "../../support/tenax.js";

const VALUE = "s3cr3t/value+0001";
const SECRET = `\${secret:API}`;
const echo = ({ headers, url, body }, response) => {
  const text = `${url} ${headers.authorization} ${body}`;
  if (url === "/packed") response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(text));
  else response.end(text);
};
const closed = await site(() => "private");
const open = await site(({ url }, response) => {
  if (url === "/away") return void response.writeHead(302, { location: closed.url }).end();
  response.end(url === "/big" ? Buffer.alloc(20_000_000) : "open");
});
const [api, plainApi, other, news, secureNews] = await Promise.all([
  secureSite(echo),
  site(echo),
  secureSite(echo),
  site(() => "plain news"),
  secureSite(() => "secure news"),
]);
const proxy = await companyProxy(
  { "news.example.test": news, "secure.example.test": secureNews },
  { login: "me:p@ss" },
);
afterAll(() => Promise.all([closed, open, api, plainApi, other, news, secureNews, proxy].map((each) => each.stop())));

const network = { allow: [open.host, api.host, plainApi.host, other.host] };
function tenaxIn(kind) {
  const tenax = sharedTenax({
    env: { ...envFor(kind), API_VALUE: VALUE },
    toml: `[network]\nmay_allow = ["127.0.0.1"]\nca_file = "ca.pem"\nproxy = "http://me:p%40ss@${proxy.host}"
      [secrets.API]\nenv = "API_VALUE"\nhosts = ["${api.host}", "${plainApi.host}"]`,
  });
  writeFileSync(join(tenax.home, "ca.pem"), api.ca);
  return tenax;
}
const viaProxy = `curl -sSf --noproxy '' -x "$http_proxy"`;

describe.each(computers)("in %s", (kind) => {
  const tenax = tenaxIn(kind);
  const isBoxed = sandboxes.includes(kind);

  test
    .runIf(isBoxed)
    .concurrent("only the private hosts that a task names are open, also after a redirect", async () => {
      const results = await resultsIn(
        tenax,
        [
          bash(`curl -sS ${open.url}; ${viaProxy} ${open.url}; curl -sS ${open.url}/big | wc -c`),
          bash(`curl -sSf ${closed.url}`),
          bash(`${viaProxy} -p ${closed.url}`),
          bash(`${viaProxy} -L ${open.url}/away`),
          bash(`${viaProxy} http://localhost:${closed.port}; ${viaProxy} 'http://[::ffff:127.0.0.1]:${closed.port}'`),
        ],
        { network },
      );
      expect(results[0]).toBe("openopen20000000\n[exit code 0]");
      for (const result of results.slice(1)) expect(result).toMatch(/exit code [1-9]/);
      for (const result of results.slice(2))
        expect(result).toMatch(/\[network: .* is closed: .* is a loopback address/);
      expect((await resultsIn(tenax, [bash(`${viaProxy} ${open.url}`)]))[0]).toContain("is closed");
      expect(closed.requests).toEqual([]);
    });

  test.concurrent("a task with no network reaches nothing", async () => {
    const [result] = await resultsIn(tenax, [bash("curl -sSf http://news.example.test/none")], { network: "none" });
    expect(result).toContain("this task has no network");
    expect(news.requests.map(({ url }) => url)).not.toContain("/none");
  });

  test.concurrent("the company's proxy and authority are honoured", async () => {
    const results = await resultsIn(tenax, [
      bash("curl -sS http://news.example.test https://secure.example.test; env | grep -c 'p%40ss'"),
      python("from urllib.request import urlopen; print(urlopen('https://secure.example.test').read())"),
    ]);
    expect(results).toEqual(["plain newssecure news0\n[exit code 1]", "b'secure news'\n[exit code 0]"]);
  });

  test.concurrent("a secret's value reaches only its hosts, and never the command or the journal", async () => {
    const bearer = `-H "Authorization: Bearer ${SECRET}"`;
    const results = await resultsIn(
      tenax,
      [
        bash(
          `curl -sS ${bearer} "${isBoxed ? `https://localhost:${api.port}` : api.url}/?key=${SECRET}" -d "${SECRET}" | tee seen`,
        ),
        bash(
          `curl -sS -u "me:${SECRET}" ${plainApi.url}/basic; curl -sS --compressed ${bearer} ${plainApi.url}/packed`,
        ),
        python(
          `from urllib.request import *; print(urlopen(Request("${api.url}/py", headers={"Authorization": "${SECRET}"})).read())`,
        ),
        bash(`curl -sS ${bearer} ${other.url}/${kind}`),
        bash(`echo \${secret:NOPE}`),
      ],
      { network },
    );
    const sent = (server, path) => server.requests.findLast(({ url }) => url.startsWith(path));
    expect(sent(api, "/?")).toMatchObject({
      url: `/?key=${encodeURIComponent(VALUE)}`,
      headers: { authorization: `Bearer ${VALUE}` },
      body: expect.stringMatching(/^tenax-secret-API-/),
    });
    expect(sent(plainApi, "/basic").headers.authorization).toBe(`Basic ${btoa(`me:${VALUE}`)}`);
    expect(sent(api, "/py").headers.authorization).toBe(VALUE);
    expect(sent(other, `/${kind}`).headers.authorization).toMatch(/^Bearer tenax-secret-API-/);
    expect(tenax.read(results.id, "seen")).toMatch(/^\/\?key=\*{21} Bearer \*{17} tenax-secret/);
    expect(results[1]).toMatch(/^\/basic Basic \*+ \/packed Bearer \*+\n\[exit code 0\]$/);
    expect(results[4]).toBe(`There is no \${secret:NOPE}. The secrets are: API.`);
    const files = readdirSync(tenax.home, { recursive: true }).map((name) => join(tenax.home, name));
    const holders = files.filter(
      (path) =>
        statSync(path, { throwIfNoEntry: false })?.isFile() &&
        !path.includes("/boxes/") &&
        readFileSync(path).includes(VALUE),
    );
    expect(holders).toEqual([]);
  });

  test("a gateway that was killed is started again", async () => {
    const fetchOpen = bash(`curl -sS ${open.url}`);
    const killGateway = async () => {
      const found = await processesWith(join(tenax.home, "gateway.sock"));
      expect(found).toHaveLength(1);
      kill(found[0].pid);
      return fetchOpen;
    };
    expect(await resultsIn(tenax, [fetchOpen, killGateway], { network })).toEqual([
      "open\n[exit code 0]",
      "open\n[exit code 0]",
    ]);
  });

  test.concurrent("a host that the settings do not permit is refused when the task is submitted", async () => {
    const submit = (host) => tenax.client.create({ prompt: "Hi", network: { allow: [host] } });
    await expect(submit("db.example.test:5432")).rejects.toThrow(/do not permit db.example.test:5432.*may_allow/);
    await expect(submit("127.0.0.1")).rejects.toThrow(/must name a port/);
  });
});
