// What a real Prometheus cannot be made to answer at will. The real one is in test/integration/ops/alerts.test.ts.
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { createTools } from "../../../src/ops/prometheus/index.js";
import { parseMoment, parseSpan, stepFor } from "../../../src/ops/prometheus/times.js";
import { caller, failure, settingsOf } from "../../support/tool-calls.js";

async function answering(name, body, status = 200) {
  const asked = [];
  const server = createServer((request, response) => {
    asked.push(new URL(request.url, "http://localhost"));
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const settings = settingsOf(`[prometheus.a]\nurl = "http://127.0.0.1:${server.address().port}/under"`);
  const tool = createTools(settings).find((each) => each.name === `prometheus_${name}`);
  return { asked, ...(await caller(tool, { settings })) };
}

const result = (result, more) => ({ status: "success", data: { result }, ...more });

test("a range is summed up with its gaps, its NaN and the server's warnings, and saved whole", async () => {
  const end = Date.parse("2020-01-01T01:00:00Z") / 1000;
  const values = ["1", "NaN", "5", "3"].map((value, n) => [end - 60 + 15 * n, value]);
  const series = [
    { metric: { job: "a", value: "=1+1" }, values: [[end, "0"]] },
    { metric: { job: "b", value: "=1+1" }, values },
  ];
  const { call, asked, workspace } = await answering("range", result(series, { warnings: ["a store is down"] }));
  const { text } = await call({ expr: 'up{a="&step=1"}', range: "1 hour", end: "2020-01-01 01:00" });
  expect([asked[0].pathname, Object.fromEntries(asked[0].searchParams)]).toEqual([
    "/under/api/v1/query_range",
    { query: 'up{a="&step=1"}', start: String(end - 3600), end: String(end), step: "15" },
  ]);
  expect(text.split("\n").slice(1, 3)).toEqual([
    "Prometheus warns, so this may be incomplete: a store is down",
    '{job="b", value="=1+1"}: last 3, first 1, min 1, mean 3, max 5 at 2020-01-01T00:59:30Z, NaN or infinite at 1 point, no data at 237 of 241 steps, none after 2020-01-01T00:59:45Z',
  ]);
  const rows = String(await workspace.read(/\w+\.csv/.exec(text)[0], 1e6)).split("\n");
  expect([rows.length, rows[0], rows[3]]).toEqual([
    7,
    "time,series,value,job,label_value",
    "2020-01-01T00:59:15Z,b,,b,'=1+1",
  ]);
});

test("of many series the highest are shown, and all are saved", async () => {
  const series = Array.from({ length: 6000 }, (_, n) => ({ metric: { n: `${n}` }, value: [1, `${n}`] }));
  const { call, workspace } = await answering("query", result(series));
  const { text } = await call({ query: "x" });
  expect(text).toMatch(/^6000 series.*\n\{n="5999"\}: 5999\n.*and 5985 more/s);
  expect(String(await workspace.read(/\w+\.csv/.exec(text)[0], 1e6)).split("\n")).toHaveLength(6002);
});

test.each([
  [200, { status: "error", error: "too many samples" }, /gave an error: too many samples/],
  [200, "<html>Sign in</html>", /did not answer as Prometheus does.*Sign in/],
  [200, { status: "success" }, /did not answer as Prometheus does/],
  [401, "", /refused access.*\[prometheus.a\]/],
  [503, "Service Unavailable", /nothing is known \(HTTP 503/],
])("HTTP %i with %j is a failure, and no empty result", async (status, body, said) => {
  expect(await (await answering("query", body, status)).call({ query: "up" })).toEqual(failure(said));
});

test("a rule that cannot be evaluated is shown though nothing fires", async () => {
  const rules = [
    { name: "Quiet", query: "a > 1", health: "ok" },
    { name: "Broken", query: "a / b", health: "err", lastError: "many-to-many matching" },
  ];
  const { call } = await answering("alerts", { status: "success", data: { groups: [{ rules }] } });
  expect((await call({})).text).toBe(
    "0 firing and 0 pending, of 2 rules.\nBroken: a / b\n  BROKEN, so it cannot fire: many-to-many matching",
  );
  expect((await call({ search: "quiet" })).text).toContain("Quiet: a > 1\n  not firing");
});

test("alerts that cannot be read are not counted as none", async () => {
  const rules = [{ name: "Down", query: "up == 0", health: "ok", alerts: [{ state: 2 }] }];
  const { call } = await answering("alerts", { status: "success", data: { groups: [{ rules }] } });
  expect(await call({})).toEqual(failure(/nothing is known/));
});

test("times are read as models write them", () => {
  expect(["90m", "1h30m", "2 days", "1D"].map(parseSpan)).toEqual([5400, 5400, 172_800, 86_400]);
  expect(
    ["now", "2h ago", "now-2h", "-2h", "1970-01-01T08:01:00+08:00"].map((text) => parseMoment(text, 9000)),
  ).toEqual([undefined, 1800, 1800, 1800, 60]);
  for (const text of ["5", "0s", "1 month", "5ms"]) expect(() => parseSpan(text)).toThrow("no span");
  expect(() => parseMoment("yesterday", 0)).toThrow("no time");
  expect([60, 3600, 86_400, 365 * 86_400].map(stepFor)).toEqual([1, 15, 300, 172_800]);
});
