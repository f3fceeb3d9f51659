import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { testAlone as test } from "../support/fixtures.js";
import { ask, call, silence } from "../support/scripted-model.js";
import { ROOT } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const startWith = (tenax, toml) => {
  writeFileSync(join(tenax.home, "tenax.toml"), toml);
  return tenax.start();
};
const idsWith = async (tenax, status) =>
  (await tenax.client.list({ status: [status], limit: 1000 })).tasks.map(({ id }) => id);

test("the example's 500 tasks are each done once, across a kill", { timeout: 900_000 }, async ({ tenax }) => {
  await startWith(tenax, "[limits]\nrunning_tasks = 8");
  const topicOf = ({ text }) => /review (\d+)/.exec(text)[1];
  const end = (mood) => (request) =>
    call("terminate", { status: "success", output: { mood, topic: topicOf(request) } });
  const first = (request) => end(topicOf(request) % 50 === 0 ? "furious" : "happy")(request);
  const { prompt: tag, requests } = tenax.model.script({ root: [first, end("angry")] }, "");
  const file = join(tenax.home, "reviews.txt");
  writeFileSync(file, Array.from({ length: 500 }, (_, line) => `review ${line}${tag}\n`).join(""));
  const example = () => tenax.spawn([process.execPath, join(ROOT, "examples/batch.js"), file]).done;
  const cutOff = example();
  await until("a part of the batch", () => requests.length >= 150, 600_000);
  await tenax.kill();
  expect((await cutOff).code).toBe(1);
  await tenax.start();
  const { code, stdout, stderr } = await example();
  expect(code, stderr).toBe(0);
  const expected = Array.from({ length: 500 }, (_, line) => ({
    mood: line % 50 === 0 ? "angry" : "happy",
    topic: String(line),
  }));
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).output),
  ).toEqual(expected);
  const { tasks } = await tenax.client.list({ label: ["batch:reviews.txt"], limit: 1000 });
  expect([tasks.length, tasks.reduce((sum, { usage }) => sum + usage.turns, 0)]).toEqual([500, 510]);
});

test("the queue keeps its order, a task that waits gives up its place, and a label cancels", async ({ tenax }) => {
  await startWith(tenax, "[limits]\nrunning_tasks = 1");
  const [asking, working] = [gate(), gate()];
  const labels = { batch: "b" };
  const asker = await tenax.submit({ root: [() => asking.opened.then(() => ask("Which?")), "Done."] });
  const worker = await tenax.submit({ root: [() => working.opened.then(() => "Done.")] });
  const rest = [];
  for (const _ of [1, 2, 3]) rest.push(await tenax.submit({ root: [silence] }, { labels }));
  const other = await tenax.submit({ root: ["Done."] });
  await until("the first", () => asker.requests.length > 0);
  expect(await idsWith(tenax, "queued")).toHaveLength(5);

  asking.open();
  const question = await tenax.pending(asker.id);
  await until("the second", () => worker.requests.length > 0);
  expect((await tenax.client.resolve(asker.id, question.id, { answer: "This." })).status).toBe("queued");
  await tenax.kill();
  await tenax.start();
  expect([await idsWith(tenax, "running"), asker.requests.length]).toEqual([[worker.id], 1]);

  working.open();
  await until("the third", () => rest[0].requests.length > 0);
  expect((await tenax.client.get(asker.id)).status).toBe("completed");
  expect((await tenax.cli("cancel", "--label", "batch:b")).stdout).toBe("Cancelled 3 tasks.\n");
  expect([(await idsWith(tenax, "cancelled")).length, ...rest.map(({ requests }) => requests.length)]).toEqual([
    3, 1, 0, 0,
  ]);
  expect((await tenax.ended(other.id)).status).toBe("completed");
  expect((await tenax.fetch("/v1/tasks/cancel", { method: "POST" })).status).toBe(400);
});

test("tasks share one limit on a model's requests", async ({ tenax }) => {
  await startWith(tenax, "[llm]\nmax_concurrent = 2");
  const answers = gate();
  const { prompt, requests } = tenax.model.script({ root: [() => answers.opened.then(() => "Done.")] });
  const tasks = await Promise.all(Array.from({ length: 5 }, () => tenax.client.create({ prompt })));
  const { workflow } = await tenax.temporal();
  const isThinking = async ({ id }) =>
    (await workflow.getHandle(id).describe()).raw.pendingActivities[0]?.lastHeartbeatTime;
  await until(
    "all to think",
    async () => requests.length >= 2 && (await Promise.all(tasks.map(isThinking))).every(Boolean),
  );
  expect(requests).toHaveLength(2);
  answers.open();
  for (const { id } of tasks) expect((await tenax.ended(id)).status).toBe("completed");
});
