// What the web page needs of the server: its sign-in, its files, and a task's history and socket.
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import Database from "libsql";
import { expect, test } from "vitest";
import WebSocket from "ws";
import { sharedTenax, testAlone } from "../support/fixtures.js";
import { bash } from "../support/scripted-model.js";
import { API_KEY, awaitFile, TOKEN } from "../support/tenax.js";
import { until } from "../support/wait.js";

const tenax = sharedTenax();
const bearer = { authorization: `Bearer ${TOKEN}` };

/** `fetch` lets nobody choose Host or Upgrade, and tidies the path. */
async function send(path, headers, body, { url } = tenax) {
  const sent = request(url, { path, headers, method: body ? "POST" : "GET", agent: false }).end(
    body && JSON.stringify(body),
  );
  const [response] = await once(sent, "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const cookieFrom = async (link) => (await fetch(link, { redirect: "manual" })).headers.get("set-cookie")?.split(";")[0];

function socketTo(id, headers, after = 0) {
  const socket = new WebSocket(`${tenax.url.replace("http", "ws")}/v1/tasks/${id}/socket?after=${after}`, { headers });
  const updates = [];
  socket.on("message", (data) => updates.push(JSON.parse(data)));
  return { socket, updates, events: () => updates.flatMap(({ events }) => events) };
}

test("a cookie counts only from Tenax's own origin and host, and a token from any", async () => {
  const cookie = await cookieFrom(tenax.link);
  const statusWith = async (headers) => (await send("/v1/tasks/cancel?label=a:b", headers, {})).status;
  const elsewhere = [
    { origin: "http://127.0.0.1:1" },
    { host: "rebound.example.test" },
    { "sec-fetch-site": "cross-site" },
  ];
  expect(await statusWith({ cookie, origin: tenax.url })).toBe(200);
  for (const headers of elsewhere)
    expect([await statusWith({ cookie, ...headers }), await statusWith({ ...bearer, ...headers })]).toEqual([403, 200]);
  expect([
    await statusWith({ cookie, authorization: "Bearer wrong" }),
    await statusWith({ cookie: `${cookie}0` }),
  ]).toEqual([401, 401]);
  expect(await statusWith({ cookie: cookie.replace(/=.*/, `=${tenax.link.split("=")[1]}`) })).toBe(401);
  for (const path of ["/", tenax.link.slice(tenax.url.length)])
    expect(await send(path, elsewhere[1])).toMatchObject({
      status: 403,
      body: expect.stringContaining("TENAX_PUBLIC_URL"),
    });

  const { id } = await tenax.run({ root: ["Hello."] });
  await tenax.client.writeFile(id, "data.js", "window.rows = [1]");
  const { headers: guards } = await send(`/v1/tasks/${id}/files/data.js`, { cookie });
  expect(guards["cross-origin-resource-policy"]).toBe("same-origin");
  for (const [headers, status] of [
    [{}, 401],
    [{ cookie, ...elsewhere[0] }, 403],
  ])
    expect(String((await once(socketTo(id, headers).socket, "error"))[0])).toContain(status);
});

test("a link for someone who is no admin makes no links or cookies, and hands over no folder", async () => {
  const cookie = await cookieFrom((await tenax.cli("web", "--no-admin")).stdout.trim());
  const { prompt } = tenax.model.script({ root: ["Hello."] });
  expect((await send("/v1/tasks", { cookie }, { prompt })).status).toBe(201);
  for (const [path, body] of [
    ["/v1/sign-in-links", {}],
    ["/v1/session", {}],
    ["/v1/tasks", { prompt, repo: tenax.home }],
    ["/v1/tasks", { prompt, repo: `file://${tenax.home}` }],
    ["/v1/schedules", { every: "1h", task: { prompt, repo: tenax.home } }],
    [
      "/v1/evaluations",
      { name: "a", cases: [{ name: "a", prompt, repo: tenax.home, expect: { status: ["completed"] } }] },
    ],
  ])
    expect(await send(path, { cookie }, body), path).toMatchObject({
      status: 403,
      body: expect.stringContaining("Only an admin"),
    });
});

testAlone("links and cookies end with their time, and with the token", async ({ tenax: own }) => {
  const statusWith = async (cookie) => (await send("/v1/session", { cookie }, undefined, own)).status;
  await own.start("--no-worker");
  const [link, old] = [own.link, await cookieFrom(own.link)];
  const journal = new Database(join(own.home, "journal.db"), { timeout: 60_000 });
  journal.prepare("update sign_ins set expires_at = ?").run(new Date(Date.now() - 1).toISOString());
  journal.close();
  expect([await cookieFrom(link), await statusWith(old)]).toEqual([undefined, 401]);

  const cookie = await cookieFrom((await own.client.session.makeLink()).url);
  expect(await statusWith(cookie)).toBe(200);
  await own.kill();
  Object.assign(own.env, { TENAX_TOKEN: "another-token-0123456789", TENAX_PUBLIC_URL: "https://tenax.example.test/" });
  await own.start("--no-worker");
  expect([await statusWith(cookie), own.link.split("?")[0]]).toEqual([401, "https://tenax.example.test/sign-in"]);
  const proxied = await send(`/sign-in?${own.link.split("?")[1]}`, { host: "tenax.example.test" }, undefined, own);
  expect(proxied.headers["set-cookie"][0]).toMatch(/HttpOnly; Secure; SameSite=Strict/);
});

test("the page is served for each screen, and nothing outside its files is", async () => {
  const { body, headers } = await send("/tasks/any");
  expect(headers["content-security-policy"]).toContain("default-src 'none'");
  expect(body).not.toMatch(/(src|href)="(?!\/assets\/|data:)/);
  const script = await fetch(tenax.url + /\/assets\/[^"]+\.js/.exec(body)[0]);
  expect([script.status, script.headers.get("content-encoding")]).toEqual([200, "gzip"]);
  for (const path of [
    "/assets/../../app.js",
    "/assets/..%2f..%2fapp.js",
    "/assets/%2e%2e/%2e%2e/app.js",
    "/assets/.",
    "/nothing",
  ])
    expect((await send(path)).status, path).toBeOneOf([400, 404]);
});

test("a request that offers an upgrade to HTTP/2, as Java's client sends, is an ordinary one", async () => {
  const { prompt } = tenax.model.script({ root: ["Hello."] });
  const offer = { connection: "Upgrade, HTTP2-Settings", upgrade: "h2c", "http2-settings": "" };
  const { status, body } = await send("/v1/tasks", { ...bearer, ...offer }, { prompt });
  expect([status, JSON.parse(body).prompt]).toEqual([201, prompt]);
  const socket = { ...bearer, connection: "Upgrade", upgrade: "websocket" };
  expect((await send(`/v1/tasks/${JSON.parse(body).id}/events`, socket)).status).toBe(400);
  expect((await send(`/v1/tasks/${JSON.parse(body).id}/socket`, bearer)).status).toBe(426);
});

test("a socket begins with the output so far, masked, and stays for a follow-up; the history has the same events", async () => {
  const halves = [API_KEY.slice(0, 9), API_KEY.slice(9)];
  const { id } = await tenax.submit({
    root: [
      bash(`printf ${halves[0]}; ${awaitFile("a")}; printf '${halves[1]} end'; ${awaitFile("b")}`),
      "Done.",
      "Again.",
    ],
  });
  const outputOf = (viewer) =>
    viewer.events().flatMap(({ id, event }) => (!id && event.data.kind === "output" ? event.data.text : []));
  const first = socketTo(id, bearer);
  await until("the first half", () => outputOf(first).length === 1);
  tenax.touch(id, "a");
  await until("the second half", () => outputOf(first).length === 2);
  const late = socketTo(id, bearer, 2);
  await until("the output", () => outputOf(late).length > 0);
  expect(outputOf(late)).toEqual([expect.stringMatching(/^(?!sk-).* end$/)]);

  tenax.touch(id, "b");
  await tenax.ended(id);
  for (const _ of [1, 2]) await tenax.client.send(id, "More.", { idempotencyKey: "k" });
  await expect(tenax.client.send(id, "Other.", { idempotencyKey: "k" })).rejects.toMatchObject({ status: 409 });
  await until("the second answer", () => late.updates.at(-1).task?.answer === "Again.");
  const all = await tenax.client.history(id);
  expect(late.events().filter(({ id }) => id)).toEqual(all.slice(2));
  expect(await tenax.client.history(id, { before: 6, limit: 2 })).toEqual(all.slice(3, 5));
  expect(await tenax.client.history(id, { after: 0, limit: 2 })).toEqual(all.slice(0, 2));
  const messages = await tenax.client.history(id, { type: "message" });
  expect(messages.slice(1).map(({ event }) => event.data.text)).toEqual(["Done.", "More.", "Again."]);
  await Promise.all([tenax.client.remove(id), once(first.socket, "close"), once(late.socket, "close")]);
});

test("the command that grades a trial leaves no live output on its ended task", async () => {
  const { prompt } = tenax.model.script({ root: ["Done."] });
  const { evaluations } = tenax.client;
  const command = `echo hidden; echo > grading; ${awaitFile("go")}`;
  const { id } = await evaluations.create({ name: "a", cases: [{ name: "a", prompt, expect: { command } }] });
  const trial = async () => (await evaluations.get(id)).trials[0];
  await until("its task", async () => (await trial()).taskId);
  const { taskId } = await trial();
  await tenax.written(taskId, "grading");
  tenax.touch(taskId, "go");
  await until("the grade", async () => (await trial()).state === "passed");

  const viewer = socketTo(taskId, bearer);
  await until("the history", () => viewer.events().length > 0);
  await tenax.client.writeFile(taskId, "last.txt", "");
  await until("the notice", () => viewer.events().some(({ event }) => event.data.text?.includes("last.txt")));
  expect(viewer.events().filter(({ id }) => !id)).toEqual([]);
  viewer.socket.close();
});
