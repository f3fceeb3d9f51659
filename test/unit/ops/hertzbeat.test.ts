// biome-ignore-all lint/suspicious/noTemplateCurlyInString: secrets and HertzBeat's templates are written so
import { describe, expect, test } from "vitest";
import { TaskFiles } from "../../../src/computer/task-files.js";
import { neverRan } from "../../../src/core/never-ran.js";
import { Connections } from "../../../src/ops/connection.js";
import { amountIn } from "../../../src/ops/hertzbeat/amounts.js";
import { fillForm } from "../../../src/ops/hertzbeat/form.js";
import { createTools, probe } from "../../../src/ops/hertzbeat/index.js";
import { withSecrets } from "../../../src/ops/hertzbeat/passwords.js";
import { conditionOf, realtimeExpression } from "../../../src/ops/hertzbeat/rule-expression.js";
import { formShape } from "../../../src/ops/hertzbeat/shapes.js";
import { Toolbox } from "../../../src/tools/toolbox.js";
import { hertzbeat } from "../../support/hertzbeat.js";
import { site } from "../../support/sites.js";
import { failure, owned, settingsOf } from "../../support/tool-calls.js";

/** `call` goes as an approved call does. `meanwhile` runs while the person would be reading. */
async function connect(options = {}, { toml = "", access = undefined, through = undefined } = {}) {
  const hb = await owned(hertzbeat(options));
  // A server in front of the fake, which answers some requests itself.
  const front =
    through &&
    (await owned(
      site(async (request, response) => {
        const data = through(new URL(request.url, hb.url));
        await (data ? response.end(JSON.stringify({ code: 0, data })) : hb.serve(request, response));
      }),
    ));
  const settings = settingsOf(`
    [hertzbeat.main]
    url = "${(front ?? hb).url}"
    ${access ?? `user = "${hb.user}"\npassword = "${hb.password}"`}
    [secrets.DB]
    value = "${hb.databasePassword}"
    hosts = ["192.0.2.31"]
    ${toml}`);
  const tools = createTools(settings);
  const machine = new TaskFiles(settings.home.file("tasks"), "task");
  await machine.create();
  const signal = new AbortController().signal;
  let turn = 0;
  const call = async (short, args = {}, meanwhile = () => {}) => {
    const name = `hertzbeat_${short}`;
    const checked = new Toolbox(tools).check({ name, arguments: args }, [name]);
    if (checked.fault) return { isError: true, text: checked.fault };
    const context = { machine, signal, call: { thread: "root", turn: ++turn, position: 0 } };
    let asked: string | undefined;
    try {
      const preview = await checked.tool.preview?.(checked.args, context);
      if (preview?.text) return preview;
      asked = preview?.details;
      meanwhile();
      return { asked, text: (await checked.tool.run(checked.args, context)).text };
    } catch (error) {
      return { asked, isError: true, text: error.message };
    }
  };
  const lines = async ({ text }) =>
    String(await machine.workspace.read(/ in (\S+\.csv), the table/.exec(text)[1], 1e7))
      .trim()
      .split("\n");
  const writes = () => hb.requests.filter(({ method, path }) => method !== "GET" && !path.includes("/auth/"));
  return { hb, call, lines, writes, probe: () => probe(new Connections("hertzbeat", settings).pick(), signal) };
}

const SLOW = { name: "Slow shop", monitors: ["shop"], metric: "response time", value: "5 seconds" };
const DATABASE = {
  type: "mysql",
  name: "stock",
  params: { host: "192.0.2.31", username: "ops", password: "${secret:DB}" },
};

describe.each(["1.7.3", "1.8.0"])("HertzBeat %s", (version) => {
  test("monitors are filtered, and an address is never a prefix", async () => {
    const { call, lines } = await connect({ version });
    const names = async (args) => (await lines(await call("monitors", args))).slice(1).map((row) => row.split(",")[1]);
    expect(await names({ status: "异常" })).toEqual(["db-host", "old-01"]);
    expect(await names({ search: "192.0.2.10" })).toEqual(["web-01"]);
    expect(await names({ type: "网站", search: "shop" })).toEqual(["shop"]);
    expect(await names({ labels: { env: "staging", team: "data" }, status: "paused" })).toEqual(["old-01"]);
    expect((await call("monitors", { search: "192.0.2.1" })).text).toMatch(/12 monitors.* None matches/);
  });

  test("one call gives a metric of all monitors, and no value for those that lack a fresh one", async () => {
    const { hb, call, lines } = await connect({ version });
    hb.monitor("web-03").status = 0;
    hb.failNext(new RegExp(`${hb.monitor("web-02").id}/metrics/cpu`), { msg: "store not available" });
    const result = await call("current", { metric: "CPU使用率" });
    expect(result.text).toMatch(/4 of 9 monitors with data.\n- web-01 \S+ cpu.usage = 91.5 %/);
    expect(result.text.split("NO DATA")[1]).toMatch(/web-03 \S+ the monitor is paused; usage was last 84/);
    expect(result.text.split("NO DATA")[1]).toMatch(/web-02 .* store not available/);
    const empty = (await lines(result)).map((row) => row.split(",")).filter((cells) => cells[5] === "");
    expect(empty.map(([name]) => name).sort()).toEqual(["db-host", "new-01", "old-01", "web-02", "web-03"]);
  });

  test("history goes whole to a file, oldest first, and says where it has nothing", async () => {
    const { call, lines } = await connect({ version });
    const result = await call("history", { monitor: "192.0.2.10", metric: "CPU", period: "1d" });
    const [head, ...rows] = await lines(result);
    expect(head).toBe("time,value");
    expect(rows).toEqual(rows.toSorted());
    expect(rows.at(-1)).toMatch(/,91.5$/);
    // The default store of 1.7 keeps an hour.
    expect(Math.round(rows.length / 12)).toBe(version === "1.8.0" ? 24 : 1);
    expect(result.text.includes("NO DATA from")).toBe(version === "1.7.3");
    expect((await call("history", { monitor: "new-01", metric: "内存" })).text).toMatch(/memory.usage.* NO DATA/);
    expect(await call("history", { monitor: "web", metric: "CPU" })).toEqual(failure(/web-01.*web-02.*Ask which/));
    expect((await lines(await call("history", { monitor: "订单", metric: "磁盘使用率" })))[1]).toMatch(/,mounted=\//);
  });

  test("an alert comes with its monitor and rule, and a silent outage is named", async () => {
    const { hb, call } = await connect({ version });
    hb.monitor("docs").status = 2;
    expect((await call("alerts")).text).toMatch(
      /^2 firing.*\n- firing, emergency: "Host down" on db-host.*\n.* web-01 \(192.0.2.10.*usage > 90.*\nDown, with no alert firing: docs\./,
    );
    hb.rules.shift();
    expect((await call("alerts")).text.match(/^.*STALE/gm)).toEqual([expect.stringContaining("High CPU")]);
  });

  test("a rule is built in the metric's unit, fires for its monitors alone, and is made once", async () => {
    const { hb, call, writes } = await connect({ version });
    const args = { name: "内存", monitors: ["web-01", "192.0.2.11"], metric: "memory.used", value: "1GB", times: 2 };
    const { asked } = await call("set_threshold", args);
    const rule = hb.rules.at(-1);
    expect(rule.expr).toMatch(/\(used > 1024\)$/);
    expect(asked).toContain(`expression: ${rule.expr}\n`);
    const fired = () => hb.alerts.filter(({ labels }) => labels.alertname === "内存");
    await hb.collect();
    expect(fired()).toEqual([]);
    await hb.collect();
    expect(fired().map(({ labels }) => labels.instancename)).toEqual(["web-01", "web-02"]);
    expect(fired()[0].content).toMatch(/^web-01 .* 为 [\d.]+ Mb$/);
    expect(await call("set_threshold", args)).toEqual({ text: expect.stringMatching(/^Nothing was changed/) });
    expect(writes()).toHaveLength(1);
  });

  test("a monitor is tested and then added, even to an empty server, and its password is never shown", async () => {
    const { hb, call, writes, probe } = await connect({ version });
    hb.monitors.length = 0;
    expect(await probe()).toBe(`the API of ${version.slice(0, 3)}, 0 monitors`);
    const results = [await call("add_monitor", DATABASE), await call("add_monitor", DATABASE), await call("monitors")];
    expect(writes().map(({ path }) => path)).toEqual(["/api/monitor/detect", "/api/monitor"]);
    expect(hb.params("stock")).toMatchObject({ port: "3306", password: hb.databasePassword, enableSshTunnel: "false" });
    expect(results[0].asked).toContain('password: "${secret:DB}"');
    expect(JSON.stringify(results)).not.toMatch(new RegExp(`${hb.databasePassword}|Y2lwaGVy`));
    expect(await call("add_monitor", { ...DATABASE, intervalSeconds: 30 })).toEqual(failure(/differs in interval/));
  });
});

describe("the connector", () => {
  test("reads every page", async () => {
    const { hb, call, lines } = await connect();
    for (let id = 1; id <= 450; id++) hb.monitors.push({ ...hb.monitor("docs"), id, name: `copy-${id}` });
    expect(await lines(await call("monitors"))).toHaveLength(1 + 462);
  });

  test("skips nothing when an entry goes between two pages", async () => {
    const through = ({ searchParams }) => {
      if (searchParams.get("pageIndex") === "1" && hb.monitor("web-01")) hb.monitors.shift();
    };
    const { hb, call, lines } = await connect({}, { through });
    for (let id = 1; id <= 250; id++) hb.monitors.push({ ...hb.monitor("docs"), id, name: `copy-${id}` });
    const names = (await lines(await call("monitors"))).slice(1).map((row) => row.split(",")[1]);
    expect(names.sort()).toEqual(hb.monitors.map(({ name }) => name).sort());
  });

  test("takes a period in HertzBeat's own spelling, and none of zero", async () => {
    const { call } = await connect();
    const history = (period) => call("history", { monitor: "web-01", metric: "CPU", period });
    expect((await history("1W")).text).toContain("last 168h");
    expect(await history("0h")).toEqual(failure(/Give a period/));
  });

  test("logs in again once when the token has expired, and no more", async () => {
    const { hb, call } = await connect();
    const logins = () => hb.requests.filter(({ path }) => path.endsWith("/auth/form")).length;
    await call("monitors");
    await call("monitors");
    hb.expireTokens();
    expect((await call("monitors")).text).toContain("12 monitors");
    expect(logins()).toBe(2);
    for (const _ of [1, 2]) hb.failNext(/GET \/api\/monitors/, { status: 401 });
    expect(await call("monitors")).toEqual(failure(/refused access.*\[hertzbeat.main\]/));
    expect(logins()).toBe(3);
  });

  test.each(['token = "expired-token"', 'user = "admin"\npassword = "wrong-one"'])("reports %j", async (access) => {
    const { call } = await connect({}, { access });
    expect(await call("alerts")).toEqual(failure(/refused access/));
  });

  test("reports an error inside HTTP 200, and a server that is gone", async () => {
    const { hb, call } = await connect();
    hb.failNext(/\/metric\//, { msg: "time series database not available" });
    expect(await call("history", { monitor: "shop", metric: "latency" })).toEqual(failure(/code 15.*not available/));
    await hb.stop();
    expect(await call("current", { metric: "cpu" })).toEqual(failure(/cannot be reached/));
  });

  test("takes an old value for missing", async () => {
    const { call } = await connect({ now: Date.now() - 3_600_000 });
    expect((await call("current", { metric: "cpu", monitor: "web-01" })).text).toMatch(/0 of 1.*NO DATA.*is old/s);
  });

  test("takes averages where the server cuts the raw points, and says what is mixed", async () => {
    const points = (length) => Array.from({ length }, (_, at) => ({ time: Date.now() - at * 1000, origin: "1" }));
    const through = ({ searchParams }) =>
      searchParams.has("history") && { values: { "": points(searchParams.get("interval") === "true" ? 5 : 20_000) } };
    const { hb, call } = await connect({}, { through });
    hb.monitors.push({ ...hb.monitor("shop"), id: 1, name: "checkout" });
    expect((await call("history", { monitor: "shop", metric: "响应时间" })).text).toMatch(
      /5 points.*its averages.*mixed with that of: checkout/s,
    );
  });

  test("asks which of several servers", async () => {
    const other = await owned(hertzbeat());
    other.monitors.length = 1;
    const { call } = await connect({}, { toml: `[hertzbeat.lab]\nurl = "${other.url}"\ntoken = "${other.token}"` });
    expect(await call("monitors")).toEqual(failure(/server/));
    expect((await call("monitors", { server: "lab" })).text).toMatch(/has 1 monitor.*monitors_lab.csv/s);
  });
});

describe("rules", () => {
  test("a change shows old against new, and keeps what it leaves out", async () => {
    const { hb, call } = await connect();
    await call("set_threshold", {
      ...SLOW,
      severity: "critical",
      labels: { team: "web" },
      template: "${responseTime}!",
    });
    const before = Object.assign(hb.rules.at(-1), { annotations: { runbook: "slow" } });
    const { expr, id, labels, template, annotations } = before;
    const { asked } = await call("set_threshold", { name: SLOW.name, value: "3秒" });
    const changed = expr.replace("> 5000", "> 3000");
    expect(asked.split("\n").filter((line) => /^[-+]/.test(line))).toEqual([
      `- expression: ${expr}`,
      `+ expression: ${changed}`,
    ]);
    expect(hb.rules.slice(2)).toMatchObject([{ id, expr: changed, labels, template, annotations }]);
  });

  test("nothing is written if the rule changed while the approval waited", async () => {
    const { hb, call, writes } = await connect();
    const result = await call("set_threshold", { name: "High CPU", value: "85" }, () => (hb.rules[0].times = 5));
    expect(result).toMatchObject(failure(/changed since/));
    expect(writes()).toEqual([]);
  });

  test("a write that a proxy gave up on is not reported as failed", async () => {
    const { hb, call } = await connect();
    const result = await call("set_threshold", SLOW, () => hb.failNext(/POST .*define/, { status: 504 }));
    expect(result).toMatchObject(failure(/may have been stored/));
  });

  test("a rule that the server skips is named, and can be mended", async () => {
    const { hb, call } = await connect();
    hb.rules[0].type = "realtime";
    hb.rules[1].expr = hb.rules[1].expr.replace("__app__,", "__app__, ");
    expect((await call("rules")).text.match(/NEVER FIRES/g)).toHaveLength(2);
    await call("set_threshold", { name: "High CPU" });
    await call("set_threshold", { name: "Host down", type: "linux", metric: "可用性" });
    expect([hb.selects(hb.rules[0], "web-01", "cpu"), hb.selects(hb.rules[1], "web-01", "basic")]).toEqual([
      true,
      true,
    ]);
    expect((await call("rules")).text).not.toContain("NEVER FIRES");
  });

  test("a periodic rule takes the spelling that the server's store has data for", async () => {
    const through = ({ searchParams }) => searchParams.get("expr")?.includes("__field__") && [{ __value__: null }];
    const { hb, call } = await connect({ periodic: true }, { through });
    await call("set_threshold", { ...SLOW, periodSeconds: 120 });
    expect(hb.rules.at(-1)).toMatchObject({
      ...{ type: "periodic_metric", datasource: "promql", period: 120 },
      expr: `promql('website_summary{__field__="responseTime",instance="shop.example.com:443"}') > 5000`,
    });
  });

  test("a new periodic rule is saved again on 1.7, which only then runs it", async () => {
    const through = ({ pathname }) => pathname.includes("/preview/") && [{ __value__: null }];
    const { hb, call, writes } = await connect({ version: "1.7.3", periodic: true }, { through });
    await call("set_threshold", { ...SLOW, kind: "periodic" });
    expect(writes().map(({ method, body }) => [method, body.id])).toEqual([
      ["POST", undefined],
      ["PUT", hb.rules[2].id],
    ]);
  });

  test.each([
    [{ metric: "cpu" }, /no metric like "cpu".*summary.responseTime/],
    [{ value: "5 MB" }, /cannot be converted to ms/],
    [{ value: "1) || (true" }, /cannot be converted|not a number/],
    [{ operator: "contains" }, /is a number/],
    [{ monitors: ["shop", "web-01"] }, /one type/],
    [{ monitors: [] }, /Give monitors/],
    [{ template: "${latency}" }, /cannot use \$\{latency\}/],
    [{ kind: "periodic" }, /would never fire/],
  ])("%j is refused before anyone is asked", async (change, reason) => {
    const { call, writes } = await connect();
    expect(await call("set_threshold", { ...SLOW, ...change })).toEqual(failure(reason));
    expect(writes()).toEqual([]);
  });

  test("no text leaves its place in an expression", () => {
    const build = (value, field = "version") => {
      const metric = { path: `basic.${field}`, group: "basic", field, isNumber: false };
      return realtimeExpression({ app: "linux", monitors: [], condition: conditionOf(metric, "!=", value) });
    };
    expect(build("5.4) || (true")).toMatch(/&& \(exists\(version\) && !equals\(version,"5.4\) \|\| \(true"\)\)$/);
    for (const text of ['a") || true', "a\\", "a\nb", "equals(__available__,"]) expect(() => build(text)).toThrow();
    expect(() => build("a", "x || y")).toThrow(/cannot be a name/);
  });

  test.each([
    ["ms", "1.1s", "1100"],
    ["ms", "2m", "120000"],
    ["s", "250 毫秒", "0.25"],
    ["Mb", "2G", "2048"],
    ["B", "1 KB", "1024"],
    ["%", "８０％", "80"],
    ["", "-3", "-3"],
    ["KB/s", "5 MB/s", "5120"],
    ["MB/s", "1 GB每秒", "1024"],
    ["MB/s", "120 MB per minute", "2"],
    ["MB/s", "2 MBps", "2"],
    ["Mbps", "1 Gb/s", "1000"],
    ["Kbps", "1 KB/s", "8.192"],
    ["blocks per second", "7 blocks/s", "7"],
    ["qps", "600 requests/min", "10"],
  ])("in %j, %s is %s", (unit, given, amount) => expect(amountIn(unit, given)).toBe(amount));

  test.each([
    ["MB/s", "5 MB"],
    ["MB", "5 MB/s"],
    ["MB", "5 MB/"],
    ["MB/s", "5 MB/s/s"],
    ["s", "5 /s"],
  ])("in %j, %s is refused", (unit, given) => expect(() => amountIn(unit, given)).toThrow("cannot be converted"));
});

test.each([
  ["alerts", {}, (hb) => hb.alerts.splice(0)],
  ["rules", {}, (hb) => hb.rules.splice(0)],
  ["monitors", { status: "down" }, (hb) => Object.assign(hb.monitor("db-host"), { status: 1 })],
  ["current", { metric: "response time", type: "website" }, (hb) => hb.monitors.splice(0)],
])("when %s finds nothing, its earlier table is gone", async (tool, args, empty) => {
  const { hb, call, lines } = await connect();
  const before = await call(tool, args);
  expect((await lines(before)).length).toBeGreaterThan(1);
  empty(hb);
  expect((await call(tool, args)).text).toContain("was out of date");
  await expect(lines(before)).rejects.toThrow();
  expect((await call(tool, args)).text).not.toContain(".csv");
});

describe("new monitors", () => {
  test("a form that is not filled in is no lesson", async () => {
    const { call } = await connect();
    expect(neverRan(await call("add_monitor", { ...DATABASE, params: {} }))).toBe(true);
  });

  test.each([
    [{ host: undefined, port: 99_999 }, /host is missing.*port must be a number in/s],
    [{ colour: "red" }, /colour is not one of host, port/],
    [{ password: "hunter2-literal" }, /^(?!.*hunter2).*password must be given as.*\[secrets.NAME\]/s],
    [{ host: "192.0.2.32" }, /may go only to 192.0.2.31/],
    [{ password: "${secret:OTHER}" }, /There is no/],
    [{ username: "${secret:DB}" }, /not a field for a secret/],
  ])("%j is refused before anyone is asked", async (change, reason) => {
    const { call, writes } = await connect();
    expect(await call("add_monitor", { ...DATABASE, params: { ...DATABASE.params, ...change } })).toEqual(
      failure(reason),
    );
    expect(writes()).toEqual([]);
  });

  test("a failed test adds nothing unless that is wanted, and its reason holds no secret", async () => {
    const { hb, call } = await connect();
    const fail = () => hb.failNext(/detect/, { status: 400, code: 2, msg: `Denied with ${hb.databasePassword}` });
    expect(await call("add_monitor", DATABASE, fail)).toMatchObject(failure(/test failed.*Denied with \[redacted\]$/));
    expect(hb.monitor("stock")).toBeUndefined();
    expect((await call("add_monitor", { ...DATABASE, evenIfDown: true }, fail)).text).toMatch(/^Added.*test failed/);
  });

  test("a monitor of another path is not taken for the one that is asked for", async () => {
    const { call } = await connect();
    const add = (host) => call("add_monitor", { type: "website", name: "store", params: { host } });
    expect((await add("https://store.example.com/slow")).text).toMatch(/^Added/);
    expect(await add("https://store.example.com/")).toEqual(failure(/differs in uri/));
  });

  test("no part of a long key shows in an error that is cut", async () => {
    const key = "0123456789abcdef\n".repeat(200);
    const toml = `[secrets.KEY]\nvalue = ${JSON.stringify(key)}\nhosts = ["192.0.2.31"]`;
    const { hb, call } = await connect({}, { toml });
    const args = { ...DATABASE, params: { ...DATABASE.params, password: "${secret:KEY}" } };
    const fail = () => hb.failNext(/detect/, { status: 400, code: 2, msg: `Bad key ${key}` });
    expect(await call("add_monitor", args, fail)).toMatchObject(failure(/Bad key \[redacted\]$/));
  });

  const types = { host: "host", port: "number", ssl: "boolean", password: "password", headers: "key-value" };
  const form = formShape.parse(
    [...Object.keys(types), "uri", "url", "privateKey", "proxyHost"].map((field) => ({
      field,
      type: types[field] ?? "text",
    })),
  );
  const secrets = [{ name: "KEY", value: 'a"b', hosts: [{ host: "shop.example.com" }] }];
  const fill = (given) =>
    withSecrets(form, fillForm(form, { host: "https://shop.example.com/up?a=1", ...given }), secrets);

  test("a URL fills the form, and a header may hold a secret", () => {
    expect(fill({ headers: { Authorization: "Bearer ${secret:KEY}" } })).toEqual({
      ...{ host: "shop.example.com", port: "443", ssl: "true", uri: "/up?a=1" },
      headers: JSON.stringify({ Authorization: 'Bearer a"b' }),
    });
  });

  test.each([
    [{ host: "http://shop.example.com" }, /may go only to/],
    [{ proxyHost: "other.example.com" }, /not to other.example.com/],
    [{ url: "jdbc:mysql://other.example.com/db" }, /no address in url/],
    [{ host: "https://ops:literal@shop.example.com" }, /holds a password/],
    [{ privateKey: "-----BEGIN" }, /privateKey must be given as/],
    [{ headers: { "X-Api-Key": "literal" } }, /X-Api-Key, which must be given as/],
  ])("no secret goes astray with %j", (given, reason) => {
    expect(() => fill({ password: "${secret:KEY}", ...given })).toThrow(reason);
  });
});
