// MCP as a user meets it: real servers, whole tasks, and the command line.
import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { configure, isRunning, mcpClient, stdioMock, witnessFile } from "../support/mcp/client.js";
import { httpMock } from "../support/mcp/http.js";
import { said, tool } from "../support/mcp/mock.js";
import { hasVenv, NOTES_SERVER, pythonWithSdk } from "../support/mcp/python.js";
import { call, together } from "../support/scripted-model.js";
import { API_KEY, ROOT, TOKEN } from "../support/tenax.js";
import { until } from "../support/wait.js";

const tenax = sharedTenax();
const official = (name, ...args) => ({
  command: process.execPath,
  args: [join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});
const resultsOf = (run) => run.of("root").at(-1).results;
const noticesOf = async (id) =>
  (await tenax.events(id)).flatMap(({ type, data }) => (type === "notice" ? data.text : []));
async function respond(id, resolution) {
  const item = await tenax.pending(id);
  await tenax.client.resolve(id, item.id, resolution);
  return item;
}

test("the everything server: tools, instructions, a picture, resources, a question and a long task", async () => {
  const env = { SERVICE_TOKEN: "token-for-the-server-7731" };
  configure(tenax.home, { all: { ...official("everything"), env }, down: { command: "no-such-program" } });
  const calls = [
    call("mcp_all_get-sum", { a: "2", b: 3 }),
    call("mcp_all_get-env"),
    call("mcp_all_get-structured-content", { location: "Chicago" }),
    call("mcp_all_list_resources"),
    call("mcp_all_read_resource", { uri: "demo://resource/dynamic/text/1" }),
    call("mcp_all_simulate-research-query", { topic: "tides" }),
    call("mcp_all_get-tiny-image"),
  ];
  const run = await tenax.submit({ root: [together(...calls), call("mcp_all_trigger-elicitation-request"), "Done."] });
  const question = await respond(run.id, { answer: "name: Ada Lovelace; check: yes; integer: 7" });
  expect(await tenax.ended(run.id)).toMatchObject({ status: "completed" });

  const [sum, variables, weather, resources, resource, report, picture, elicited] = resultsOf(run);
  expect(sum).toContain("is 5");
  expect(JSON.parse(variables)).toMatchObject({ SERVICE_TOKEN: "[redacted]" });
  expect(variables).not.toMatch(new RegExp(`OPENAI|TENAX_TOKEN|${API_KEY}|${TOKEN}`));
  expect(JSON.parse(weather)).toHaveProperty("temperature");
  expect(resources).toMatch(/architecture\.md.*Templates.*\{resourceId}/s);
  expect(resource).toContain("Resource 1");
  expect(report).toContain("tides");
  expect(picture).toMatch(/image\/png.*saved as mcp\//);
  expect(run.of("root")[1].bytes.toString()).toContain("data:image/png;base64,");
  expect(question).toMatchObject({ kind: "question", text: expect.stringContaining("- check (yes or no") });
  expect(elicited).toMatch(/Ada Lovelace.*"integer": 7/s);
  expect(run.of("root")[0].body.messages[0].content).toMatch(/server all says this about its own tools:\n.*Everything/);
  expect(await noticesOf(run.id)).toContainEqual(expect.stringMatching(/server down is not available.*Install it/));
});

test("the filesystem server: what it marks as destructive waits for approval, and runs only after it", async () => {
  const folder = join(tenax.home, "documents");
  mkdirSync(folder);
  configure(tenax.home, { fs: official("filesystem", folder) });
  const write = (name) => call("mcp_fs_write_file", { path: join(folder, name), content: "天气" });
  const read = call("mcp_fs_read_text_file", { path: join(folder, "a.txt") });
  const makeFolder = call("mcp_fs_create_directory", { path: join(folder, "new") });
  const run = await tenax.submit({ root: [makeFolder, write("a.txt"), write("b.txt"), read, "Done."] });
  expect(await tenax.pending(run.id)).toMatchObject({ kind: "approval", text: expect.stringContaining("a.txt") });
  expect(readdirSync(folder)).toEqual(["new"]);
  await respond(run.id, { approve: true });
  await respond(run.id, { approve: false, reason: "One is enough." });
  await tenax.ended(run.id);
  expect(readdirSync(folder)).toEqual(["a.txt", "new"]);
  expect(resultsOf(run).slice(2)).toEqual([expect.stringContaining("One is enough."), "天气"]);
});

describe.runIf(hasVenv())("a server on the Python SDK", () => {
  let python = "";
  beforeAll(async () => {
    python = await pythonWithSdk();
  });

  async function listening(transport, path) {
    const placeholder = await httpMock();
    await placeholder.stop();
    const child = spawn(python, [NOTES_SERVER, transport, `${placeholder.port}`], { stdio: "ignore" });
    onTestFinished(() => void child.kill("SIGKILL"));
    await until("the server", () => fetch(placeholder.url).catch(() => false));
    return { url: placeholder.url + path };
  }

  test.each([
    ["stdio", async () => ({ command: python, args: [NOTES_SERVER, "stdio"] })],
    ["Streamable HTTP", () => listening("streamable-http", "/mcp")],
    ["SSE", () => listening("sse", "/sse")],
  ])("over %s", async (_, entry) => {
    configure(tenax.home, { notes: await entry() });
    const calls = [
      call("mcp_notes_list_notes"),
      call("mcp_notes_add_note", { text: "买牛奶" }),
      call("mcp_notes_read_resource", { uri: "note://1" }),
      call("mcp_notes_file_notes"),
    ];
    const run = await tenax.submit({ root: [...calls, "Done."] });
    await respond(run.id, { answer: "middle" });
    expect((await respond(run.id, { answer: "Top" })).text).toContain("does not fit: shelf: choose from top, bottom");
    await tenax.ended(run.id);
    expect(resultsOf(run)).toEqual(["[]", "Kept note 1.", "[Resource note://1]\n买牛奶", "Filed 1 on the top shelf."]);
    expect(run.requests[0].text).toContain("Keep each note short.");
  });
});

test("200 tools do not fill the prompt: they are found, loaded and called", async () => {
  const things = "invoice customer refund coupon ticket order product payout dispute report".split(" ");
  const verbs =
    "create list get update delete archive export import merge split copy tag untag lock unlock share sign void send sync";
  const inputSchema = { type: "object", properties: { id: { type: "string", description: "Which one. ".repeat(20) } } };
  const tools = verbs.split(" ").flatMap((verb) => things.map((thing) => tool(`${verb}_${thing}`, { inputSchema })));
  configure(tenax.home, {});
  const [without] = (await tenax.run({ root: ["Hello."] })).requests;
  configure(tenax.home, { shop: { url: `${(await httpMock({ pages: { first: { tools } } })).url}/mcp` } });
  const calls = [call("find_tools", { query: "void an invoice" }), call("mcp_shop_void_invoice", { id: "7" })];
  const run = await tenax.run({ root: [...calls, call("mcp_shop_sync_report"), "Done."] });
  const [first, second] = run.of("root");
  expect(tools).toHaveLength(200);
  expect(first.bytes.length - without.bytes.length).toBeLessThan(1000);
  expect(second.tools.filter((name) => name.startsWith("mcp_"))).toEqual(
    expect.arrayContaining(["mcp_shop_void_invoice"]),
  );
  expect(second.tools.length - first.tools.length).toBeLessThan(10);
  expect(resultsOf(run).slice(1)).toEqual(['void_invoice {"id":"7"}', "sync_report {}"]);
});

test("OAuth: a notice says to log in, the login holds at once, and tokens are refreshed and masked", async () => {
  const mock = await httpMock({ needsLogin: true });
  const servers = { locked: { url: `${mock.url}/mcp`, headers: { "X-Team": "blue" } } };
  configure(tenax.home, servers);
  const before = await tenax.run({ root: ["Hello."] });
  expect(await noticesOf(before.id)).toContainEqual(expect.stringContaining("Run `tenax mcp login locked`"));

  const login = tenax.command(["mcp", "login", "locked"]);
  const [page] = await login.said(/http\S+\/login\S+/);
  const callback = new URL(page).searchParams.get("redirect_uri");
  expect((await fetch(`${callback}?code=code-1&state=another`)).status).toBe(400);
  await fetch(page);
  expect(await login.done).toMatchObject({ code: 0, stdout: expect.stringContaining("mcp_locked_count") });
  expect(mock.login).toMatchObject({ scope: "notes", code_challenge_method: "S256", resource: `${mock.url}/mcp` });
  const [file] = readdirSync(join(tenax.home, "mcp-logins"));
  expect(statSync(join(tenax.home, "mcp-logins", file)).mode & 0o777).toBe(0o600);

  const expireAndCount = () => mock.tokens.clear() ?? together(...[1, 2, 3].map(() => call("mcp_locked_env")));
  const leak = () => call("mcp_locked_reply", { result: said(`token ${[...mock.tokens][0]}`) });
  const after = await tenax.run({ root: [expireAndCount, leak, "Done."] });
  expect(resultsOf(after).map((text) => text[0])).toEqual(["{", "{", "{", "t"]);
  expect([resultsOf(after)[3], mock.refreshes]).toEqual(["token [redacted]", 1]);
  const withHeader = mock.requests.filter(({ headers }) => headers["x-team"]).map(({ route }) => route.split(" ")[1]);
  expect(new Set(withHeader)).toEqual(new Set(["/mcp"]));

  for (const tokens of [mock.tokens, mock.refreshTokens]) tokens.clear();
  expect(await mcpClient(servers, { home: tenax.home }).list()).toMatchObject({
    notices: [expect.stringContaining("mcp login")],
  });
  await tenax.cli("mcp", "rm", "locked");
  expect(readdirSync(join(tenax.home, "mcp-logins"))).toEqual([]);
});

test("tenax mcp add, ls and rm, and the doctor", async () => {
  const path = join(tenax.home, "mcp.json");
  const original = '{\n  // Mine.\n  "mcpServers": {\n    "off": { "command": "x", "disabled": true }\n  }\n}\n';
  writeFileSync(path, original);
  const { command, args } = stdioMock();
  const added = await tenax.cli(
    "mcp",
    "add",
    "m",
    "-e",
    "A=b=c",
    "--",
    command,
    ...args,
    "--token",
    "value-of-a-token",
  );
  expect(added).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/--token \[redacted].*mcp_m_wipe +destructive/s),
  });
  expect(JSON.parse(resultsOf(await tenax.run({ root: [call("mcp_m_env"), "Done."] }))[0]).A).toBe("b=c");
  expect(await tenax.cli("mcp", "add", "m", "other")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already"),
  });

  expect((await tenax.cli("mcp", "add", "box", "no-such-program", "run", "-e", "A=b")).stderr).toContain(
    "Put -- before",
  );

  await tenax.cli("mcp", "add", "lost", "--no-check", "no-such-program");
  const listed = await tenax.cli("mcp", "ls", "--json");
  expect([listed.code, JSON.parse(listed.stdout).servers.map(({ status }) => status)]).toEqual([
    1,
    ["problem", "ok", "disabled"],
  ]);
  const doctor = await tenax.command(["doctor"], { env: { TENAX_MODEL: "" } }).done;
  expect(doctor.stdout).toMatch(/problem +mcp lost: .*Install it.*\nok +mcp m: 15 tools/);
  for (const name of ["m", "lost"]) await tenax.cli("mcp", "rm", name);
  expect(readFileSync(path, "utf8")).toBe(original);
});

testAlone("a write cut off by kill -9 is unknown and not repeated, and no program is left", async ({ tenax }) => {
  const witness = witnessFile();
  configure(tenax.home, { m: stdioMock({ witness: witness.path }) });
  await tenax.start();
  const run = await tenax.submit({ root: [call("mcp_m_fork"), call("mcp_m_hang"), call("mcp_m_count"), "Done."] });
  await until("the write", () => witness.count("call hang"));
  const pids = resultsOf(run)[0].split(" ").map(Number);
  expect(pids.map(isRunning)).toEqual([true, true]);
  await tenax.kill();
  await until("the end of the server and its child", () => !pids.some(isRunning));
  await tenax.start();
  expect(await tenax.ended(run.id)).toMatchObject({ status: "completed" });
  expect(resultsOf(run).slice(1)).toEqual([
    expect.stringMatching(/^Outcome unknown/),
    expect.stringMatching(/^1\n\n.*new session/),
  ]);
  expect(witness.count("call hang")).toBe(1);
});

testAlone("a stop leaves no program, and a read that it cut off runs again", async ({ tenax }) => {
  const witness = witnessFile();
  configure(tenax.home, { m: stdioMock({ witness: witness.path }) });
  await tenax.start();
  const run = await tenax.submit({ root: [call("mcp_m_fork"), call("mcp_m_peek")] });
  await until("the read", () => witness.count("call peek"));
  const pids = resultsOf(run)[0].split(" ").map(Number);
  tenax.server.child.kill("SIGTERM");
  await tenax.server.done;
  await until("the end of the server and its child", () => !pids.some(isRunning));
  await tenax.start();
  await until("the second read", () => witness.count("call peek") === 2);
  expect(run.of("root")).toHaveLength(2);
});
