// A real Prometheus and Alertmanager on the loopback, around a real Tenax.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Connections } from "../../../dist/ops/connection.js";
import { probe } from "../../../dist/ops/prometheus/index.js";
import { loadSettings } from "../../../dist/settings/settings.js";
import { works } from "../../support/programs.js";
import { call, ScriptedModel, together } from "../../support/scripted-model.js";
import { Tenax, TOKEN } from "../../support/tenax.js";
import { until } from "../../support/wait.js";

const HOOK_TOKEN = "hook-token-5c1e8a7b";
const SECRET = `whsec_${Buffer.from("a key for the tests, of 32 bytes").toString("base64")}`;
/** A scrape that a busy machine misses must not end the alert. */
const DEPTH = "last_over_time(shop_queue_depth[5m])";
const isInstalled = works("prometheus", "--version") && works("prometheus-alertmanager", "--version");

const tenax = new Tenax(await ScriptedModel.start(), { env: { TENAX_WEBHOOK_SECRET: SECRET } });
const findings = [];
const answers = [];
let depth = 3;
let prometheus = "";

/** Stands for the watched service and the receiver of findings, and passes Alertmanager's posts on to count them. */
const site = createServer(async (request, response) => {
  const { url, headers } = request;
  const body = await text(request);
  if (url === "/metrics") {
    const page = `# HELP shop_queue_depth Orders that wait.\n# TYPE shop_queue_depth gauge\nshop_queue_depth ${depth}\n`;
    return response.writeHead(200, { "content-type": "text/plain; version=0.0.4" }).end(page);
  }
  if (url === "/findings") return response.end(String(findings.push(new Webhook(SECRET).verify(body, headers))));
  const passed = { method: "POST", body, headers: { authorization: headers.authorization } };
  const answer = await fetch(tenax.url + url, passed).catch(() => undefined);
  if (answer?.ok) answers.push(await answer.json());
  response.writeHead(answer?.status ?? 502).end();
});

/** Both programs read JSON as YAML, and log the port that they were given. */
async function serve(program, config, ...flags) {
  const file = join(tenax.home, `${program}.yml`);
  writeFileSync(file, JSON.stringify(config));
  const run = tenax.spawn([program, `--config.file=${file}`, "--web.listen-address=127.0.0.1:0", ...flags]);
  return (await run.said(/Listening on"? address=(127\.0\.0\.1:[1-9]\d*)/))[1];
}

async function startMonitoring(host) {
  const http_config = { authorization: { credentials: HOOK_TOKEN } };
  const alertmanager = await serve(
    "prometheus-alertmanager",
    {
      route: { receiver: "tenax", group_wait: "0s", group_interval: "1s", repeat_interval: "1s" },
      receivers: [{ name: "tenax", webhook_configs: [{ url: `http://${host}/v1/hooks/alertmanager`, http_config }] }],
    },
    ...[`--storage.path=${join(tenax.home, "alertmanager")}`, "--cluster.listen-address="],
  );
  const annotations = { summary: "{{ $value }} orders wait" };
  const rule = { alert: "QueueDeep", expr: `${DEPTH} > 100`, labels: { severity: "critical" }, annotations };
  writeFileSync(join(tenax.home, "rules.yml"), JSON.stringify({ groups: [{ name: "shop", rules: [rule] }] }));
  return serve(
    "prometheus",
    {
      global: { scrape_interval: "1s", evaluation_interval: "1s" },
      rule_files: ["rules.yml"],
      alerting: { alertmanagers: [{ static_configs: [{ targets: [alertmanager] }] }] },
      scrape_configs: [{ job_name: "shop", static_configs: [{ targets: [host] }] }],
    },
    ...[`--storage.tsdb.path=${join(tenax.home, "prometheus")}`, "--rules.alert.resend-delay=10s"],
  );
}

beforeAll(async () => {
  await once(site.listen(0, "127.0.0.1"), "listening");
  const host = `127.0.0.1:${site.address().port}`;
  if (isInstalled) prometheus = tenax.env.TENAX_PROMETHEUS_URL = `http://${await startMonitoring(host)}`;
  const rule = `[[alerts.rules]]\nmatch = { job = "shop" }\nwebhook = "http://${host}/findings"`;
  const broken = '[[alerts.rules]]\nmatch = { job = "lost" }\nagent = "absent"';
  const toml = `[network]\nallow = ["${host}"]\n[alerts]\ntoken = "${HOOK_TOKEN}"\n${rule}\n${broken}`;
  writeFileSync(join(tenax.home, "tenax.toml"), toml);
  await tenax.start();
});

afterAll(async () => {
  await tenax.dispose();
  await tenax.model.stop();
  site.closeAllConnections();
  site.close();
});

const tasksOf = async (name) => (await (await tenax.fetch(`/v1/tasks?label=alertname:${name}`)).json()).tasks;

test.runIf(isInstalled)("an alert fires, repeats and resolves, as one task whose finding is sent", async () => {
  const query = "shop_queue_depth";
  const tableIn = ({ results }) => /prometheus_\w+(?=\.csv)/.exec(results[1])[0];
  const repeats = () => answers.filter(({ repeated }) => repeated).length;
  const root = [
    async () =>
      (await until("two repeats", () => repeats() >= 2)) &&
      together(
        call("prometheus_query", { query: DEPTH }),
        call("prometheus_range", { query: DEPTH, last: "5m" }),
        call("prometheus_metrics", { search: "orders" }),
        call("prometheus_alerts"),
        ...["no_such_metric", "0/0", "rate(", `${query}[5m]`].map((query) => call("prometheus_query", { query })),
      ),
    (request) =>
      together(
        call("sql", { query: `select min(value), max(value), typeof(max(time)) from ${tableIn(request)}` }),
        call("chart", { file: `${tableIn(request)}.csv`, x: "time", y: ["value"], series: "series", name: "depth" }),
      ),
    "The queue holds 250 orders.",
    "The queue held 250 orders, and is empty again.",
  ];
  const { of } = tenax.model.script({ root }, "", "QueueDeep");
  const samples = async (query) =>
    (await (await fetch(`${prometheus}/api/v1/query?query=${encodeURIComponent(query)}`)).json()).data.result;
  await until("two scrapes", async () => (await samples(`count_over_time(${query}[1m]) > 1`)).length > 0);
  depth = 250;
  await until("the alert", () => answers.length > 0);
  await until("the finding", () => findings[0]);
  const before = repeats();
  await until("a repeat after the task's end", () => repeats() > before);

  const [{ id, ...task }] = await tasksOf("QueueDeep");
  expect(task).toMatchObject({ agent: "monitoring", labels: { alert: "alertmanager", severity: "critical" } });
  expect(task.prompt).toContain(`"annotations":{"expression":"${DEPTH} > 100","summary":"250 orders wait"}`);
  expect(findings[0]).toMatchObject({ type: "task.completed", data: { id, answer: root[2] } });
  expect(of("root")[2].results).toEqual(
    [
      /^1 series.*\nshop_queue_depth\{.*job="shop"\}: 250\n/,
      /every 1s.*\n.*min 3, .*max 250 .*no data at \d+ of 301 steps/,
      /1 match.\nshop_queue_depth \(gauge\) Orders that wait/,
      /^1 firing.*\nQueueDeep: last_over_time.* > 100\n {2}firing.*value 250/,
      /missing data, and not zero/,
      /NaN \(not a usable number\)/,
      /gave an error.*parse error/,
      /min 3, .*max 250/,
      /\n3 \| 250 \| TIMESTAMP/,
      /depth\.png/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );

  depth = 0;
  const followUp = await until("the follow-up", () => findings[1]);
  expect([followUp.data.id, followUp.data.answer]).toEqual([id, root[3]]);
  expect(of("root")[3].last).toMatch(/^From Tenax.*resolved.*none still fires.*"endsAt"/s);
  expect(await tasksOf("QueueDeep")).toHaveLength(1);
  const connection = new Connections("prometheus", loadSettings(tenax.env)).pick();
  expect(await probe(connection, new AbortController().signal)).toMatch(/^version \d+\.\d+/);
});

const post = (path, body, token) =>
  fetch(tenax.url + path, {
    method: "POST",
    headers: token && { authorization: `Bearer ${token}` },
    body: typeof body === "string" ? body : JSON.stringify(body),
  });

test("the hooks' token opens nothing else, and a refusal has its cause", async () => {
  const none = { alerts: [], unheardOf: 1 };
  const lost = { alerts: [{ labels: { job: "lost" }, startsAt: "2030-01-01T00:00:00Z" }] };
  for (const [request, status, detail] of [
    [["/v1/hooks/alertmanager", none, TOKEN], 200, '"tasks":[]'],
    [[`/v1/hooks/hertzbeat?token=${HOOK_TOKEN}`, none], 200, '"tasks":[]'],
    [[`/v1/hooks/hertzbeat?token=${TOKEN}`, none], 401, "No token came"],
    [["/v1/hooks/alertmanager", none, "wrong"], 401, "wrong"],
    [["/v1/tasks", { prompt: "Hello." }, HOOK_TOKEN], 401, "wrong"],
    [["/v1/hooks/alertmanager", "{", TOKEN], 400, "not JSON"],
    [["/v1/hooks/alertmanager", { alerts: [{ labels: {}, startsAt: "soon" }] }, TOKEN], 400, "alerts.0.startsAt"],
    [["/v1/hooks/alertmanager", lost, TOKEN], 503, "absent"],
  ]) {
    const answer = await post(...request);
    expect([answer.status, await answer.text()]).toEqual([status, expect.stringContaining(detail)]);
  }
  const { paths } = await (await fetch(`${tenax.url}/openapi.json`)).json();
  expect(paths["/v1/hooks/hertzbeat"].post.requestBody).toBeDefined();
});

test("an alert of HertzBeat's that was accepted just before a kill is one task after it", async () => {
  tenax.model.script({ root: ["It is slow."] }, "", "ShopSlow");
  const body =
    '{"status": "firing", "alerts": [{"labels": {"alertname": "ShopSlow"}, "startAt": "2030-01-01 08:00:00", }]}';
  const notify = async () => (await post("/v1/hooks/hertzbeat", body, HOOK_TOKEN)).json();
  const { tasks } = await notify();
  await tenax.kill();
  await tenax.restart();
  expect(await notify()).toMatchObject({ tasks, new: 0, repeated: 1 });
  expect(await tenax.ended(tasks[0])).toMatchObject({ answer: "It is slow.", labels: { alert: "hertzbeat" } });
  expect(await tasksOf("ShopSlow")).toHaveLength(1);
});
