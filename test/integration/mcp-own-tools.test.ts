import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { connectTo } from "../support/mcp/caller.js";
import { hasBubblewrap, hasPython } from "../support/programs.js";
import { ask } from "../support/scripted-model.js";
import { awaitFile, Tenax, upload } from "../support/tenax.js";
import { addToken } from "../support/tokens.js";

const TASK_TOOLS = ["start_task", "get_task", "list_tasks", "send_message", "answer", "cancel_task"];
const RULES = '[approvals]\nask = ["bash(touch asked*)"]\ndeny = ["bash(rm *)"]\n';
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const taskIdOf = ({ content }) => /^\[taskId: (\S+)\]/.exec(content.at(-1).text)[1];

/** A client with all the tools and a workspace of its own. `start` returns before its call has ended. */
async function agentOn(tenax, token) {
  const query = `?tools=all&workspace=${crypto.randomUUID()}`;
  const agent = await connectTo(tenax, { query, token });
  const hasty = await connectTo(tenax, { query: `${query}&wait=0`, token });
  return {
    ...agent,
    sh: (command, more) => agent.call("bash", { command, ...more }),
    start: async (command) => (await hasty.call("bash", { command })).data,
  };
}

describe("on the host", () => {
  const tenax = sharedTenax({ toml: `${RULES}[limits]\nrunning_tasks = 1\n` });

  test("the tools are offered on request, as the model is shown them", async () => {
    expect(await (await connectTo(tenax)).names()).toEqual(TASK_TOOLS);
    const { client, names, call } = await connectTo(tenax, { query: "?tools=shell,flink" });
    expect(await names()).toEqual([...TASK_TOOLS, "bash", "job", "get_call"]);
    await expect(call("python_execute", { code: "1" })).rejects.toMatchObject({ code: -32602 });
    await expect(connectTo(tenax, { query: "?tools=shel" })).rejects.toThrow("shell");
    await expect(connectTo(tenax, { query: "?tool=all" })).rejects.toThrow("Unrecognized key");

    const { requests } = await tenax.run({ root: ["Hello."] });
    const shown = requests[0].body.tools.find((tool) => tool.function.name === "bash").function;
    const { description, inputSchema } = (await client.listTools()).tools.find(({ name }) => name === "bash");
    expect(description).toBe(shown.description);
    expect(Object.keys(inputSchema.properties)).toEqual([
      ...Object.keys(shown.parameters.properties),
      ...["workspace", "taskId"],
    ]);
  });

  test("calls share files and a shell, in a task that asks no model and holds no place between them", async () => {
    const { call, sh, client } = await agentOn(tenax);
    const id = taskIdOf(await sh("mkdir sub; cd sub; CITY=Oslo"));
    expect((await sh("printf 'city,n\\n%s,2\\n' $CITY > ../sales.csv; basename $PWD")).text).toMatch(/^sub\n/);
    expect((await call("sql", { query: "select city from sales" })).text).toContain("Oslo");
    expect((await client.readResource({ uri: `tenax://tasks/${id}/files/sales.csv` })).contents[0].text).toMatch(
      /Oslo/,
    );
    await sh(`echo ${PIXEL} | base64 -d > ../dot.png`);
    const { content } = await call("str_replace_editor", { command: "view", path: "dot.png" });
    expect(content).toContainEqual({ type: "image", mimeType: "image/png", data: PIXEL });
    expect(await sh("cat sales.csv", { workspace: "another" })).toMatchObject({ isError: true });
    expect(await call("bash", {})).toMatchObject({ isError: true, text: expect.stringContaining("command: required") });

    const idle = await tenax.until(id, ({ status }) => status === "waiting");
    expect(idle).toMatchObject({ reason: expect.stringContaining("next call"), usage: { modelCalls: 0 } });
    expect((await tenax.run({ root: ["Hello."] })).task.status).toBe("completed");
  });

  test.runIf(hasPython())("Python runs beside a background job, and a pause holds the next call back", async () => {
    const { call, sh, start } = await agentOn(tenax);
    const started = await sh(`${awaitFile("go")}; echo ended`, { background: true });
    await call("python_execute", { code: "open('go', 'w').close()" });
    expect((await call("job", { id: /job (\S+)\./.exec(started.text)[1] })).text).toMatch(/^ended/);
    await tenax.client.pause(taskIdOf(started));
    const { callId, taskId, reason } = await start("echo later");
    expect(reason).toContain("Paused");
    await tenax.client.resume(taskId);
    expect((await call("get_call", { callId })).text).toMatch(/^later/);
  });

  test("the same call again is no loop, and calls that come at once each run once", async () => {
    const { sh } = await agentOn(tenax);
    const results = await Promise.all(Array.from({ length: 8 }, () => sh("echo x >> n")));
    expect(new Set(results.map(taskIdOf)).size).toBe(1);
    expect(tenax.read(taskIdOf(results[0]), "n")).toBe("x\n".repeat(8));
  });

  test("the rules hold, and a call that waits for a person is collected later", async () => {
    const { call, sh } = await agentOn(tenax);
    expect(await sh("rm -f a")).toMatchObject({ isError: true, text: expect.stringContaining("denies this") });
    const { callId, taskId, pending, next } = (await sh("touch asked && echo done")).data;
    expect(next).toContain("A person must");
    expect((await call("answer", { taskId, pendingId: pending[0].id, approve: true })).isError).toBe(true);
    expect(tenax.read(taskId, "asked")).toBeUndefined();
    await tenax.client.resolve(taskId, pending[0].id, { approve: true });
    expect((await call("get_call", { callId })).text).toMatch(/^done/);
    expect((await call("get_call", { callId: `${taskId}/9` })).text).toContain("has no call 9");
  });

  test.for(["setup", "check"])("an agent does not get round the rules through a task's %s", async (field) => {
    const { call } = await agentOn(tenax);
    const outcomeOf = async (command) => {
      const { prompt } = tenax.model.script({ root: ["Done."] });
      const { id } = (await call("start_task", { prompt, [field]: command })).data;
      return (await call("get_task", { id })).data;
    };
    expect(await outcomeOf("true")).toMatchObject({ status: "completed" });
    expect(await outcomeOf("rm -f a")).toMatchObject({ status: "blocked", reason: expect.stringContaining("rm *") });
    const { id, pending } = await outcomeOf("touch asked");
    expect(pending).toMatchObject([{ kind: "approval", text: expect.stringContaining("touch asked") }]);
    expect(tenax.read(id, "asked")).toBeUndefined();
    await tenax.client.resolve(id, pending[0].id, { approve: true });
    expect((await tenax.ended(id)).status).toBe("completed");
  });

  test("a token that may approve does so, and others reach neither its calls nor its workspace", async () => {
    const trusted = await agentOn(tenax, (await addToken(tenax, { approves: "everywhere" })).token);
    const { callId, taskId, pending } = (await trusted.sh("touch asked")).data;
    await trusted.call("answer", { taskId, pendingId: pending[0].id, approve: true });
    expect((await trusted.call("get_call", { callId })).text).toBe("[exit code 0]");

    const other = await agentOn(tenax, (await addToken(tenax)).token);
    expect((await other.call("get_call", { callId })).text).toContain("There is no task");
    expect((await other.sh("ls", { taskId })).text).toContain("There is no task");
    expect((await other.client.listResources()).resources).toEqual([]);
    const file = { uri: `tenax://tasks/${taskId}/files/asked` };
    await expect(other.client.readResource(file)).rejects.toMatchObject({ code: -32002 });

    const reader = await agentOn(tenax, (await addToken(tenax, { role: "read-only" })).token);
    expect(await reader.names()).toEqual(["get_task", "list_tasks"]);
    expect((await reader.sh("ls")).text).toBe("This token may only read.");
  });

  test("a cancel kills the call that runs, and drops those behind it for good", async () => {
    const { call, sh, start } = await agentOn(tenax);
    const first = await start(`echo begun > log; ${awaitFile("never")}`);
    const second = await start("echo second >> log");
    await tenax.written(first.taskId, "log");
    await call("cancel_task", { id: first.taskId });
    expect((await call("get_call", { callId: first.callId })).isError).toBe(true);
    expect((await call("get_call", { callId: second.callId })).text).toContain("was not run");
    await tenax.client.resume(first.taskId);
    expect((await sh("cat log")).text).toBe("begun\n[exit code 0]");
  });

  test("a person's message reaches the agent, and a fork takes calls of its own", async () => {
    const { sh } = await agentOn(tenax);
    const id = taskIdOf(await sh("echo one > log"));
    await tenax.client.send(id, "Leave the logs alone.");
    expect((await sh("true")).content.at(-1).text).toContain("Leave the logs alone.");
    expect((await sh("true")).content.at(-1).text).not.toContain("Leave");
    const fork = await tenax.client.fork(id, {});
    expect((await sh("echo two >> log; cat log", { task_id: fork.id })).text).toMatch(/^one\ntwo\n/);
    expect(tenax.read(id, "log")).toBe("one\n");
  });

  test("a model's task lends a copy of its files once it has ended, with its rules", async () => {
    const { call, sh } = await agentOn(tenax);
    const request = { approvals: "ask", files: [upload("a.txt", "kept")] };
    const { id } = await tenax.submit({ root: [ask("Which?"), "Done."] }, request);
    await tenax.pending(id);
    expect((await sh("ls", { taskId: id })).text).toContain("has not ended");
    await call("answer", { id, answer: "Any." });
    await tenax.ended(id);
    expect((await call("str_replace_editor", { command: "view", path: "a.txt", taskId: id })).text).toContain("kept");
    const { callId, taskId, pending } = (await sh("echo changed > a.txt", { taskId: id })).data;
    await tenax.client.resolve(taskId, pending[0].id, { approve: true });
    await call("get_call", { callId });
    expect([tenax.read(id, "a.txt"), tenax.read(taskId, "a.txt")]).toEqual(["kept", "changed\n"]);
  });

  test("`tenax mcp serve --tools` offers them too", async () => {
    const run = tenax.command(["mcp", "serve", "--tools"]);
    const params = { name: "bash", arguments: { command: "echo $((6 * 7))" } };
    run.child.stdin.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }));
    expect(JSON.parse((await run.done).stdout).result.content[0].text).toMatch(/^42/);
  });
});

describe.runIf(hasBubblewrap())("in bubblewrap, with no model", () => {
  const prometheus = createServer((_, response) => {
    const result = [{ metric: { job: "billing" }, value: [1, "1"] }];
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ status: "success", data: { resultType: "vector", result } }));
  });
  const tenax = new Tenax(undefined, { env: { TENAX_SANDBOX: "bubblewrap" } });
  beforeAll(async () => {
    await once(prometheus.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${prometheus.address().port}`;
    writeFileSync(join(tenax.home, "tenax.toml"), `[sandbox]\nidle_seconds = 1\n[prometheus.main]\nurl = "${url}"\n`);
    await tenax.start();
  });
  afterAll(async () => {
    prometheus.close();
    await tenax.dispose();
  });

  test("a command stays in the box, and an idle task ends and goes on with the next call", async () => {
    const { sh } = await agentOn(tenax);
    const first = await sh(`CITY=Oslo; echo hi > a.txt; test -e ${tenax.home}/journal.db || echo hidden`);
    expect(first.text).toMatch(/^hidden/);
    expect(await tenax.ended(taskIdOf(first))).toMatchObject({ status: "completed", files: [{ path: "a.txt" }] });
    expect((await sh("echo $CITY; cat a.txt")).text).toMatch(/^Oslo\nhi\n/);
  });

  test("the tools of a configured system are offered, as ones that only read", async () => {
    const { client, call } = await agentOn(tenax);
    const { tools } = await client.listTools();
    const reads = (name) => tools.find((tool) => tool.name === name).annotations.readOnlyHint;
    expect(["prometheus_query", "sql", "bash"].map(reads)).toEqual([true, false, false]);
    expect((await call("prometheus_query", { query: "up" })).text).toContain("billing");
  });

  test("calls survive a kill, and each runs once", async () => {
    const { start, call } = await agentOn(tenax);
    const first = await start(`echo first >> log; ${awaitFile("go")}; echo ended`);
    const second = await start("echo second >> log");
    await tenax.written(first.taskId, "log");
    await tenax.kill();
    await tenax.restart();
    tenax.touch(first.taskId, "go");
    expect((await call("get_call", { callId: second.callId })).text).toBe("[exit code 0]");
    expect((await call("get_call", { callId: first.callId })).text).toMatch(/^ended/);
    expect(tenax.read(first.taskId, "log")).toBe("first\nsecond\n");
  });
});
