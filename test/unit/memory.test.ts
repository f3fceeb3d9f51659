import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { findRecovery } from "../../src/activities/lessons.js";
import { memoryBriefing, memoryFor } from "../../src/activities/memory.js";
import { isCorrection } from "../../src/core/lesson-corrections.js";
import { fromFailedCall, fromFailedStep } from "../../src/core/lessons.js";
import { relevantTo } from "../../src/core/memory-match.js";
import { subjectsIn } from "../../src/core/memory-subjects.js";
import { Journal } from "../../src/store/journal.js";
import { Memories } from "../../src/store/memories.js";
import { memoryTools } from "../../src/tools/memory.js";
import { Toolbox } from "../../src/tools/toolbox.js";
import { tempDir } from "../support/tenax.js";

const dir = tempDir();
afterAll(() => rmSync(dir, { recursive: true }));

async function open(name, spec = {}) {
  const journal = await Journal.open(join(dir, name), (text) => text.replaceAll("hunter2", "[secret]"));
  await journal.create("t", { prompt: "Go.", labels: {}, inputs: [], ...spec });
  const task = await journal.load("t");
  const at = (turn) => memoryFor({ journal }, task, { taskId: "t", thread: "root", turn, position: 0 });
  return { journal, at, memories: new Memories(journal.access) };
}

describe("the store", () => {
  test("a briefing points to recall only where it can be called", async () => {
    const { journal, at } = await open("pointer");
    await at(1).remember("The port of billing-api is 7000.");
    const brief = (canRecall) =>
      memoryBriefing({ journal }, { prompt: "Call billing-api", maxTokens: 500 }, { canRecall, seesUnreviewed: true });
    expect([(await brief(true)).text, (await brief(false)).text]).toEqual([
      expect.stringContaining("recall"),
      undefined,
    ]);
  });

  test("a deleted memory leaves no word in the file", async () => {
    const { journal, memories } = await open("gone");
    const { memory } = await memories.add({ text: "The zyxwv is purple.", about: [], origin: "person" });
    await memories.add({ text: "Another.", about: [], origin: "person" });
    await journal.compact();
    expect(readFileSync(join(dir, "gone")).includes("zyxwv")).toBe(true);
    await memories.remove(memory.id);
    await journal.compact();
    expect(readFileSync(join(dir, "gone")).includes("zyxwv")).toBe(false);
  });

  test("a briefing keeps to its budget, and names a standing memory that it left out", async () => {
    const { journal, memories } = await open("budget");
    const ids = [];
    for (const text of ["Be long. ".repeat(200), "Answer in metric units."]) {
      const { memory } = await memories.add({ text, about: [], origin: "person" });
      ids.push((await memories.edit(memory.id, { always: true })).id);
    }
    const { used, notices } = await memoryBriefing({ journal }, { prompt: "Hi", maxTokens: 100 }, {});
    expect([used.map(({ id }) => id), notices]).toEqual([[ids[1]], [expect.stringContaining(ids[0])]]);
  });
});

test.each([
  ["remember", { fact: "A", about: "db-1, orders" }, { text: "A", about: ["db-1", "orders"] }],
  ["remember", { key: "port", value: 5433 }, { text: "port: 5433" }],
  ["remember", { content: "A", about: { jobs: ["x"], host: "y" } }, { text: "A", about: ["x", "y"] }],
  ["remember", { note: "A", tags: '["x"]' }, { text: "A", about: ["x"] }],
  ["recall", { q: "port", about: ["db-1"] }, { query: "port db-1" }],
])("%s takes %j", (name, given, args) => {
  const checked = new Toolbox(memoryTools).check({ id: "1", name, arguments: given }, [name]);
  expect([checked.args, checked.ignored]).toEqual([args, []]);
});

test.each([
  ["The orders job on db-3.corp.internal (10.0.3.7) is late", ["orders job", "db-3.corp.internal", "10.0.3.7"]],
  ["Restart billing-api, web01 and the clicks_hourly job", ["clicks_hourly", "billing-api", "web01"]],
  ["订单任务延迟了,看看这个任务", ["订单任务"]],
  ["Do the job: a read-only follow-up of sales.csv in utf-8, with python3 v1.2.3.4.5", []],
])("the subjects of %s", (text, subjects) => {
  expect(subjectsIn([text], { team: "blue" })).toEqual(subjects);
});

test.each([
  ["the orders-job is falling behind", "Look at the consumer lag first.", ["orders job"], true],
  ["check db-12", "It has a slow disk.", ["db-1"], false],
  ["ping a.prod.corp.internal", "b.prod.corp.internal is slow", [], false],
  ["Write the weekly sales report", "Sales reports count refunds as negative.", [], true],
  ["Write a poem about sales", "Sales reports count refunds as negative.", [], false],
  ["订单延迟了怎么办", "订单延迟时先看分区积压", [], true],
  ["帮我写一首关于春天的诗", "订单延迟时先看分区积压", [], false],
])("%s and %s", (request, text, about, matches) => {
  expect(relevantTo(request, [{ text, about }]).length > 0).toBe(matches);
});

test.each([
  "No, the amounts are in cents.",
  "That’s wrong: revenue excludes VAT.",
  "You used the wrong table.",
  "Use the replica instead of the primary.",
  "Don't restart it during business hours.",
  "Next time ask the on-call first.",
  "The total is wrong, refunds are negative.",
  "No, why did you drop the refunds?",
  "不对,金额的单位是分。",
  "你搞错了，应该用从库",
  "不是北京时间，是UTC",
  "以后请先检查磁盘",
])("%s corrects", (text) => expect(isCorrection(text)).toBe(true));

test.each([
  "Thanks. Now add a chart.",
  "No, thanks, that is all.",
  "No problem, go on with the report.",
  "That is wrong.",
  "Find out what is wrong with the server.",
  "Should I use Redis instead?",
  "Don't forget the chart.",
  "再画一张图",
  "这个结果对不对？",
  "脚本又报错了,帮我看看日志",
])("%s does not", (text) => expect(isCorrection(text)).toBe(false));

/** Each is a command and, where it failed, its output. */
const turnsOf = (commands, first = 1) =>
  commands.flatMap(([command, error], index) => [
    { turn: first + index, kind: "reply", position: 0, body: { calls: [{ name: "bash", arguments: { command } }] } },
    { turn: first + index, kind: "result", position: 0, body: { text: error ?? "", isError: Boolean(error) } },
  ]);

test.each([
  [
    [["psql -p 5432 orders", "psql: connection refused\n[exit code 2]"], ["ls /etc"], ["psql -p 5433 orders"]],
    "`psql -p 5432 orders` failed: psql: connection refused. What worked: `psql -p 5433 orders`.",
  ],
  [
    [["pytest", "bash: pytest: command not found\n[exit code 127]"], ["pip install uv"], ["pytest"]],
    "`pytest` failed: bash: pytest: command not found. It worked after `pip install uv`.",
  ],
  [[["grep x a.txt", "[exit code 1]"], ["grep y a.txt"]], undefined],
  [[["npm test", "1 test failed\n[exit code 1]"], ["sed -i s/a/b/ a.js"], ["npm test"]], undefined],
  [[["curl site", "error 503\n[exit code 22]"], ["curl site"]], undefined],
  [[["deploy", "The user denied this call, and it was not run."], ["deploy --dry"]], undefined],
  [[["deploy", "denied\n[exit code 1]"]], undefined],
])("the lesson of %j", (commands, lesson) => {
  expect(fromFailedCall({ turn: 1, position: 0 }, turnsOf(commands))?.text).toBe(lesson);
});

test("a mistake is found far back, but not before the task last completed", async () => {
  const { journal } = await open("long");
  await journal.change("t", async (change) => {
    for (const entry of turnsOf([["deploy eu", "unknown region"], ["deploy eu-1"]])) {
      if (entry.kind === "reply") await change.append("root", entry);
      else await change.appendResult({ taskId: "t", thread: "root", ...entry }, "bash", entry.body);
    }
    for (let count = 0; count < 4100; count++) change.notice("root", "More.");
  });
  expect((await findRecovery(journal, await journal.load("t"))).text).toContain("deploy eu-1");
  const { task } = await journal.change("t", (change) => change.end("completed"));
  expect(await findRecovery(journal, task)).toBeUndefined();
});

test("a lesson says whose reason it gives, also where the plan has no new step", () => {
  const step = { id: "1", title: "Sum", reason: "No amounts" };
  expect(fromFailedStep(step, [step], { steps: [step], rationale: "Export again" }).text).toBe(
    'The step "Sum" failed: No amounts. The reason for the new plan: Export again.',
  );
});
