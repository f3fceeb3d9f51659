// Tenax as an A2A agent: on the wire in both versions, and behind the official Python client.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { hasVenv, pythonWith } from "../support/python.js";
import { ask, bash, plan, terminate } from "../support/scripted-model.js";
import { awaitFile, ROOT, TOKEN } from "../support/tenax.js";
import { addToken } from "../support/tokens.js";

const tenax = sharedTenax();
const GREETS = {
  root: [
    ask("Whom shall I greet?"),
    ({ results }) => bash(`echo Hello, ${/Ada|Grace/.exec(results[0])} > "问 候.txt"`),
    terminate("success", "Greeted.", { files: ["问 候.txt"] }),
  ],
};

const post = (body, headers) => tenax.fetch("/a2a", { method: "POST", body, headers });
const send = (method, params, headers) => post(JSON.stringify({ jsonrpc: "2.0", id: 7, method, params }), headers);
const rpc = async (...request) => (await send(...request)).json();
const message = (content, more) => ({
  message: { messageId: randomUUID(), role: "ROLE_USER", parts: [content].flat().map(asPart), ...more },
});
const asPart = (part) => (typeof part === "string" ? { text: part } : part);
const say = async (...given) => (await rpc("SendMessage", message(...given))).result.task;
const startOnly = async (prompt, more) =>
  (await rpc("SendMessage", { ...message(prompt, more), configuration: { returnImmediately: true } })).result.task;
const resultsOf = async (response) =>
  [...(await response.text()).matchAll(/^data: (.*)$/gm)].map(([, data]) => JSON.parse(data).result);
const wordsOf = ({ status }) => status.message.parts[0].text;
const fileOf = ({ artifacts }, name) => artifacts.find((each) => each.name === name).parts[0];
const decoded = ({ raw }) => Buffer.from(raw, "base64").toString();

test("the card is open to all, with the profiles as skills", async () => {
  const card = await (await fetch(`${tenax.url}/.well-known/agent-card.json`)).json();
  const { agents } = await tenax.client.listAgents();
  expect(card.skills.map(({ id }) => id)).toEqual(agents.map(({ name }) => name));
  expect([card.url, card.supportedInterfaces[0].url]).toEqual([`${tenax.url}/a2a`, `${tenax.url}/a2a`]);
});

describe.runIf(hasVenv())("the official Python client", () => {
  test.each(["stream", "send"])("drives a task through a question to its file, by %s", async (way) => {
    const python = await pythonWith("a2a-sdk", "1.4.1");
    const { prompt } = tenax.model.script(GREETS);
    const argv = [python, join(ROOT, "test/support/a2a_client.py"), tenax.url, TOKEN, prompt, "Ada", way];
    const { stdout, stderr } = await tenax.spawn(argv).done;
    expect(JSON.parse(stdout || JSON.stringify(stderr))).toEqual({
      states: ["TASK_STATE_INPUT_REQUIRED", "TASK_STATE_COMPLETED"],
      question: "Whom shall I greet?",
      files: { "问 候.txt": "Hello, Ada\n" },
    });
  });
});

test("a client of version 0.3 does the same", async () => {
  const legacy = (text, taskId) => ({
    message: { kind: "message", messageId: randomUUID(), role: "user", parts: [{ kind: "text", text }], taskId },
  });
  const { result: asked } = await rpc("message/send", legacy(tenax.model.script(GREETS).prompt));
  expect(asked).toMatchObject({ kind: "task", status: { state: "input-required" } });
  const results = await resultsOf(await send("message/stream", legacy("Grace", asked.id)));
  expect(results.at(-2).artifact.parts[0].file).toMatchObject({ name: "问 候.txt", bytes: btoa("Hello, Grace\n") });
  expect(results.at(-1)).toMatchObject({ kind: "status-update", final: true, status: { state: "completed" } });
});

test("a stream tells the plan and the calls, then the artifacts and the end", async () => {
  const { prompt } = tenax.model.script({
    root: [plan("Make it"), terminate("success", "Made.", { output: { size: 2 } })],
    1: [bash("cp in.txt small.txt; head -c 1100000 /dev/zero > large.bin"), "Done."],
  });
  const parts = [prompt, { raw: btoa("hi"), filename: "in.txt" }];
  const metadata = { skill: "general", tenax: { outputSchema: { type: "object" }, labels: { team: "a" } } };
  const [first, ...rest] = await resultsOf(await send("SendStreamingMessage", message(parts, { metadata })));
  const updates = rest.flatMap(({ statusUpdate }) => statusUpdate ?? []);
  expect(updates.slice(0, -1).map(wordsOf)).toEqual(
    expect.arrayContaining([
      "Plan: The plan\n1. Make it",
      "Step 1 is completed: Make it",
      expect.stringContaining("cp in.txt"),
    ]),
  );
  expect(rest.at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  const made = { artifacts: rest.flatMap(({ artifactUpdate }) => artifactUpdate?.artifact ?? []) };
  expect(made.artifacts[0].parts).toMatchObject([{ text: "Made." }, { data: { size: 2 } }]);
  expect(decoded(fileOf(made, "small.txt"))).toBe("hi");
  const large = await tenax.fetch(fileOf(made, "large.bin").url.slice(tenax.url.length));
  expect((await large.arrayBuffer()).byteLength).toBe(1_100_000);
  expect((await tenax.client.get(first.task.id)).labels.team).toBe("a");
});

test("a client resubscribes after a kill, and sees the end of a task that was answered elsewhere", async () => {
  const { id } = await say(tenax.model.script(GREETS).prompt);
  await tenax.kill();
  await tenax.restart();
  const subscribed = await send("SubscribeToTask", { id });
  await tenax.client.resolve(id, (await tenax.pending(id)).id, { answer: "Ada" });
  const results = await resultsOf(subscribed);
  expect(results[0].task.status.state).toBe("TASK_STATE_INPUT_REQUIRED");
  expect(results.at(-1).statusUpdate.status.state).toBe("TASK_STATE_COMPLETED");
  expect((await rpc("SubscribeToTask", { id })).error.code).toBe(-32004);
});

test("a cancel stops a task, and an ended one cannot be cancelled", async () => {
  const { id } = await startOnly(tenax.model.script({ root: [bash(`touch begun; ${awaitFile("never")}`)] }).prompt);
  await tenax.until(id, () => tenax.read(id, "begun") !== undefined);
  expect((await rpc("CancelTask", { id })).result.status.state).toBe("TASK_STATE_CANCELED");
  const done = await say(tenax.model.script({ root: ["Hello."] }).prompt);
  expect((await rpc("CancelTask", { id: done.id })).error.code).toBe(-32002);
});

test("a caller may deny a call, and not approve it", async () => {
  const { prompt, of } = tenax.model.script({ root: [bash("touch made"), "It was denied."] });
  const asked = await say(prompt, { metadata: { tenax: { approvals: "ask" } } });
  expect(wordsOf(asked)).toContain(`${tenax.url}/tasks/${asked.id}\n\nbash: touch made`);
  for (const yes of ["Approve", { data: { approve: true } }])
    expect((await rpc("SendMessage", message(yes, { taskId: asked.id }))).error.message).toContain("may not approve");
  const ended = await say({ data: { approve: false, reason: "Not today" } }, { taskId: asked.id });
  expect([ended.status.state, tenax.read(asked.id, "made")]).toEqual(["TASK_STATE_COMPLETED", undefined]);
  expect(of("root")[1].last).toContain("Not today");
  const resolved = (await tenax.events(asked.id)).find(({ type }) => type === "resolved");
  expect(resolved.data.by.via).toBe("a2a");
});

test("a blocked task needs input, and a message goes on with it", async () => {
  const blocked = await say(tenax.model.script({ root: [terminate("blocked", "The door is shut."), "In."] }).prompt);
  expect([blocked.status.state, wordsOf(blocked)]).toEqual([
    "TASK_STATE_INPUT_REQUIRED",
    "The door is shut.\n\nSend a message to go on.",
  ]);
  expect(fileOf(await say("It is open.", { taskId: blocked.id }), "answer").text).toBe("In.");
});

test("a follow-up in a context is a new task with the conversation and the files, and no message counts twice", async () => {
  const { prompt, of } = tenax.model.script({ root: [bash("echo 1 > a"), "One.", bash("cat a b > c"), "Two."] });
  const opening = message(prompt);
  const first = (await rpc("SendMessage", opening)).result.task;
  expect((await rpc("SendMessage", message("More.", { taskId: first.id }))).error.code).toBe(-32004);
  const followUp = message(["Join them.", { raw: btoa("2\n"), filename: "b" }], { contextId: first.contextId });
  const twice = await Promise.all([followUp, followUp, opening].map((each) => rpc("SendMessage", each)));
  const [second, again, firstAgain] = twice.map(({ result }) => result.task);
  expect([again.id, firstAgain.id, second.contextId]).toEqual([second.id, first.id, first.contextId]);
  expect(decoded(fileOf(second, "c"))).toBe("1\n2\n");
  expect(second.history.map(({ parts }) => parts[0].text.slice(0, 4))).toEqual(["Do t", "One.", "Join", "Two."]);
  expect(of("root")).toHaveLength(4);

  const { result: page } = await rpc("ListTasks", { contextId: first.contextId, pageSize: 1 });
  const { result: next } = await rpc("ListTasks", { contextId: first.contextId, pageToken: page.nextPageToken });
  expect([page.totalSize, page.tasks[0].id, next.tasks[0].id, next.nextPageToken]).toEqual([
    2,
    second.id,
    first.id,
    "",
  ]);
});

test("another user reaches a task neither by its id nor by its context", async () => {
  const [owner, other] = [await addToken(tenax), await addToken(tenax)];
  const { prompt } = tenax.model.script({ root: () => "Hello." });
  const { task } = (await rpc("SendMessage", message(prompt, { contextId: "c" }), owner.headers)).result;
  const asOther = (method, params) => rpc(method, params, other.headers);
  for (const method of ["GetTask", "SubscribeToTask", "CancelTask"])
    expect((await asOther(method, { id: task.id })).error.code, method).toBe(-32001);
  expect((await asOther("SendMessage", message("More.", { taskId: task.id }))).error.code).toBe(-32001);
  expect(JSON.stringify((await asOther("ListTasks", {})).result)).not.toContain(task.id);
  for (const contextId of ["c", task.id]) {
    const { id } = (await asOther("SendMessage", message(prompt, { contextId }))).result.task;
    expect(await other.client.get(id)).not.toHaveProperty("forkedFrom");
  }
});

test("a message that is sent again does not write its file again", async () => {
  const { id } = await say(tenax.model.script({ root: [ask("File?"), bash("echo 2 > n"), ask("More?")] }).prompt);
  const withFile = message(["Here.", { raw: btoa("1\n"), filename: "n" }], { taskId: id });
  for (const _again of [1, 2]) expect(wordsOf((await rpc("SendMessage", withFile)).result.task)).toBe("More?");
  expect(tenax.read(id, "n")).toBe("2\n");
});

describe("bad input gets the protocol's own error, and starts nothing", () => {
  const request = (method, params) => JSON.stringify({ jsonrpc: "2.0", id: 7, method, params });
  test.each([
    ["no JSON", "{", -32700],
    ["null", "null", -32600],
    ["a batch", "[]", -32600],
    ["no version of JSON-RPC", '{"id":1,"method":"GetTask"}', -32600],
    ["an unknown method", request("Dance", undefined), -32601],
    ["no parameters", request("GetTask", undefined), -32602],
    ["no id", request("GetTask", {}), -32602],
    ["an unknown task", request("GetTask", { id: "none" }), -32001],
    ["an unknown task, in a stream", request("tasks/resubscribe", { id: "none" }), -32001],
    ["no message", request("SendStreamingMessage", {}), -32602],
    ["a part that is null", request("SendMessage", message([null])), -32602],
    ["a part of no kind", request("message/send", { message: { messageId: "1", role: "user", parts: [{}] } }), -32602],
    ["no words", request("SendMessage", message(" ")), -32602],
    ["an unknown skill", request("SendMessage", message("Hi.", { metadata: { skill: "none" } })), -32602],
    ["a file outside", request("SendMessage", message(["Hi.", { raw: "aGk=", filename: "../x" }])), -32602],
    ["a history of -1", request("SendMessage", { ...message("Hi."), configuration: { historyLength: -1 } }), -32602],
    ["a page of 0", request("ListTasks", { pageSize: 0 }), -32602],
    ["push notifications", request("CreateTaskPushNotificationConfig", { taskId: "x" }), -32003],
  ])("%s", async (_, body, code) => {
    const before = await tenax.client.list();
    expect((await (await post(body)).json()).error.code).toBe(code);
    expect((await tenax.client.list()).tasks).toHaveLength(before.tasks.length);
  });

  test("a version that is not spoken, and a wrong token", async () => {
    expect((await rpc("GetTask", { id: "x" }, { "a2a-version": "2.0" })).error.code).toBe(-32009);
    expect((await send("SendMessage", message("Hi."), { authorization: "Bearer wrong" })).status).toBe(401);
  });
});
