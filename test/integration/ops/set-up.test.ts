// The on-call agents as a user first meets them: with a small model, their runbooks, and the doctor.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getEncoding } from "js-tiktoken";
import { afterAll, expect, test } from "vitest";
import { sharedTenax } from "../../support/fixtures.js";
import { hertzbeat } from "../../support/hertzbeat.js";
import { call, terminate } from "../../support/scripted-model.js";
import { site } from "../../support/sites.js";

const WINDOW = 8192;
const tokenizer = getEncoding("o200k_base");
const monitoring = await hertzbeat();
const flink = await site((request, response) => {
  response.statusCode = request.url === "/proxy/overview" ? 200 : 401;
  response.end(JSON.stringify({ "flink-version": "2.2.0", taskmanagers: 2, "jobs-running": 1 }));
});
const gone = await site(() => {});
await gone.stop();
afterAll(() => Promise.all([monitoring.stop(), flink.stop()]));

const tenax = sharedTenax({
  env: { TENAX_CONTEXT_WINDOW: String(WINDOW), TENAX_PROMETHEUS_URL: gone.url },
  toml: `[flink.prod]\nurl = "${flink.url}/proxy/#/overview"\n[flink.locked]\nurl = "${flink.url}"
    [hertzbeat.main]\nurl = "${monitoring.url}/dashboard"\nuser = "admin"\npassword = "${monitoring.password}"
    [[alerts.rules]]\nmatch = { job = "flink" }\nagent = "flnik"`,
});
const CHECKPOINTS = "Checkpoints of the orders job keep failing.";

test.each([
  ["flink", CHECKPOINTS],
  ["flink", "Why is orders behind?"],
  ["flink", "订单作业积压了，延迟越来越高"],
  ["monitoring", "正在告警的有哪些，原因是什么？"],
  ["monitoring", "Which alert is firing, and why?"],
])("the first request of %s for %j has its runbook, and leaves half of a small window", async (agent, prompt) => {
  const { task, of } = await tenax.run({ root: [terminate("blocked", "Enough.")] }, { agent, prompt });
  expect(task.used?.[0].id).toMatch(`${agent}:`);
  const tokens = tokenizer.encode(JSON.stringify(of("root")[0].body)).length;
  expect(tokens).toBeLessThan(WINDOW / 2);
});

test.each([
  ["monitoring", false],
  ["flink", false],
  ["general", true],
])("%s is told of the sandbox and its network: %s", async (agent, isTold) => {
  const { of } = await tenax.run({ root: [terminate("blocked", "Enough.")] }, { agent, network: "none" });
  const { content } = of("root")[0].body.messages[0];
  expect([content.includes("Commands run"), content.includes("no network")]).toEqual([isTold, isTold]);
});

test("the runbooks are there for whoever names their collection, and for no one else", async () => {
  const root = [call("search_knowledge", { query: "checkpoint" }), terminate("blocked", "Enough.")];
  const own = await tenax.run({ root }, { agent: "flink", mode: "direct" });
  expect(own.of("root")[1].last).toContain('<document id="flink:');
  const other = await tenax.run({ root }, { prompt: CHECKPOINTS });
  expect([other.task.used, other.of("root")[1].last]).toEqual([undefined, expect.stringContaining("no tool named")]);
  expect((await tenax.client.knowledge.search({ q: "checkpoint" })).results).toEqual([]);
  expect((await tenax.cli("knowledge", "ls")).stdout).toBe("");
  expect((await tenax.cli("knowledge", "ls", "--collection", "flink")).stdout).toMatch(/^flink:\S+ +flink /);
  expect((await tenax.client.knowledge.get(own.task.used[0].id)).collection).toBe("flink");
});

test("the doctor tries each server, and finds a misspelt collection or agent", async () => {
  mkdirSync(join(tenax.home, "agents"));
  writeFileSync(join(tenax.home, "agents/x.md"), "---\ndescription: Helps.\nknowledge: [flink, flnk]\n---\nHelp.");
  const { stdout } = await tenax.cli("doctor");
  expect(stdout).toMatch(/ok +flink prod.*\/proxy: Flink 2\.2\.0/);
  expect(stdout).toMatch(/problem +flink locked.*refused access/);
  expect(stdout).toMatch(/ok +hertzbeat main.*\d+ monitors/);
  expect(stdout).toMatch(/problem +prometheus default.*cannot be reached/);
  expect(stdout).toMatch(/problem +alerts.*flnik/);
  expect(stdout.match(/(?<=the collection )\w+(?= has no documents)/g)).toEqual(["flnk"]);
});
