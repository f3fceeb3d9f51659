// The ways in which servers misbehave on the wire, each on a mock. docs/mcp.md has the table.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createRedactor } from "../../dist/core/secrets.js";
import { configure, isRunning, mcpClient, stdioMock, witnessFile } from "../support/mcp/client.js";
import { httpMock } from "../support/mcp/http.js";
import { PNG, said, tool } from "../support/mcp/mock.js";
import { API_KEY } from "../support/tenax.js";
import { gate, until } from "../support/wait.js";

const local = (options, entry) => mcpClient({ m: stdioMock(options, entry) });
async function remote(options = {}, entry = {}, path = "/mcp") {
  const mock = await httpMock(options);
  return { mock, ...mcpClient({ m: { url: mock.url + path, ...entry } }) };
}
const replying = async (result) => (await remote()).call("mcp_m_reply", { result });
const NEW_SESSION = /^1\n\n\[This ran in a new session/;

describe("G1 stdout-noise", () => {
  test("a reply behind stray output with no newline is heard", async () => {
    const { text } = local();
    expect([await text("mcp_m_count"), await text("mcp_m_noisy"), await text("mcp_m_count")]).toEqual([
      "1",
      "heard",
      "2",
    ]);
  });

  test("a time-out quotes the noise", async () => {
    expect(await local({}, { timeout: 2 }).text("mcp_m_noisy", { isFatal: true })).toMatch(
      /no answer in 2 s.*Connecting/s,
    );
  });
});

describe("G2 server-crash", () => {
  test("the call is unknown and not repeated, and the next one starts the server again", async () => {
    const witness = witnessFile();
    const { call, text, notices } = local({ witness: witness.path });
    await call("mcp_m_count");
    const crashed = await call("mcp_m_crash");
    expect(crashed).toEqual({ isError: true, text: expect.stringMatching(/^Outcome unknown.*code 3.*out of cheese/s) });
    expect(notices).toEqual([expect.stringContaining("exited with code 3")]);
    expect(await text("mcp_m_count")).toMatch(NEW_SESSION);
    expect(["call crash", "initialize", "tools/list"].map(witness.count)).toEqual([1, 2, 2]);
  });

  test.each([local, remote])("a reply over the limit is refused, and the next call works: %#", async (connect) => {
    const { text } = await connect();
    expect(await text("mcp_m_huge")).toMatch(/^Outcome unknown.*over 32 MiB/s);
    expect(await text("mcp_m_count")).toMatch(/^1/);
  });
});

test.each([404, 400])("G3 session-expired: after a %i the call is sent once more, in a new session", async (expiry) => {
  const witness = witnessFile();
  const { mock, text } = await remote({ expiry, witness: witness.path });
  await text("mcp_m_count");
  mock.sessions.clear();
  expect(await text("mcp_m_count")).toMatch(NEW_SESSION);
  expect(["call count", "initialize"].map(witness.count)).toEqual([2, 2]);
});

describe("G4 response-stream-lost", () => {
  const stream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
  test.each([
    ["ends", (response) => stream(response).end()],
    ["breaks", (response) => stream(response).write(": hello\n\n", () => response.destroy())],
    ["cannot be resumed", (response) => stream(response).end("id: 7\nretry: 10\ndata:\n\n")],
    ["never begins", (response) => response.destroy()],
    ["is a proxy's error", (response) => response.writeHead(504).end("upstream timed out")],
  ])("a stream that %s gives an unknown outcome, without waiting for the time-out", async (_, lose) => {
    const intercept = ({ message, request, response }) =>
      (request.headers["last-event-id"] && response.writeHead(500).end()) ||
      (message.params?.name === "hang" && (lose(response) || true));
    const { mock, text } = await remote({ intercept }, { timeout: 3600 });
    expect(await text("mcp_m_hang")).toMatch(/^Outcome unknown/);
    expect(mock.count("tools/call")).toBe(1);
    expect(await text("mcp_m_count")).toBe("1");
  });
});

describe("G5 list-pagination", () => {
  const page = (name, nextCursor) => ({ tools: [tool("a"), tool(name)], nextCursor });
  test.each([
    ["a cursor that repeats", { first: page("b", "x"), x: page("c", "x") }],
    ["an empty cursor that means more", { first: page("b", ""), "": page("c") }],
    ["an empty cursor that means the end", { first: page("b", "x"), x: page("c", "") }],
    ["a null cursor", { first: page("b", "x"), x: page("c", null) }],
  ])("%s", async (_, pages) => {
    expect(await (await remote({ pages })).names()).toEqual(["mcp_m_a", "mcp_m_b", "mcp_m_c"]);
  });

  test("a list with no end is cut, with a notice", async () => {
    const pages = new Proxy({}, { get: (_, cursor) => page(`t${cursor.length}`, `${cursor}.`) });
    const { tools, notices } = await (await remote({ pages })).list();
    expect(tools).toHaveLength(201);
    expect(notices).toEqual([expect.stringContaining("is used in part")]);
  });
});

test("G6 list-changed: an undeclared change reaches that task's next turn, and no other task", async () => {
  const { call, names, text } = local();
  await call("mcp_m_grow");
  expect(await names()).toEqual(["mcp_m_sprout"]);
  expect(await text("mcp_m_count")).toContain('There is no tool named "mcp_m_count"');
  expect(await names("another")).toContain("mcp_m_count");
});

test("G7 name-collisions: every tool has a name of its own, which reaches it", async () => {
  const long = "x".repeat(70);
  const offered = {
    a: ["b_c", "get.file", "get_file", "bash", `${long}1`, `${long}2`, "天气", "地图"],
    a_b: ["c", "bash"],
  };
  const servers = {};
  for (const [name, tools] of Object.entries(offered)) {
    const { url } = await httpMock({ pages: { first: { tools: tools.map((each) => tool(each)) } } });
    servers[name] = { url: `${url}/mcp` };
  }
  const client = mcpClient(servers);
  const names = await client.names();
  expect(names).toEqual(expect.arrayContaining(["mcp_a_get_file", "mcp_a_bash", "mcp_a_b_bash"]));
  for (const name of names) expect(name).toMatch(/^mcp_[\w-]{1,60}$/);
  const reached = await Promise.all(names.map((name) => client.text(name)));
  expect(reached).toEqual(Object.values(offered).flatMap((tools) => tools.map((name) => `${name} {}`)));
});

test("G8 is-error: the flag marks a failure, and words do not", async () => {
  const { call, mock, notices } = await remote();
  const failed = await call("mcp_m_reply", { result: { ...said("No such issue."), isError: true } });
  expect(failed).toMatchObject({ isError: true, text: "No such issue." });
  expect(await call("mcp_m_reply", { result: said("Error: no") })).toMatchObject({ isError: false, text: "Error: no" });
  const refused = await call("mcp_m_reply", { error: { code: -32000, message: "Quota spent." } });
  expect(refused).toEqual({ isError: true, text: "MCP error -32000: Quota spent." });
  expect([mock.count("tools/call"), notices]).toEqual([3, []]);
});

test.each([
  [{ content: [], structuredContent: { rows: [1] } }, '{"rows":[1]}'],
  [{ content: [], structuredContent: { result: [] } }, '{"result":[]}'],
  [{ ...said('{ "a": 1 }'), structuredContent: { a: 1 } }, '{ "a": 1 }'],
  [{ ...said("42"), structuredContent: { result: "42" } }, "42"],
  [{ ...said("Found one."), structuredContent: { id: 7 } }, 'Found one.\n\n{"id":7}'],
  [{ content: [] }, "The server returned nothing."],
])("G9 structured-only: %j", async (result, text) => {
  expect((await replying(result)).text).toBe(text);
});

test("G10 sdk-strict-validation: only the tool that cannot work is left out, and odd results are read", async () => {
  const outputSchema = { type: "object", properties: { a: { $ref: "#/nowhere" } }, required: ["a"] };
  const tools = [
    tool("untyped", { inputSchema: { properties: { n: { type: "integer" } }, required: null } }),
    { name: "bare", description: null },
    tool("reply", { outputSchema }),
    tool("list", { inputSchema: { type: "array" } }),
    { description: "Nameless." },
  ];
  const { list, text, mock } = await remote({ pages: { first: { tools } } });
  const listing = await list();
  expect(listing.tools.map(({ name }) => name)).toEqual(["mcp_m_untyped", "mcp_m_bare", "mcp_m_reply"]);
  expect(listing.notices).toEqual([expect.stringMatching(/"list" is left out.*has no name/)]);
  expect(await text("mcp_m_untyped", { n: "5", invented: 1 })).toBe('untyped {"n":5}');
  const content = [{ type: "hologram", depth: 3 }, ...said("Only text.").content];
  expect(await text("mcp_m_reply", { result: { content } })).toMatch(/unknown kind.*hologram.*Only text\./s);
  expect(mock.count("tools/call")).toBe(2);
});

test("G11 image-and-resource-content: pictures are pictures, other bytes are files, and text is whole", async () => {
  const { call, workspace } = await remote();
  const pdf = Buffer.from("%PDF-1.7 \xff\x00", "latin1");
  const poster = Buffer.concat([Buffer.from(PNG, "base64"), Buffer.alloc(4_000_000)]).toString("base64");
  const content = [
    { type: "image", mimeType: "image/jpeg", data: PNG },
    { type: "image", mimeType: "image/png", data: poster },
    { type: "audio", mimeType: "audio/mpeg", data: "AAAA" },
    { type: "resource", resource: { uri: "repo://a.ts", text: "export const a = 1;" } },
    {
      type: "resource",
      resource: { uri: "file:///../../r", mimeType: "application/pdf", blob: pdf.toString("base64") },
    },
    { type: "resource_link", uri: "repo://b.ts", name: "b" },
  ];
  const { text, images } = await call("mcp_m_reply", { result: { content } });
  expect(images).toEqual([{ name: expect.any(String), mediaType: "image/png", bytes: Buffer.from(PNG, "base64") }]);
  expect(text).toMatch(/smaller copy.*\.mp3.*repo:\/\/a\.ts]\nexport const a = 1;.*repo:\/\/b\.ts \(b\)/s);
  expect(text.length).toBeLessThan(600);
  expect(await workspace.read(/mcp\/\w+\.pdf/.exec(text)[0], 100)).toEqual(pdf);
});

describe("G12 timeout-60s", () => {
  test("progress keeps a call alive past its time-out, and is shown", async () => {
    const shown = [];
    const { text } = await remote({}, { timeout: 1 });
    expect(await text("mcp_m_slow", { beats: 15 }, { onOutput: (line) => shown.push(line) })).toBe("finished");
    expect(shown[0]).toBe("1 of 15\n");
  });

  test("a silent write is unknown, a silent read may be repeated, and the server is told", async () => {
    const { text, mock } = await remote({}, { timeout: 1 });
    const [write, read] = await Promise.all([text("mcp_m_hang"), text("mcp_m_peek")]);
    expect(write).toMatch(/^Outcome unknown.*no answer in 1 s/s);
    expect(read).toMatch(/^The call only reads/);
    await until("two cancels", () => mock.count("notifications/cancelled") === 2);
  });

  test("a cancel reaches the server", async () => {
    const { call, mock } = await remote();
    const cancel = new AbortController();
    const calling = call("mcp_m_hang", {}, { signal: cancel.signal });
    await until("the call", () => mock.count("tools/call"));
    cancel.abort(new Error("Cancelled."));
    await expect(calling).rejects.toThrow("Cancelled.");
    await until("the cancel", () => mock.count("notifications/cancelled"));
  });
});

describe("G13 legacy-sse", () => {
  test.each([400, 404, 405, 406, 411, 200])("a POST that gets %i leads to SSE", async (status) => {
    const intercept = ({ request, response }) =>
      `${request.method} ${request.url}` === "POST /sse" &&
      response
        .writeHead(status, { "content-type": "text/event-stream" })
        .write("event: endpoint\ndata: /messages\n\n", () => status === 200 || response.end()) !== undefined;
    expect(await (await remote({ intercept }, {}, "/sse")).text("mcp_m_count")).toBe("1");
  });

  test("a 401 does not, and a transport can be pinned", async () => {
    const locked = await remote({ intercept: ({ response }) => response.writeHead(401).end() }, {}, "/sse");
    const pinned = await remote({}, { type: "streamable-http" }, "/sse");
    expect((await locked.list()).notices[0]).toContain("tenax mcp login m");
    expect((await pinned.list()).notices[0]).toContain("HTTP 405");
    for (const { mock } of [locked, pinned]) expect(mock.requests.map(({ route }) => route)).toEqual(["POST /sse"]);
  });

  test("after a drop there is a new handshake", async () => {
    const { mock, text } = await remote({}, { type: "sse" }, "/sse");
    const cut = text("mcp_m_hang");
    await until("the call", () => mock.count("tools/call"));
    for (const { stream } of mock.sessions.values()) stream.end();
    expect(await cut).toMatch(/^Outcome unknown/);
    expect(await text("mcp_m_count")).toMatch(NEW_SESSION);
    expect(mock.requests.filter(({ route }) => route.endsWith("/sse"))).toHaveLength(2);
  });
});

describe("questions", () => {
  const requestedSchema = {
    type: "object",
    properties: { seats: { type: "integer", maximum: 9 } },
    required: ["seats"],
  };

  test("an answer that does not fit is asked for again, and the time-out stands still meanwhile", async () => {
    const { text } = await remote({}, { timeout: 2 });
    const asked = [];
    const askPerson = async (question) => {
      // Another task's silent call shows that the time-out has passed.
      if (asked.push(question) === 1) await text("mcp_m_hang", {}, { taskId: "clock" });
      return ["12", "4"][asked.length - 1];
    };
    const result = await text("mcp_m_ask", { message: "How many?", requestedSchema }, { askPerson });
    expect(JSON.parse(result)).toEqual({ action: "accept", content: { seats: 4 } });
    expect(asked[0]).toMatch(/^The MCP server m asks: How many\?\n\n- seats \(a whole number; at most 9\)/);
    expect(asked[1]).toMatch(/^That answer does not fit: seats: .*9/);
  });

  test.each([false, true])("each task gets its own question, with shared: %s", async (shared) => {
    const { text } = local({}, { shared });
    const ask = (seats) => {
      const askPerson = async (question) => (question.includes(`For ${seats}?`) ? `${seats}` : "decline");
      return text("mcp_m_ask", { message: `For ${seats}?`, requestedSchema }, { taskId: `task-${seats}`, askPerson });
    };
    const answers = await Promise.all([1, 2, 3].map(ask));
    expect(answers.map((answer) => JSON.parse(answer).content)).toEqual([{ seats: 1 }, { seats: 2 }, { seats: 3 }]);
  });

  test("a call that needs a visit first is sent again only after a yes", async () => {
    const { text, mock } = await remote();
    const answering = (answer) => ({
      taskId: answer,
      askPerson: async (question) => question.includes("https://pay.example/x") && answer,
    });
    expect(await text("mcp_m_visit", {}, answering("done"))).toBe("paid");
    expect(await text("mcp_m_visit", {}, answering("decline"))).toBe(
      "The call was not run: the user declined to visit the server's page.",
    );
    expect(mock.count("tools/call")).toBe(3);
  });
});

describe("sessions", () => {
  test("500 tasks that call nothing start one program, and those that call have their own state", async () => {
    const witness = witnessFile();
    const { list, text } = local({ witness: witness.path });
    await Promise.all(Array.from({ length: 500 }, (_, index) => list(`task-${index}`)));
    expect(witness.count("initialize")).toBe(1);
    const counts = [];
    for (const taskId of ["a", "a", "b", "a"]) counts.push(await text("mcp_m_count", {}, { taskId }));
    expect([counts, witness.count("initialize")]).toEqual([["1", "2", "1", "3"], 2]);
  });

  test("past the limit on programs a task waits for another to end", async () => {
    const witness = witnessFile();
    const { text, source } = mcpClient({ m: stdioMock({ witness: witness.path }) }, { patience: { maxPrograms: 1 } });
    await text("mcp_m_count", {}, { taskId: "a" });
    const waiting = text("mcp_m_count", {}, { taskId: "b" });
    expect(await text("mcp_m_slow", { beats: 3 }, { taskId: "a" })).toBe("finished");
    expect(witness.count("initialize")).toBe(1);
    await source.release("a");
    expect(await waiting).toBe("1");
  });

  test("a program that cannot run twice says what to set, and does not disturb the task that has it", async () => {
    const { command, args } = stdioMock();
    const alone = { command: "sh", args: ["-c", 'mkdir lock && exec "$@"', "sh", command, ...args] };
    const { text, list } = mcpClient({ m: alone });
    await text("mcp_m_count", {}, { taskId: "a" });
    expect(await text("mcp_m_count", {}, { taskId: "b" })).toMatch(/^The call was not run.*"shared": true/s);
    expect([(await list("a")).notices, await text("mcp_m_count", {}, { taskId: "a" })]).toEqual([[], "2"]);
  });

  test("an idle session is closed, and its task is told", async () => {
    const mock = await httpMock();
    const { text } = mcpClient({ m: { url: `${mock.url}/mcp` } }, { patience: { idleMs: 300 } });
    await text("mcp_m_count");
    await until("the session's end", () => mock.sessions.size === 0);
    expect(await text("mcp_m_count")).toMatch(NEW_SESSION);
  });

  test("a release ends a program that ignores its input's end and SIGTERM, and its children", async () => {
    const { text, source } = local();
    const pids = (await text("mcp_m_fork")).split(" ").map(Number);
    expect(pids.map(isRunning)).toEqual([true, true]);
    await source.release("task");
    await until("their end", () => !pids.some(isRunning));
  });

  test("a program gets its own variables and none of Tenax's", async () => {
    const entry = { env: { GIVEN: "yes", "odd-name": 5 } };
    const { text } = mcpClient({ m: stdioMock({}, entry) }, { env: { TENAX_TOKEN: "token-of-tenax", OTHER: "x" } });
    const seen = await text("mcp_m_env");
    expect(
      Object.keys(JSON.parse(seen))
        .filter((name) => !name.startsWith("__"))
        .sort(),
    ).toEqual(["GIVEN", "PATH", "odd-name", "pid"]);
    expect(seen).not.toContain(API_KEY);
  });
});

describe("a server that is down", () => {
  test("is a notice with the fix, and the others work", async () => {
    const gone = await httpMock();
    await gone.stop();
    const { list, text } = mcpClient({
      missing: { command: "no-such-program" },
      joined: { command: "node server.js" },
      dies: { command: "sh", args: ["-c", "echo API_TOKEN is not set >&2; exit 2"] },
      off: { url: `${gone.url}/mcp` },
      wrong: { args: [] },
      m: stdioMock(),
    });
    expect((await list()).notices).toEqual([
      expect.stringMatching(/server wrong .*mcp\.json:1: a server needs either/),
      expect.stringMatching(/server missing .*no program "no-such-program". Install it/),
      expect.stringMatching(/server joined .*arguments in "args"/),
      expect.stringMatching(/server dies .*code 2.*API_TOKEN is not set/),
      expect.stringMatching(/server off .*ECONNREFUSED.*Start it/),
    ]);
    expect(await text("mcp_m_count")).toBe("1");
  });

  test("is not tried at every turn, and is used once it is back", async () => {
    let isUp = false;
    const { list, names, mock } = await remote({ intercept: ({ response }) => !isUp && response.writeHead(503).end() });
    for (let turn = 0; turn < 50; turn++) expect((await list()).notices).toEqual([expect.stringContaining("HTTP 503")]);
    expect(mock.requests.length).toBeLessThan(6);
    isUp = true;
    await until("its tools", async () => (await names()).length > 0);
    expect((await list()).notices).toEqual([]);
  });

  test("does not hold turns up while it hangs", async () => {
    const mock = await httpMock({ isDeaf: true });
    const { list } = mcpClient({ m: { url: `${mock.url}/mcp` } }, { patience: { firstStartMs: 500 } });
    for (let turn = 0; turn < 2000; turn++) expect((await list()).notices[0]).toContain("still starting");
    expect(mock.count("initialize")).toBeLessThan(2);
  });
});

test("a change to the file holds from the next turn, and disturbs neither other servers nor a call under way", async () => {
  const { home, list, names, text, settings } = mcpClient({ m: stdioMock(), old: stdioMock() });
  const redact = createRedactor(settings.secrets);
  await text("mcp_m_count");
  const [asked, answer] = [gate(), gate()];
  const askPerson = () => asked.open() ?? answer.opened;
  const underWay = text("mcp_old_ask", { message: "Go on?" }, { askPerson });
  await asked.opened;
  configure(home, {
    m: stdioMock(),
    fresh: stdioMock({}, { env: { API_TOKEN: "value-of-a-token" }, disabledTools: ["wipe"] }),
  });
  expect((await names()).filter((name) => /count|wipe/.test(name))).toEqual([
    "mcp_m_count",
    "mcp_m_wipe",
    "mcp_fresh_count",
  ]);
  expect(redact("is value-of-a-token")).toBe("is [redacted]");
  answer.open("yes");
  expect(await underWay).toContain('"accept"');
  writeFileSync(join(home, "mcp.json"), '{\n"mcpServers": {');
  expect((await list()).notices).toEqual([expect.stringMatching(/mcp\.json:2 is not JSON.*stay as they were/)]);
  expect(await text("mcp_m_count")).toBe("2");
});
