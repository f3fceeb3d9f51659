import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { connectTo } from "../support/mcp/caller.js";
import { hasVenv, pythonWithSdk } from "../support/mcp/python.js";
import { startTokenShim } from "../support/mcp/token-shim.js";
import { ask, bash, editor } from "../support/scripted-model.js";
import { awaitFile, BIN, ROOT, upload } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const tenax = sharedTenax();
const rpc = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const post = (body, headers) => tenax.fetch("/mcp", { method: "POST", body, headers });
const askThenWrite = {
  root: [ask("Which city?"), ({ results }) => editor("create", "city.txt", { file_text: results[0] }), "Written."],
};

describe("tasks", () => {
  test("start_task takes a NewTask and gives the Task, once for a key", async () => {
    const { call } = await connectTo(tenax);
    const { prompt } = tenax.model.script({ root: ["Hello."] });
    const request = { prompt, labels: { from: "editor" }, model: null, idempotency_key: "once" };
    const { data, text } = await call("start_task", request);
    expect(data).toMatchObject({ prompt, labels: { from: "editor" }, url: `${tenax.url}/tasks/${data.id}` });
    expect(JSON.parse(text)).toEqual(data);
    expect((await call("start_task", request)).data.id).toBe(data.id);
    for (const name of ["id", "taskId", "task_id"])
      expect((await call("get_task", { [name]: data.id })).data).toMatchObject({ answer: "Hello." });
    expect((await call("list_tasks", { labels: { from: "editor" }, status: "completed" })).data.tasks).toEqual([
      { id: data.id, status: "completed", createdAt: data.createdAt, prompt },
    ]);
  });

  test("get_task gives a running task when its wait is over, and reports progress until the end", async () => {
    const { call } = await connectTo(tenax);
    const { id } = await tenax.submit({ root: [bash(`touch begun; ${awaitFile("go")}`), bash("echo two"), "Done."] });
    await until("the command", () => tenax.read(id, "begun") !== undefined);
    expect((await call("get_task", { id, wait: 0.1 })).data).toMatchObject({
      status: "running",
      next: expect.stringContaining("get_task"),
    });
    const told = [];
    const onprogress = ({ message }) => {
      told.push(message);
      tenax.touch(id, "go");
    };
    expect((await call("get_task", { id }, { onprogress })).data.status).toBe("completed");
    expect(told).toContain("bash: echo two");
  });

  test("an agent may not approve: it is told where a person can, and waits for them", async () => {
    const { call } = await connectTo(tenax);
    const { id } = await tenax.submit({ root: [bash("echo hi > a.txt"), "Done."] }, { approvals: "ask" });
    const { pending, next } = (await call("get_task", { id })).data;
    expect(next).toContain(`A person must, at ${tenax.url}/tasks/${id}`);
    const refused = await call("answer", { taskId: id, id: pending[0].id, approve: true });
    expect(refused).toMatchObject({ isError: true, text: expect.stringContaining("A person must") });
    expect(tenax.read(id, "a.txt")).toBeUndefined();

    const waits = gate();
    const waited = call("get_task", { id, waitPast: pending[0].id }, { onprogress: waits.open });
    await waits.opened;
    await tenax.client.resolve(id, pending[0].id, { approve: true });
    expect((await waited).data.status).toBe("completed");
  });

  test("an agent denies, cancels and has a task go on", async () => {
    const { call } = await connectTo(tenax);
    const script = { root: [bash("rm -r data"), ask("What now?"), "Fine."] };
    const { id, requests } = await tenax.submit(script, { approvals: "ask" });
    await call("get_task", { id });
    await call("answer", { id, approve: false, reason: "Keep the data." });
    expect((await call("get_task", { id })).data.pending[0].text).toBe("What now?");
    expect(requests[1].results[0]).toContain("Keep the data.");
    expect((await call("cancel_task", { id })).data.status).toBe("cancelled");
    await call("send_message", { id, message: "Just say so." });
    expect((await call("get_task", { id })).data).toMatchObject({ status: "completed", answer: "Fine." });
  });
});

test("files are resources, whatever their names and bytes", async () => {
  const { client, call } = await connectTo(tenax);
  const name = "out/报告 #1?100%.md";
  const files = [upload("raw.bin", Buffer.from([0xff, 0, 1]))];
  const { id } = await tenax.submit({ root: [editor("create", name, { file_text: "héllo" }), "Done."] }, { files });
  const link = (await call("get_task", { id })).content.find(({ type }) => type === "resource_link");
  expect((await client.listResources()).resources).toContainEqual(expect.objectContaining({ uri: link.uri, name }));
  expect((await client.readResource(link)).contents[0].text).toBe("héllo");

  const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates;
  const read = (path) => client.readResource({ uri: uriTemplate.replace("{taskId}", id).replace("{+path}", path) });
  expect((await read("raw.bin")).contents[0].blob).toBe("/wAB");
  writeFileSync(tenax.path(id, "big"), Buffer.alloc(6 * 1024 * 1024));
  await expect(read("big")).rejects.toThrow(`${tenax.url}/v1/tasks/${id}/files/big`);
  await expect(read("absent.txt")).rejects.toMatchObject({ code: -32002 });
  await expect(read("..%2F..%2F..%2Ftoken")).rejects.toThrow("outside the workspace");
});

describe("bad input", () => {
  test.for([
    ["{", -32700, null],
    ["[]", -32600, null],
    ['{"id": 1, "method": "ping"}', -32600, 1],
    [rpc(2, "no/such"), -32601, 2],
    [rpc(3, "initialize", {}), -32602, 3],
    [rpc(4, "tools/call", { name: 7 }), -32602, 4],
    [rpc(5, "tools/call", { name: "bash", arguments: { command: "true" } }), -32602, 5],
    [rpc(6, "resources/read", { uri: "other://thing" }), -32002, 6],
  ])("%s gets the error %i", async ([body, code, id]) => {
    expect(await (await post(body)).json()).toMatchObject({ jsonrpc: "2.0", id, error: { code } });
  });

  test("wrong arguments are a result that names them", async () => {
    const { call } = await connectTo(tenax);
    expect(await call("start_task", { mode: "fast" })).toMatchObject({ isError: true });
    expect((await call("start_task", { mode: "fast" })).text).toMatch(/prompt: required; mode: /);
    expect((await call("get_task", { id: "nothing" })).text).toContain("There is no task");
  });

  test("a wrong token and a foreign page start nothing", async () => {
    const body = rpc(1, "tools/call", { name: "start_task", arguments: { prompt: "Unwanted" } });
    expect((await post(body, { authorization: "Bearer wrong" })).status).toBe(401);
    expect((await post(body, { origin: "https://other.example" })).status).toBe(403);
    expect((await tenax.client.list({ q: "Unwanted" })).tasks).toEqual([]);
    expect((await tenax.fetch("/mcp")).status).toBe(405);
  });
});

// docs/mcp-server.md says why the others do not apply.
test.for(["server-initialize", "ping", "tools-list", "resources-list", "dns-rebinding-protection"])(
  "the conformance suite passes %s",
  async (scenario) => {
    const shim = await startTokenShim(tenax);
    onTestFinished(shim.stop);
    const suite = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
    const argv = [process.execPath, suite, "server", "--url", `${shim.url}/mcp`, "--scenario", scenario];
    const { code, stdout, stderr } = await tenax.spawn(argv, { cwd: tenax.home }).done;
    expect(stdout, stderr).toMatch(/Passed: ([1-9])\/\1, 0 failed, 0 warnings/);
    expect(code).toBe(0);
  },
);

describe.runIf(hasVenv())("the official Python client", () => {
  test.for(["HTTP", "stdio"])("drives a task through a question to its file, over %s", async (way) => {
    const target = way === "HTTP" ? [`${tenax.url}/mcp`] : [process.execPath, BIN, "mcp", "serve"];
    const { prompt } = tenax.model.script(askThenWrite);
    const program = [await pythonWithSdk(), join(ROOT, "test/support/mcp/drive_task.py")];
    const { code, stdout, stderr } = await tenax.spawn([...program, prompt, ...target]).done;
    expect(code, stderr).toBe(0);
    const file = expect.stringContaining("Oslo");
    expect(JSON.parse(stdout)).toEqual({ status: "completed", questions: ["Which city?"], file });
  });
});

describe("tenax mcp serve", () => {
  /** Every line of its output must be JSON. */
  function bridgeTo(own, options) {
    const run = own.command(["mcp", "serve"], options);
    let asked = 0;
    const answers = () => run.stdout.split("\n").slice(0, -1).map(JSON.parse);
    const call = (name, args) => {
      const id = ++asked;
      run.child.stdin.write(`${rpc(id, "tools/call", { name, arguments: args })}\n`);
      return until(
        () => `an answer. ${run.stderr}`,
        () => answers().find((each) => each.id === id),
      );
    };
    return { run, call, answers };
  }

  test("answers a malformed line and a wrong token with errors, and all that came before the input ended", async () => {
    const { run, answers } = bridgeTo(tenax);
    run.child.stdin.end(`{\n\n${rpc(1, "ping")}`);
    expect((await run.done).code).toBe(0);
    expect(answers()).toHaveLength(2);
    expect(answers()).toContainEqual({ jsonrpc: "2.0", id: 1, result: {} });
    expect(answers().find(({ id }) => id === null).error.code).toBe(-32700);
    const stranger = bridgeTo(tenax, { env: { TENAX_TOKEN: "wrong-token-0123456789" } });
    expect((await stranger.call("list_tasks", {})).error.message).toContain("token");
  });

  testAlone("takes over from a server that died, and a task outlasts the editor", async ({ tenax: own }) => {
    await own.start();
    const first = bridgeTo(own);
    const { prompt } = own.model.script(askThenWrite);
    const { id } = (await first.call("start_task", { prompt })).result.structuredContent;
    await own.pending(id);
    await own.kill();
    expect((await first.call("get_task", { id })).result.structuredContent.status).toBe("waiting");
    first.run.child.stdin.end();
    expect((await first.run.done).code).toBe(0);

    const second = bridgeTo(own);
    await second.call("answer", { id, answer: "Oslo" });
    expect((await second.call("get_task", { id })).result.structuredContent.status).toBe("completed");
    expect(own.read(id, "city.txt")).toContain("Oslo");
  });
});
