// Setting a running server up through its API.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { sharedTenax } from "../support/fixtures.js";
import { keyedEndpoint, NO_MODEL } from "../support/keyed-endpoint.js";
import { stdioMock } from "../support/mcp/client.js";
import { httpMock } from "../support/mcp/http.js";
import { bash, call } from "../support/scripted-model.js";
import { API_KEY, awaitFile } from "../support/tenax.js";
import { until } from "../support/wait.js";

const KEY = "sk-typed-7c1e9a42d8b0";
const tenax = sharedTenax({ env: { ...NO_MODEL, OPENAI_API_KEY: API_KEY }, toml: "# Mine\n" });
let [first, second] = [];
beforeAll(async () => {
  [first, second] = [await keyedEndpoint(tenax.model, KEY), await keyedEndpoint(tenax.model)];
});

test("a model is tried and saved, and blocked and running tasks go on with it", async () => {
  const { settings } = tenax.client;
  const run = await tenax.submit({ root: [bash(`echo ${KEY}; touch begun; ${awaitFile("go")}`), "Done."] });
  expect(await tenax.ended(run.id)).toMatchObject({ status: "blocked", reason: expect.stringMatching(/No model/) });

  const choice = { address: first.url, name: "qwen3:8b", apiKey: KEY };
  expect((await settings.testModel({ ...choice, apiKey: "sk-wrong-0000" })).findings).toMatchObject([
    { level: "problem", text: expect.stringMatching(/provided: \[redacted]\)\. Correct the key\.$/) },
  ]);
  expect((await settings.testModel(choice)).findings[0]).toMatchObject({ level: "ok" });
  await expect(settings.testModel({ ...choice, address: "ftp://x" })).rejects.toMatchObject({ status: 400 });
  expect(await settings.listModels()).toEqual({ models: [] });

  expect((await settings.setDefaultModel(choice)).models).toMatchObject([{ name: "qwen3:8b", isDefault: true }]);
  expect(JSON.stringify(await settings.getModelSetup())).not.toMatch(/sk-/);
  expect((await settings.suggestModels({ address: first.url })).models).toHaveLength(2);
  await tenax.client.resume(run.id);
  await until("the command", () => tenax.read(run.id, "begun") === "");

  await settings.suggestModels({ address: second.url });
  await settings.setDefaultModel({ address: second.url, name: "llama4:scout" });
  tenax.touch(run.id, "go");
  expect(await tenax.ended(run.id)).toMatchObject({ status: "completed" });
  expect(run.of("root").map(({ body }) => body.model)).toEqual(["qwen3:8b", "llama4:scout"]);
  expect(JSON.stringify(await tenax.events(run.id))).toContain("echo [redacted]");
  expect([first.keys.includes(API_KEY), second.keys.join()]).toEqual([false, expect.not.stringContaining("sk-")]);

  const { stderr } = await tenax.cli("run", tenax.model.script({ root: ["Hello."] }).prompt);
  expect(stderr).not.toContain("The running server");
});

test("an added MCP server serves the next task, and a broken file is left alone", async () => {
  const { mcpServers } = tenax.client;
  const crm = { url: `${(await httpMock({ needsLogin: true })).url}/mcp` };
  const json = JSON.stringify({ mcpServers: { notes: stdioMock(), crm } });
  expect(await mcpServers.add({ json })).toEqual({ added: ["notes", "crm"] });
  expect((await mcpServers.test("crm")).fault).toContain("tenax mcp login crm");
  await mcpServers.remove("crm");
  await expect(mcpServers.test("crm")).rejects.toMatchObject({ status: 404 });
  await expect(mcpServers.add({ json: '"good": {"command": "x"}, "bad": {}' })).rejects.toThrow(/bad was not added/);
  await expect(mcpServers.add({ name: "notes", entry: crm })).rejects.toThrow(/already a server notes/);
  expect((await mcpServers.list()).servers).toMatchObject([{ name: "notes" }]);

  const run = await tenax.run({ root: [call("mcp_notes_echo", { n: 4217 }), "Done."] });
  expect(run.of("root").at(-1).last).toContain("4217");

  const path = join(tenax.home, "mcp.json");
  const [good, broken] = [readFileSync(path), '{\n  "mcpServers": {,\n'];
  writeFileSync(path, broken);
  expect((await mcpServers.list()).fault).toContain("mcp.json:2 is not JSON");
  await expect(mcpServers.add({ name: "crm", entry: crm })).rejects.toThrow("mcp.json:2");
  await expect(mcpServers.remove("notes")).rejects.toThrow("mcp.json:2");
  expect(readFileSync(path, "utf8")).toBe(broken);
  writeFileSync(path, good);
});

test("the doctor runs once at a time, beside a task, and leaves nothing behind", async () => {
  const { settings } = tenax.client;
  const run = await tenax.submit({ root: [bash(`touch begun; ${awaitFile("go")}`), "Done."] });
  await until("the command", () => tenax.read(run.id, "begun") === "");
  let release = (_reply) => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const doctor = tenax.model.script({ root: () => held }, "", "doctor");
  const { startedAt } = await settings.startCheckup();
  await until("the model's check", () => doctor.requests.length > 0);
  const soFar = [{ subject: "home" }, { subject: "agents" }];
  expect(await settings.startCheckup()).toMatchObject({ isRunning: true, startedAt, findings: soFar });
  release(call("add", { a: 1, b: 2 }));
  await until("the checks", async () => !(await settings.getCheckup()).isRunning);

  const { findings } = await settings.getCheckup();
  expect(findings.filter(({ level }) => level === "problem")).toEqual([]);
  expect(findings.map(({ subject }) => subject)).toEqual(expect.arrayContaining(["model", "sandbox", "mcp notes"]));
  expect(doctor.requests).toHaveLength(1);
  expect(readdirSync(join(tenax.home, "tasks")).join()).not.toContain("doctor");
  tenax.touch(run.id, "go");
  expect(await tenax.ended(run.id)).toMatchObject({ status: "completed" });
});

test("a sign-in that is no admin may only list", async () => {
  const { url } = await tenax.client.session.makeLink({ isAdmin: false });
  const cookie = (await fetch(url, { redirect: "manual" })).headers.getSetCookie()[0].split(";")[0];
  const send = (method, path) => fetch(`${tenax.url}/v1/${path}`, { method, headers: { cookie, origin: tenax.url } });
  const routes = {
    GET: ["models/setup", "doctor"],
    POST: ["models/suggestions", "models/test", "mcp-servers", "mcp-servers/notes/test", "doctor"],
    PUT: ["models/default"],
    DELETE: ["mcp-servers/notes"],
  };
  for (const [method, paths] of Object.entries(routes))
    for (const path of paths)
      expect(await (await send(method, path)).json()).toMatchObject({
        status: 403,
        detail: expect.stringMatching(/^Only an admin/),
      });
  expect((await send("GET", "models")).status).toBe(200);
  expect((await (await send("GET", "mcp-servers")).json()).servers).toEqual([
    { name: "notes", kind: "command", given: [] },
  ]);
});
