// The Flink tools against servers that are down, refuse, or answer something else, and with loose names.
import { expect, test } from "vitest";
import { Connections } from "../../../src/ops/connection.js";
import { Cluster, REAL_CLOCK } from "../../../src/ops/flink/cluster.js";
import { createTools, probe } from "../../../src/ops/flink/index.js";
import { site } from "../../support/sites.js";
import { caller, failure, owned, settingsOf } from "../../support/tool-calls.js";

const { signal } = new AbortController();
const tomlOf = (urls) =>
  Object.entries(urls)
    .map(([name, url]) => `[flink.${name}]\nurl = "${url}"\n`)
    .join("");

async function ask(toml, name, args = {}) {
  const settings = settingsOf(toml);
  const tool = createTools(settings).find((each) => each.name === name);
  return (await caller(tool, { settings })).call(args);
}

const answering = (status, body, headers = {}) =>
  owned(site((_, response) => void response.writeHead(status, headers).end(body)));

/** Jobs are [the id's start, name, state], oldest first. */
function flink(jobs, log = "") {
  const listed = jobs.map(([id, name, state], index) => ({
    jid: id.padEnd(32, "0"),
    name,
    state,
    "start-time": index,
  }));
  return owned(
    site(({ url }, response) => {
      const job = listed.find(({ jid }) => url.endsWith(jid));
      if (url.endsWith("/log")) return log;
      const reply = job ? { ...job, now: 9 } : { jobs: listed, taskmanagers: [], exceptionHistory: { entries: [] } };
      response.end(JSON.stringify(reply));
    }),
  );
}

const JOBS = [
  ["aa11", "Order-Totals", "FAILED"],
  ["bb22", "Order-Totals", "FINISHED"],
  ["cc33", "order-totals-eu", "FINISHED"],
  ["dd44", "实时订单同步", "FINISHED"],
  ["ee55", "fraud_scoring_v2", "FINISHED"],
];

test.each([
  ["order-totals", /id bb220000.*newest of 2/],
  ["Order totals", /id bb220000/],
  ["AA11", /id aa110000/],
  ["totals-EU", /id cc330000/],
  ["the EU orders job", /id cc330000/],
  ["订单任务", /id dd440000/],
  ["欺诈评分（scoring）", /id ee550000/],
  ["the scoring fraud job", /id ee550000/],
  ["scoring_fraud_job", /id ee550000/],
  ["order", /^2 jobs fit "order". Ask the user.*\n.*cc330000.*\n.*bb220000.*$/],
  ["../../cluster?x=", /^No job is named like.*ask the user.*fraud_scoring_v2/s],
])("the job %j", async (job, expected) => {
  const { url } = await flink(JOBS);
  const { text } = await ask(tomlOf({ prod: url }), "flink_inspect", { job, part: "exceptions" });
  expect(text).toMatch(expected);
});

test("a name is sought in every cluster, and one that is down is named", async () => {
  const [prod, staging, down] = await Promise.all([
    flink(JOBS),
    flink([["ff66", "fraud_scoring_v2", "FINISHED"]]),
    flink([]),
  ]);
  await down.stop();
  const toml = tomlOf({ prod: prod.url, staging: staging.url, old: down.url });
  const inspect = (args) => ask(toml, "flink_inspect", { part: "exceptions", ...args });
  expect(await inspect({ job: "fraud" })).toEqual(
    failure(/2 jobs fit.*its id and its cluster.*cluster prod.*cluster staging/s),
  );
  expect((await inspect({ job: "fraud", cluster: "staging" })).text).toContain("id ff660000");
  expect((await inspect({ job: "totals-eu" })).text).toMatch(/cc330000.*Not searched: Flink "old".*cannot be reached/);
  expect(await inspect({ job: "fraud", cluster: "moon" })).toEqual(failure("Say which Flink: prod, staging, old."));
  expect((await ask(toml, "flink_jobs")).text).toMatch(
    /^.*1 cluster could not be read.*Missing: Flink "old".*ff660000/s,
  );
});

test("a proxy's path and the token go with each request", async () => {
  const { url, requests } = await flink(JOBS);
  await ask(`${tomlOf({ prod: `${url}/proxy/app_1/#/overview` })}token = "s3cret-token"`, "flink_jobs");
  expect(requests).toMatchObject([
    { method: "GET", url: "/proxy/app_1/jobs/overview", headers: { authorization: "Bearer s3cret-token" } },
  ]);
});

test("a configured header takes the place of Tenax's own, however it is spelled", async () => {
  const { url, requests } = await flink(JOBS);
  await ask(`${tomlOf({ prod: url })}token = "s3cret-token"\nheaders = { Authorization = "Proxy abc" }`, "flink_jobs");
  expect(requests[0].headers.authorization).toBe("Proxy abc");
});

test.each([
  [401, "", /refused access \(HTTP 401\).*\[flink.prod\]/],
  [302, "", /refused access \(HTTP 302\)/],
  [200, "<html>Sign in</html>", /not Flink's: <html>Sign in/],
  [200, '{"errors":["Leader is not known."]}', /with an error \(HTTP 200\): Leader is not known/],
  [
    500,
    JSON.stringify({ errors: ["Internal server error.", "a.b.Outer\n\tat x\nCaused by: a.b.Inner: no\n\tat y"] }),
    /500\): Inner: no$/,
  ],
])("HTTP %i with %j is a clear error", async (status, body, expected) => {
  const { url } = await answering(status, body);
  expect(await ask(tomlOf({ prod: url }), "flink_diagnose", { job: "orders" })).toEqual(failure(expected));
});

test("with no cluster configured, the setting is named", async () => {
  expect(await ask("", "flink_jobs")).toEqual(failure(/No Flink is configured.*TENAX_FLINK_URL/));
});

test("a path that is not listed is never requested", async () => {
  const { url, requests } = await flink([]);
  const cluster = new Cluster(new Connections("flink", settingsOf(tomlOf({ prod: url }))).pick(), REAL_CLOCK, signal);
  const job = `/jobs/${"a".repeat(32)}`;
  for (const path of [
    `${job}/yarn-cancel`,
    `${job}/yarn-stop`,
    `${job}/exceptions/../yarn-stop`,
    "/taskmanagers/../log",
  ])
    await expect(cluster.stream(path)).rejects.toThrow("not among the paths");
  expect(requests).toEqual([]);
});

test("a long log gives a short digest, and its search text is no pattern", async () => {
  const lines = Array.from({ length: 50_000 }, (_, at) => `2026-01-01 10:00:00 WARN Pool - retry ${at} (a+)+`);
  const { url } = await flink(JOBS, [...lines, "x".repeat(3_000_000), "2026-01-01 10:00:01 ERROR 写入失败"].join("\n"));
  const search = async (text) => (await ask(tomlOf({ prod: url }), "flink_logs", { job: "fraud", text })).text;
  const warnings = await search();
  expect(warnings).toMatch(/50001 times.*写入失败\n- \[\?] 50000 like: .*retry 49999/s);
  expect(warnings.length).toBeLessThan(500);
  expect(await search("(A+)+")).toContain("50000 times");
  expect(await search("retry.*")).toMatch(/^No entry has/);
});

test("the doctor is told the version", async () => {
  const { url } = await answering(200, '{"flink-version":"2.2.0","taskmanagers":1,"jobs-running":2}');
  const connection = new Connections("flink", settingsOf(tomlOf({ prod: url }))).pick();
  expect(await probe(connection, signal)).toBe("Flink 2.2.0, 1 TaskManager, 2 running jobs");
});
