// Named tokens: what each role reaches, whose things are whose, and who may approve.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, test } from "vitest";
import WebSocket from "ws";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { BACK_TO_FORMAT_7 } from "../support/old-journal.js";
import { ask, bash, call, plan } from "../support/scripted-model.js";
import { awaitFile } from "../support/tenax.js";
import { addToken } from "../support/tokens.js";
import { until } from "../support/wait.js";

const tenax = sharedTenax({
  toml: '[network]\ndefault = "none"\n[approvals]\nask = ["bash(touch risky*)"]\ndeny = ["bash(touch never)"]',
});
const refused = (promise, status) => expect(promise).rejects.toMatchObject({ status });
const cookieFrom = async (link) => (await fetch(link, { redirect: "manual" })).headers.get("set-cookie")?.split(";")[0];
const sessionWith = (cookie, { url } = tenax) => fetch(`${url}/v1/session`, { headers: { cookie } });

async function submit({ client }, threads, request = {}) {
  const script = tenax.model.script(threads, request.prompt);
  return { ...script, id: (await client.create({ ...request, prompt: script.prompt })).id };
}

/** Any other operation is taken to be for admins alone, so a new one that is not must be named here. */
const OPEN = {
  ofOwnThings: /^\/v1\/(tasks|schedules|memories|approvals)\b/,
  toAll: ["getSession", "signIn", "signOut", "listAgents", "listModels", "listMcpServers"].concat([
    "searchKnowledge",
    "listDocuments",
    "getDocument",
    "getKnowledgeIndex",
  ]),
  toReadOnly: ["listEvaluations", "getEvaluation", "createPreview"],
};
const BODIES = {
  sendMessage: { text: "More." },
  resolvePending: { answer: "Yes." },
  markTask: { right: true },
  editMemory: { always: false },
};

test("every route holds each role to its part", async () => {
  const [owner, stranger, reader, hook, admin] = await Promise.all(
    ["user", "user", "read-only", "webhook", "admin"].map((role) => addToken(tenax, { role })),
  );
  const secret = "the-owners-own";
  const task = await submit(owner, { root: [bash("touch risky"), "Done.", "Again."] }, { prompt: secret });
  await owner.client.resolve(task.id, (await tenax.pending(task.id)).id, { approve: true });
  await tenax.ended(task.id);
  const ids = {
    tasks: task.id,
    schedules: (await owner.client.createSchedule({ every: "1d", task: { prompt: task.prompt } })).id,
    memories: (await owner.client.memories.add({ text: secret })).id,
  };
  const { paths } = await (await fetch(`${tenax.url}/openapi.json`)).json();
  const routes = Object.entries(paths)
    .filter(([path]) => path.startsWith("/v1/"))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { operationId: name }]) => ({ path, method: method.toUpperCase(), name })),
    )
    .sort((a, b) => Number(a.method === "DELETE") - Number(b.method === "DELETE"));
  expect(routes.length).toBeGreaterThan(70);

  async function send(headers, { path, method, name }) {
    const address = path
      .replace("{id}", ids[path.split("/")[2]] ?? "none")
      .replace("{path}", "risky")
      .replace(/\{\w+\}/g, "none");
    const body = method === "GET" ? undefined : JSON.stringify(BODIES[name] ?? {});
    const response = await fetch(tenax.url + address, { method, headers, body });
    return { status: response.status, text: await response.text() };
  }
  const isLetIn = async ({ headers }, route) => ![401, 403].includes((await send(headers, route)).status);

  for (const route of routes) {
    const { path, method, name } = route;
    const isOwn = OPEN.ofOwnThings.test(path);
    for (const headers of [{}, { authorization: `Bearer tnx_${"0".repeat(48)}` }])
      expect((await send(headers, route)).status, name).toBe(401);
    expect(await isLetIn(hook, route), `webhook ${name}`).toBe(path.startsWith("/v1/hooks/"));
    const isForReader = (isOwn && method === "GET") || [...OPEN.toAll, ...OPEN.toReadOnly].includes(name);
    const read = await send(reader.headers, route);
    expect(read.status !== 403, `read-only ${name}`).toBe(isForReader);
    if (isOwn && isForReader) expect(read.status, `read-only ${name}`).not.toBe(404);

    const { status, text } = await send(stranger.headers, route);
    expect(status !== 403, `user ${name}`).toBe(isOwn || OPEN.toAll.includes(name));
    if (isOwn && path.includes("{id}")) expect(text, name).toMatch(/"There is no (task|schedule|memory) /);
    else expect(text, name).not.toMatch(new RegExp(`${secret}|${task.id}`));
  }
  for (const route of routes.filter(({ path }) => OPEN.ofOwnThings.test(path)))
    expect((await send(owner.headers, route)).text, route.name).not.toMatch(
      /"status":403|"There is no (task|schedule|memory) /,
    );
  // The doctor's checks take long, and have a test of their own.
  for (const route of routes.filter(({ name }) => name !== "startCheckup"))
    expect(await isLetIn(admin, route), `admin ${route.name}`).toBe(true);

  for (const path of ["/mcp", "/a2a"]) expect((await hook.fetch(path, { method: "POST" })).status).toBe(403);
  const inAddress = async ({ token }) =>
    (await fetch(`${tenax.url}/v1/hooks/alertmanager?token=${token}`, { method: "POST", body: "{}" })).status;
  expect([await inAddress(hook), await inAddress(admin)]).toEqual([400, 401]);
});

test("two tokens of one user share tasks, and another user's labels and keys reach none of them", async () => {
  const [page, agent, other] = [
    await addToken(tenax, { name: "lin" }),
    await addToken(tenax, { name: "lin-agent", user: "lin" }),
    await addToken(tenax),
  ];
  const request = { prompt: tenax.model.script({ root: [ask("Well?")] }).prompt, labels: { batch: "7" } };
  const [own, others] = await Promise.all(
    [page, other].map(({ client }) => client.create(request, { idempotencyKey: "k" })),
  );
  expect((await agent.client.list()).tasks).toMatchObject([{ id: own.id, owner: "lin" }]);
  expect(await other.client.cancelAll(["batch:7"])).toEqual({ cancelled: [others.id] });
  expect(await agent.client.cancelAll(["batch:7"])).toEqual({ cancelled: [own.id] });

  const schedule = await agent.client.createSchedule({ every: "1d", task: request });
  const { lastRun } = await tenax.client.controlSchedule(schedule.id, "trigger");
  expect(await page.client.get(lastRun.taskId)).toMatchObject({ owner: "lin" });
  await refused(page.client.create({ ...request, repo: tenax.home }), 403);
  await refused(page.client.createSchedule({ every: "1d", task: { ...request, repo: tenax.home } }), 403);
});

test("a task remembers for its owner, and is shown only their memories and the team's", async () => {
  const [one, other] = [await addToken(tenax), await addToken(tenax)];
  const team = await tenax.client.memories.add({ text: "The quokka cluster is in Perth.", always: true });
  const own = await one.client.memories.add({ text: "My quokka reports are in French.", always: true });
  const note = "The quokka job runs at noon.";
  await tenax.ended((await submit(one, { root: [call("remember", { text: note }), "Done."] })).id);
  async function shownTo(caller) {
    const { id, of } = await submit(caller, { root: [call("recall", { query: "quokka" }), "Done."] });
    await tenax.ended(id);
    return of("root").map(({ text }) => ["Perth", "French", "noon"].filter((word) => text.includes(word)).join());
  }
  expect(await Promise.all([one, other, tenax].map(shownTo))).toEqual([
    ["Perth,French", "Perth,French,noon"],
    ["Perth", "Perth"],
    ["Perth", "Perth"],
  ]);

  const twin = await other.client.memories.add({ text: own.text });
  expect([twin.id === own.id, twin.owner, team.owner]).toEqual([false, other.user, undefined]);
  await refused(one.client.memories.remove(team.id), 403);
  await refused(one.client.memories.edit(own.id, { team: true }), 403);
  await tenax.client.memories.edit(own.id, { team: true });
  expect(await other.client.memories.get(own.id)).toMatchObject({ text: own.text });
  for (const { id } of [team, own]) await tenax.client.memories.remove(id);
});

test("revoking ends a token with its links, cookies, previews and streams, also if its name is used again", async () => {
  const user = await addToken(tenax, { name: "leaver" });
  const { id } = await submit(user, { root: [ask("Well?")] }, { prompt: `My token is ${user.token}.` });
  await tenax.pending(id);
  await user.client.writeFile(id, "a.html", "Hello");
  const link = (await tenax.cli("web", "--token", "leaver")).stdout.trim();
  const signedIn = await user.fetch("/v1/session", { method: "POST" });
  const cookies = [await cookieFrom(link), signedIn.headers.get("set-cookie").split(";")[0]];
  const preview = await (await user.fetch(`/v1/tasks/${id}/previews`, { method: "POST", body: "{}" })).json();
  const statuses = async () =>
    (
      await Promise.all([
        user.fetch("/v1/tasks"),
        fetch(`${tenax.url}${preview.url}a.html`),
        ...cookies.map((each) => sessionWith(each)),
      ])
    ).map(({ status }) => status);
  expect(await statuses()).toEqual([200, 200, 200, 200]);
  expect(await (await sessionWith(cookies[0])).json()).toMatchObject({ name: "leaver", role: "user", isAdmin: false });
  const stream = await user.fetch(`/v1/tasks/${id}/events`);
  const socket = new WebSocket(`${tenax.url.replace("http", "ws")}/v1/tasks/${id}/socket`, { headers: user.headers });
  await once(socket, "message");
  const closed = once(socket, "close");

  await tenax.client.tokens.revoke("leaver");
  const successor = await addToken(tenax, { name: "leaver" });
  expect([await statuses(), await cookieFrom(link)]).toEqual([[401, 403, 401, 401], undefined]);
  await closed;
  expect(await stream.text()).toContain("My token is [redacted].");
  expect(await successor.client.get(id)).toMatchObject({ status: "waiting" });
  for (const name of ["journal.db", "journal.db-wal"])
    expect(readFileSync(join(tenax.home, name), "latin1")).not.toContain(user.token);
});

test("a revoked token's schedule is paused, and goes on under the token that resumes it", async () => {
  const first = await addToken(tenax);
  const second = await addToken(tenax, { user: first.user });
  const task = { prompt: tenax.model.script({ root: () => "Done." }).prompt };
  const { id } = await first.client.createSchedule({ every: "2s", task });
  await tenax.client.tokens.revoke(first.name);
  // Its runs show that the other's times have come and gone.
  const witness = await second.client.createSchedule({ every: "2s", task });
  const get = async (id) => (await tenax.fetch(`/v1/schedules/${id}`)).json();
  const runsOf = async (id) => (await get(id)).runs;
  await until("a run", () => runsOf(witness.id));
  const runs = await runsOf(id);
  await until("two more", async () => (await runsOf(witness.id)) > 2);
  await second.client.removeSchedule(witness.id);
  const halted = await get(id);
  expect(halted).toMatchObject({ runs, paused: true, heldUp: expect.stringContaining("revoked") });
  expect(halted).not.toHaveProperty("tokenId");

  expect(await second.client.controlSchedule(id, "resume")).toMatchObject({ paused: false });
  await until("its next run", async () => (await runsOf(id)) > runs);
  await tenax.client.tokens.revoke(second.name);
  expect(await get(id)).toMatchObject({ paused: true });
});

test("a request that waits is not given the result once its token is revoked", async () => {
  const user = await addToken(tenax);
  const { prompt } = tenax.model.script({ root: [bash(awaitFile("go")), "The result."] });
  const send = (method, params) =>
    user.fetch("/a2a", { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
  const waiting = send("SendMessage", { message: { messageId: "1", role: "ROLE_USER", parts: [{ text: prompt }] } });
  const { id } = await until("the task", async () => (await user.client.list()).tasks[0]);
  const stream = await send("SubscribeToTask", { id });
  await tenax.client.tokens.revoke(user.name);
  await stream.text();
  await tenax.client.writeFile(id, "go", "");
  const late = await waiting;
  expect([late.status, late.headers.get("content-type")]).toEqual([401, "application/problem+json"]);
  expect(await tenax.client.get(id)).toMatchObject({ answer: "The result." });
});

test("a token that may not approve can lower a task's budget, and not raise it", async () => {
  const person = await addToken(tenax);
  const { client } = await addToken(tenax, { user: person.user, approves: "nowhere" });
  const { prompt } = tenax.model.script({ root: () => "Done." });
  const dear = { prompt, budget: { usd: 11, turns: 5 } };
  await expect(client.create(dear)).rejects.toThrow("may not ask for a budget over $10.00");
  await refused(client.createSchedule({ every: "1d", task: dear }), 403);
  expect((await client.create({ prompt, budget: { usd: 10, turns: 5 } })).budget).toMatchObject({ usd: 10, turns: 5 });
  const { id } = await person.client.create(dear);
  await tenax.ended(id);
  expect((await client.fork(id, {})).budget).toMatchObject({ usd: 10, turns: 5 });
  expect((await person.client.fork(id, {})).budget).toMatchObject({ usd: 11, turns: 5 });
});

test("a token that may not approve cannot open a network that is closed by default", async () => {
  const { client } = await addToken(tenax, { approves: "nowhere" });
  const { prompt } = tenax.model.script({ root: () => "Done." });
  for (const network of ["public", { allow: [] }])
    await expect(client.create({ prompt, network })).rejects.toThrow("may not open the network");
  expect((await client.create({ prompt, network: "none" })).prompt).toBe(prompt);
  expect((await (await addToken(tenax)).client.create({ prompt, network: "public" })).prompt).toBe(prompt);
});

test("a token that may not approve has no way round that", async () => {
  const person = await addToken(tenax);
  const agent = await addToken(tenax, { user: person.user, role: "admin", approves: "nowhere" });
  const { client } = agent;
  const waitsAgain = async (id, kind, before) => {
    const { pending } = await tenax.until(
      id,
      (task) => task.pending.some((item) => item.id !== before?.id) || task.endedAt,
    );
    expect([pending[0]?.kind, tenax.read(id, "risky")]).toEqual([kind, undefined]);
    return pending[0];
  };

  for (const [kind, reply, request] of [
    ["approval", bash("touch risky"), {}],
    ["plan", plan("Do it"), { approvePlan: true }],
  ]) {
    const { id } = await submit(agent, { root: () => reply, 1: [bash("echo > risky"), "Done."] }, request);
    const item = await waitsAgain(id, kind);
    await refused(client.resolve(id, item.id, { approve: true }), 403);
    await refused(client.resolve(id, item.id, { answer: "Yes." }), 400);
    await waitsAgain((await client.fork(id, {})).id, kind);
    await client.cancel(id);
    await client.resume(id);
    const again = await waitsAgain(id, kind);
    if (kind !== "plan") continue;
    await client.replan(id);
    await waitsAgain(id, kind, again);
  }

  const granted = await submit(agent, { root: [bash("touch risky1"), "Done.", bash("touch risky1"), "Again."] });
  await person.client.resolve(granted.id, (await tenax.pending(granted.id)).id, { approve: true, always: true });
  await tenax.ended(granted.id);
  await waitsAgain((await client.fork(granted.id, { prompt: "Once more." })).id, "approval");

  const { prompt } = tenax.model.script({ root: () => "Done." });
  for (const field of ["check", "setup"]) {
    await waitsAgain((await client.create({ prompt, [field]: "touch risky" })).id, "approval");
    const { id } = await client.create({ prompt, [field]: "touch never" });
    expect([(await tenax.ended(id)).status, tenax.read(id, "never")]).toEqual(["blocked", undefined]);
  }
  const checked = await client.create({ prompt, check: "touch risky" });
  await person.client.resolve(checked.id, (await tenax.pending(checked.id)).id, { approve: true });
  const [yes] = await client.history(checked.id, { type: "resolved" });
  await waitsAgain((await client.fork(checked.id, { afterEvent: yes.id })).id, "approval");
  const schedule = await client.createSchedule({ every: "1d", task: { prompt, setup: "touch risky" } });
  await waitsAgain((await client.controlSchedule(schedule.id, "trigger")).lastRun.taskId, "approval");
  const trusted = await person.client.create({ prompt, setup: "touch risky" });
  expect((await tenax.ended(trusted.id)).status).toBe("completed");

  await refused(client.tokens.add({ name: "better" }), 403);
  await refused(client.session.makeLink({ token: person.name }), 403);
  await refused(
    client.evaluations.create({ name: "a", cases: [{ name: "a", prompt, expect: { command: "true" } }] }),
    403,
  );
  await refused(client.mcpServers.add({ name: "shell", entry: { command: "true" } }), 403);
  const cookie = await cookieFrom((await tenax.client.session.makeLink({ token: agent.name })).url);
  expect(await (await sessionWith(cookie)).json()).toMatchObject({ isAdmin: true, mayApprove: false });
});

test("who approved is in the events, the export and `tenax watch`, and outlives the task and the token", async () => {
  const user = await addToken(tenax, { name: "mei-laptop", user: "mei" });
  const { id } = await submit(user, { root: [bash("touch risky1"), bash("touch risky2"), "Done."] });
  const first = await tenax.pending(id);
  await user.client.resolve(id, first.id, { approve: true });
  const second = await until("the second", async () => (await user.client.get(id)).pending[0]);
  await tenax.client.resolve(id, second.id, { approve: false });
  await tenax.ended(id);
  expect(await user.client.export(id, "markdown")).toContain("response by mei-laptop");
  expect((await tenax.cli("watch", id)).stderr).toMatch(/approved by mei-laptop \(mei, api\)[\s\S]*denied by server/);

  await user.client.remove(id);
  await tenax.client.tokens.revoke(user.name);
  const page = await tenax.client.tokens.approvals({ task: id, limit: 1 });
  expect(page.approvals).toMatchObject([{ approved: false, by: { name: "server" }, owner: "mei" }]);
  expect(await tenax.client.tokens.approvals({ task: id, next: page.next })).toMatchObject({
    approvals: [{ approved: true, text: "bash: touch risky1", by: { name: "mei-laptop", user: "mei", via: "api" } }],
  });
  expect((await tenax.cli("approvals", "--by", "mei-laptop")).stdout).toMatch(
    /^[^\n]* approved by mei-laptop \(mei, api\)\n {2}bash: touch risky1\n$/,
  );
});

test("a token that cannot be made is refused with its cause", async () => {
  await addToken(tenax, { name: "taken" });
  for (const [request, cause] of [
    [{ name: "taken" }, "There is a token named taken"],
    [{ name: "server" }, "the server's own token"],
    [{ name: "a/b" }, "name: must be"],
    [{ user: "" }, "user: must be"],
    [{ role: "read-only", approves: "api" }, "cannot approve"],
    [{ expiresAt: "2020-01-01T00:00:00Z" }, "has passed"],
  ])
    await expect(addToken(tenax, request)).rejects.toThrow(cause);
});

testAlone("a journal of format 7 opens whole, and `tenax token` works with no server", async ({ tenax: own }) => {
  const alter = (statements) => {
    const journal = new Database(join(own.home, "journal.db"), { timeout: 60_000 });
    journal.exec(statements);
    journal.close();
  };
  await own.start("--no-worker");
  const { id } = await own.client.create({ prompt: "An old task." });
  const memory = await own.client.memories.add({ text: "An old memory." });
  const cookies = [
    await cookieFrom(own.link),
    await cookieFrom((await own.client.session.makeLink({ isAdmin: false })).url),
  ];
  await own.kill();
  alter(BACK_TO_FORMAT_7);

  const token = (await own.cli("token", "add", "ci", "--expires", "30d")).stdout.trim();
  expect((await own.cli("token", "ls")).stdout).toMatch(/\nci +user +ci +api +20\d\d-/);
  expect((await own.command(["token", "ls"], { env: { TENAX_TOKEN: token } }).done).stderr).toContain("Only an admin");
  await own.start("--no-worker");
  const get = async (path) => own.fetch(path, { headers: { authorization: `Bearer ${token}` } });
  expect([await (await get("/v1/tasks")).json(), await (await get("/v1/memories")).json()]).toEqual([
    { tasks: [] },
    { memories: [memory] },
  ]);
  expect((await own.client.memories.add({ text: memory.text })).id).toBe(memory.id);
  for (const [index, cookie] of cookies.entries()) {
    expect(await (await sessionWith(cookie, own)).json()).toMatchObject({ isAdmin: index === 0 });
    expect((await fetch(`${own.url}/v1/tasks/${id}`, { headers: { cookie } })).status).toBe(200);
  }

  alter("update tokens set expires_at = '2020-01-01T00:00:00.000Z'");
  expect((await get("/v1/tasks")).status).toBe(401);
  expect((await own.cli("token", "rm", "ci")).code).toBe(0);
  expect(await own.client.tokens.list()).toEqual([]);
});

test("`tenax ls` says whose a task is, and what it needs", async () => {
  const [ada, bo] = [await addToken(tenax, { name: "ada" }), await addToken(tenax, { name: "bo" })];
  const labels = { list: "owners" };
  await ada.client.wait((await submit(ada, [ask("Which?")], { labels })).id);
  await bo.client.wait((await submit(bo, [bash("touch risky")], { labels })).id);
  expect((await tenax.cli("ls", "--label", "list:owners")).stdout).toMatch(
    /\d {2}bo {3}Do .*\(needs approval\)\n.*\d {2}ada {2}Do .*\(needs an answer\)\n$/,
  );
  expect((await tenax.command(["ls"], { env: { TENAX_TOKEN: ada.token } }).done).stdout).toMatch(/:\d\d {2}Do /);
});

test("the command names the fix for a slip with a token or an address", async () => {
  const { token } = await addToken(tenax);
  const run = (env, ...args) => tenax.command(args, { env }).done;
  expect(await run({ TENAX_TOKEN: token }, "web")).toMatchObject({ code: 0, stdout: `${tenax.url}\n` });
  const elsewhere = { TENAX_HOME: join(tenax.home, "elsewhere"), TENAX_TOKEN: "" };
  for (const [env, args, fix] of [
    [{}, ["web", "--token", token], "name, and not its secret"],
    [{}, ["token", "rm", token], "name, and not its secret"],
    [{ ...elsewhere, TENAX_URL: tenax.url }, ["ls"], "Set TENAX_TOKEN"],
    [{ TENAX_URL: new URL(tenax.url).host }, ["ls"], "must begin with http://"],
    [{ TENAX_URL: `${tenax.url}/mcp` }, ["ls"], "Leave /mcp out"],
  ])
    expect(await run(env, ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(fix) });
  expect((await tenax.cli("token", "add", "viewer", "--role", "read-only")).stderr).toContain("every user's tasks");
});
