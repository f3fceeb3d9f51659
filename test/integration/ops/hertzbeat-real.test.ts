// From a new monitor to an alert that becomes a task, on fakes of 1.8 and 1.7 or else on real servers:
//   TENAX_TEST_HERTZBEAT_URL="http://admin:hertzbeat@127.0.0.1:1157"
// Several are set apart by spaces. Each must run on this machine, for it watches a site on the loopback.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { hasEnded } from "../../../dist/core/task.js";
import { hertzbeat } from "../../support/hertzbeat.js";
import { call, ScriptedModel, together } from "../../support/scripted-model.js";
import { site } from "../../support/sites.js";
import { Tenax } from "../../support/tenax.js";
import { until } from "../../support/wait.js";

const PASSWORD = "site-test-3b7e90d4";
const HOOK_TOKEN = "hook-token-7a2f64c1";
const THRESHOLD_MS = 1000;
const FAKES = [
  { version: "1.8.0" },
  { version: "1.8.0", periodic: "victoria-metrics" },
  { version: "1.7.3", periodic: "victoria-metrics" },
];

async function fakeServer(options) {
  const fake = await hertzbeat(options);
  return { ...fake, collect: () => fake.collect() };
}

function realServer(address) {
  const { origin, username, password } = new URL(address);
  const login = { user: decodeURIComponent(username), password: decodeURIComponent(password) };
  return { url: origin, ...login, collect: () => sleep(500) };
}

/** It wants a password, and takes longer than the threshold until `recover()`. */
async function slowSite() {
  let isSlow = true;
  const served = await site(async ({ headers }, response) => {
    if (headers.authorization !== `Basic ${btoa(`probe:${PASSWORD}`)}`)
      return void response.writeHead(401, { "www-authenticate": 'Basic realm="shop"' }).end();
    if (isSlow) await sleep(THRESHOLD_MS + 100);
    return "Open.";
  });
  const recover = () => {
    isSlow = false;
  };
  return { ...served, recover };
}

const backends =
  process.env.TENAX_TEST_HERTZBEAT_URL?.split(" ").map(realServer) ?? (await Promise.all(FAKES.map(fakeServer)));
const servers = await Promise.all(
  backends.map(async (backend, index) => ({
    ...backend,
    server: `hb${index}`,
    // A real server keeps the alerts of earlier runs.
    name: `shop-${randomUUID().slice(0, 8)}`,
    shop: await slowSite(),
  })),
);

const tenax = new Tenax(await ScriptedModel.start(), {
  toml: [
    `[alerts]\ntoken = "${HOOK_TOKEN}"`,
    `[secrets.SHOP]\nvalue = "${PASSWORD}"\nhosts = ${JSON.stringify(servers.map(({ shop }) => shop.host))}`,
    ...servers.map(
      ({ server, url, user, password }) =>
        `[hertzbeat.${server}]\nurl = "${url}"\nuser = "${user}"\npassword = ${JSON.stringify(password)}`,
    ),
  ].join("\n"),
});

/** Past the connector, to see what the server holds. */
async function rest({ url, user, password }, path, body?, method = body ? "POST" : "GET") {
  const headers = { authorization: `Basic ${btoa(`${user}:${password}`)}`, "content-type": "application/json" };
  return (await (await fetch(`${url}/api/${path}`, { method, headers, body: JSON.stringify(body) })).json()).data;
}

const ours = async (target, path) =>
  (await rest(target, `${path}?pageSize=1000`)).content.filter((each) =>
    (each.name ?? each.labels.alertname)?.startsWith(target.name),
  );

beforeAll(() => tenax.start());

afterAll(async () => {
  for (const target of servers) {
    for (const kind of ["notice/rule", "notice/receiver", "alert/define", "monitor"])
      for (const { id } of await ours(target, `${kind}s`)) await rest(target, `${kind}/${id}`, undefined, "DELETE");
    await Promise.all([target.shop.stop(), target.stop?.()]);
  }
  await tenax.dispose();
  await tenax.model.stop();
});

/** A task that makes these calls, with each write approved. Gives their results. */
async function use(...root) {
  const { id, of, requests } = await tenax.submit({ root: [...root, "Done."] }, { agent: "monitoring" });
  for (;;) {
    const { status, pending } = await tenax.until(id, (task) => task.pending.length > 0 || hasEnded(task.status));
    if (hasEnded(status)) break;
    await tenax.client.resolve(id, pending[0].id, { approve: true });
  }
  expect(JSON.stringify([requests.map(({ text }) => text), await tenax.events(id)])).not.toContain(PASSWORD);
  return of("root").at(-1).results;
}

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

async function sendAlertsToTenax(target, labels) {
  const { name } = target;
  // 1.7 sends no header, so the token is in the address.
  const hookUrl = `${tenax.url}/v1/hooks/hertzbeat?token=${HOOK_TOKEN}`;
  await rest(target, "notice/receiver", { name, type: 2, hookUrl });
  const [{ id }] = await ours(target, "notice/receivers");
  await rest(target, "notice/rule", { name, receiverId: [id], enable: true, filterAll: false, labels });
}

test.concurrent.for(servers)("a rule made by Tenax fires, and its alert becomes a task: $server", async (target) => {
  const { server, name, shop } = target;
  const tool = (suffix, args) => call(`hertzbeat_${suffix}`, { server, ...args });
  const collectUntil = (what, look) => until(what, () => target.collect().then(look));
  const alertOf = async (rule) => (await ours(target, "alerts")).find(({ labels }) => labels.alertname === rule);
  const [realtime, periodic] = [`${name} is slow`, `${name} 响应慢`];
  const threshold = { monitors: [name], metric: "response time", value: "1s" };
  const login = { authType: "Basic Auth", username: "probe", password: `\${secret:SHOP}` };
  const add = (params) => tool("add_monitor", { type: "website", name, params, intervalSeconds: 10 });

  const investigation = tenax.model.script({ root: ["It is slow.", "It is quick again."] }, "", `"${realtime}"`);
  await sendAlertsToTenax(target, { alertname: realtime });
  const written = await use(
    tool("form", { type: "网站" }),
    add({ host: shop.url }),
    add({ host: shop.url, ...login }),
    add({ host: shop.url, ...login }),
    tool("set_threshold", { name: realtime, ...threshold, severity: "critical", labels: { team: "web" } }),
    tool("set_threshold", { name: realtime, times: 2 }),
  );
  expect(written).toEqual(
    matching(
      /host.*port.*password/s,
      /No monitor was added.*401/,
      /^Added .* which is up/,
      /It is there/,
      /^Added the rule.*responseTime > 1000 ms/s,
      /^Changed the rule.*matches in a row: 2/s,
    ),
  );
  expect(await ours(target, "monitors")).toHaveLength(1);
  expect(await ours(target, "alert/defines")).toHaveLength(1);

  expect(await collectUntil("the real-time rule to fire", () => alertOf(realtime))).toMatchObject({
    status: "firing",
    labels: { severity: "critical", team: "web", instancename: name },
    content: expect.stringMatching(/^shop-\w+ \(127\.0\.0\.1.*\): summary.responseTime is \d{4,}[\d.]* ms$/),
  });
  const tasksOf = async () => (await tenax.client.list({ label: [`alertname:${realtime}`] })).tasks;
  const { id } = await collectUntil("the alert's task", async () => (await tasksOf())[0]);
  expect(await tenax.ended(id)).toMatchObject({ agent: "monitoring", answer: "It is slow." });

  // Only a store that runs PromQL evaluates periodic rules, though any server would save one.
  const [monitor] = await ours(target, "monitors");
  const type = monitor.instance ? "periodic_metric" : "periodic";
  const expr = encodeURIComponent(
    `promql('summary_responseTime{instance="${monitor.instance ?? monitor.id}"}') > ${THRESHOLD_MS}`,
  );
  const preview = () => rest(target, `alert/define/preview/promql?type=${type}&expr=${expr}`);
  const hasPromql = (await preview()) !== null;
  if (hasPromql) await collectUntil("the store to have the series", async () => (await preview()).length > 0);
  const read = await use(
    together(
      tool("monitors", { search: name }),
      tool("current", { monitor: name, metric: "响应时间" }),
      tool("history", { monitor: name, metric: "response time", period: "1d" }),
      tool("alerts", { search: realtime }),
      tool("rules", { search: realtime }),
    ),
    tool("set_threshold", { name: periodic, ...threshold, kind: "periodic", periodSeconds: 10 }),
  );
  expect(read).toEqual(
    matching(
      new RegExp(`${name}.*up|up.*${name}`),
      /summary.responseTime = \d{4,} ms/,
      /\d+ points? from .* min \d{4,}/,
      /Matching: 1\.\n.*firing, critical: .* Rule: equals\(__app__,"website"\)/,
      /is slow": realtime\w*, critical, 2 times, on shop-/,
      hasPromql ? /^Added the rule/ : /A periodic rule would never fire/,
    ),
  );
  if (hasPromql)
    expect(await collectUntil("the periodic rule to fire", () => alertOf(periodic))).toMatchObject({
      status: "firing",
      content: expect.stringMatching(/为 \d{4,}[\d.]* ms$/),
    });

  shop.recover();
  await collectUntil("the resolution to reach the task", () => investigation.of("root")[1]);
  expect(investigation.of("root")[1].last).toContain("resolved");
  expect(await tasksOf()).toHaveLength(1);
});
