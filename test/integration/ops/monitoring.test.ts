// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a secret is written so
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hertzbeat } from "../../support/hertzbeat.js";
import { ask, call, ScriptedModel } from "../../support/scripted-model.js";
import { site } from "../../support/sites.js";
import { Tenax } from "../../support/tenax.js";

const PASSWORD = "shop-test-3b7f9d21";
let hb: Awaited<ReturnType<typeof hertzbeat>>;
let shop: Awaited<ReturnType<typeof site>>;
let model: ScriptedModel;
let tenax: Tenax;

beforeAll(async () => {
  [hb, model] = await Promise.all([hertzbeat(), ScriptedModel.start()]);
  shop = await site(({ headers }, response) =>
    headers.authorization === `Basic ${btoa(`ops:${PASSWORD}`)}` ? "Open." : void response.writeHead(401).end(),
  );
  const toml = `
    [hertzbeat.main]
    url = "${hb.url}"
    user = "${hb.user}"
    password = "${hb.password}"
    [secrets.SHOP]
    value = "${PASSWORD}"
    hosts = ["127.0.0.1"]`;
  tenax = await new Tenax(model, { toml }).start();
});
afterAll(async () => {
  await tenax.dispose();
  await Promise.all([hb.stop(), shop.stop(), model.stop()]);
});

const use = (name, args) => call(`hertzbeat_${name}`, args);
const submit = (prompt, root) => tenax.submit({ root: [...root, "Done."] }, { prompt, agent: "monitoring" });
const login = { authType: "Basic Auth", username: "ops", password: "${secret:SHOP}" };

/** Answers the next request that a person gets, and gives its text. */
async function answer(id, kind, resolution) {
  const item = await tenax.pending(id);
  expect(item.kind).toBe(kind);
  await tenax.client.resolve(id, item.id, resolution);
  await tenax.until(id, ({ pending }) => pending.every((each) => each.id !== item.id));
  return item.text;
}

async function resultsOf({ id, of }) {
  expect((await tenax.ended(id)).status).toBe("completed");
  return of("root").at(-1).results;
}

describe.each([
  { prompt: "How are things?", cpu: "CPU", day: "1d", type: "web service", slow: "response time", limit: "5 seconds" },
  { prompt: "情况如何？", cpu: "CPU 使用率", day: "最近一天", type: "网站", slow: "响应时间", limit: "5秒" },
])("$prompt", ({ prompt, cpu, day, type, slow, limit }) => {
  test("what is unhealthy, a day's chart, who is above 80%, and what is firing", async () => {
    const started = await submit(prompt, [
      use("monitors", { status: "unhealthy" }),
      use("history", { monitor: "192.0.2.10", metric: cpu, period: day }),
      ({ last }) => call("chart", { ...JSON.parse(/\{.*\}/.exec(last)[0]), title: cpu, name: "cpu" }),
      use("current", { metric: cpu }),
      ({ last }) => call("sql", { query: `${/SELECT .* >/.exec(last)[0]} 80` }),
      use("alerts"),
    ]);
    const [unhealthy, history, chart, current, above, alerts] = await resultsOf(started);
    expect(unhealthy).toMatch(/down: "db-host".*\n- paused: "old-01"/);
    expect(chart).toMatch(new RegExp(`${/(\d+) points/.exec(history)[1]} values, lowest 61 .* highest 91.5`));
    expect(current).toMatch(/NO DATA.*db-host.*old-01.*new-01/s);
    expect(above).toMatch(/\nweb-01 \| cpu.usage \| 91.5 \| %\nweb-03 \| cpu.usage \| 84(\.0)? \| %\n\(2 rows\)/);
    expect(alerts).toMatch(/"High CPU" on web-01.*91.5%.*usage > 90/);
    const { files } = await tenax.client.get(started.id);
    expect(files.map(({ path }) => path)).toEqual(expect.arrayContaining(["cpu.png", "alerts_firing.csv"]));
    expect(started.of("root")[0].tools).not.toContain("bash");
  });

  test("a service is monitored and given a threshold, and only valid changes are put to the person", async () => {
    const name = `${type} 1`;
    const started = await submit(prompt, [
      use("form", { type }),
      use("add_monitor", { type, name }),
      ask("Which address?"),
      ({ last }) => use("add_monitor", { type, name, params: { host: /http\S+/.exec(last)[0], ...login } }),
      use("set_threshold", { name, monitors: name, metric: "cpu", value: limit }),
      use("set_threshold", { name, monitors: name, metric: slow, value: limit }),
      use("set_threshold", { name, value: "1s" }),
    ]);
    await answer(started.id, "question", { answer: `${shop.url}/health` });
    const monitor = await answer(started.id, "approval", { approve: true });
    const rule = await answer(started.id, "approval", { approve: true });
    const change = await answer(started.id, "approval", { approve: false });
    const [form, lacking, , added, wrong] = await resultsOf(started);

    expect(form).toMatch(/Required.*\n- host \(Target Host \/ 目标Host\)/);
    expect(lacking).toContain("host is missing");
    expect(monitor).toMatch(new RegExp(`port: "${shop.port}"\n  uri: "/health"`));
    expect(added).toMatch(/which is up. The connection test passed/);
    expect(wrong).toContain("no metric like");
    const stored = hb.rules.find((each) => each.name === name);
    expect(stored.expr).toMatch(/\(responseTime > 5000\)$/);
    expect(rule).toContain(stored.expr);
    expect(change).toMatch(/\n- expression: .*> 5000\)\n\+ expression: .*> 1000\)/);
    expect([name, "shop"].map((each) => hb.selects(stored, each, "summary"))).toEqual([true, false]);
    const seen = JSON.stringify([started.requests.map(({ body }) => body), await tenax.events(started.id)]);
    expect(seen).not.toMatch(new RegExp(`${PASSWORD}|${hb.password}|redacted`));
  });
});

test("writes that the server stored and never answered are not repeated after a SIGKILL", async () => {
  const name = "crash";
  const before = hb.requests.length;
  const tasks = [];
  const holds = [];
  for (const write of [
    use("add_monitor", { type: "website", name, params: { host: shop.url, ...login } }),
    use("set_threshold", { name, monitors: ["shop"], metric: "availability" }),
    use("set_threshold", { name: "Host down", times: 3 }),
  ]) {
    holds.push(hb.holdNextWrite());
    tasks.push(await submit("Change it.", [write]));
    await answer(tasks.at(-1).id, "approval", { approve: true });
    await holds.at(-1).stored;
  }
  await tenax.kill();
  for (const { release } of holds) release();
  await tenax.restart();

  for (const task of tasks) expect((await resultsOf(task))[0]).toMatch(/^Done. It is there/);
  const writes = hb.requests.slice(before).filter(({ method, path }) => method !== "GET" && !path.includes("/auth/"));
  expect(writes.map(({ method, path }) => `${method} ${path}`)).toEqual([
    "POST /api/monitor/detect",
    "POST /api/monitor",
    "POST /api/alert/define",
    "PUT /api/alert/define",
  ]);
});
