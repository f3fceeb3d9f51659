import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { TenaxClient } from "../../../src/client.js";
import { resultOf } from "../../../src/library/task-result.js";
import { until } from "../../support/wait.js";

const frames = (...ids) => ids.map((id) => `id: ${id}\ndata: {"type":"notice"}\n\n`).join("");

/** A task that has ended with its third event. Each connection to its stream is served by the next of `streams`. */
async function serverWith(...streams) {
  const asked = [];
  const server = createServer((request, response) => {
    if (!request.url.endsWith("/events")) return response.end('{"status":"completed","events":[{"id":3}]}');
    asked.push(request.headers["last-event-id"]);
    (streams[asked.length - 1] ?? streams.at(-1))(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { asked, client: new TenaxClient({ url: `http://127.0.0.1:${server.address().port}/` }) };
}

async function idsOf(events) {
  const ids = [];
  for await (const { id } of events) ids.push(id);
  return ids;
}

const breaking = (response) => response.write(`${frames(1)}id: 2\ndata: {"ty`, () => response.socket.end());

test.each([
  ["breaks inside an event", breaking],
  ["goes silent", (response) => response.write(frames(1))],
  ["is closed in good order too early", (response) => response.end(frames(1))],
])("follow goes on from the last id when a stream %s", async (_, first) => {
  const starting = (response) => response.writeHead(503).end();
  const { client, asked } = await serverWith(first, starting, (response) => response.end(frames(2, 3)));
  expect(await idsOf(client.follow("t", { silenceMs: 2000 }))).toEqual([1, 2, 3]);
  expect(asked).toEqual(["0", "1", "1"]);
});

test("events throws when the connection breaks", async () => {
  const { client, asked } = await serverWith(breaking);
  await expect(idsOf(client.events("t"))).rejects.toThrow("terminated");
  expect(asked).toEqual(["0"]);
});

test.each([401, 403, 404])("follow does not try again after a %i", async (status) => {
  const { client, asked } = await serverWith((response) => response.writeHead(status).end('{"detail":"No."}'));
  await expect(idsOf(client.follow("t"))).rejects.toMatchObject({ name: "ApiError", status, message: "No." });
  expect(asked).toHaveLength(1);
});

test("follow gives up with the last error when its patience is spent", async () => {
  const { client } = await serverWith((response) => response.writeHead(502).end());
  await expect(idsOf(client.follow("t", { patienceMs: 200 }))).rejects.toMatchObject({ status: 502 });
});

test("a signal, or leaving the loop, closes the connection", async () => {
  let closed = 0;
  const { client } = await serverWith((response) => response.on("close", () => closed++).write(frames(1)));
  for await (const _ of client.follow("t")) break;
  const leaving = new AbortController();
  const events = client.follow("t", { signal: leaving.signal });
  await events.next();
  const next = events.next();
  leaving.abort(new Error("Enough."));
  await expect(next).rejects.toThrow("Enough.");
  await until("both connections to close", () => closed === 2);
});

test("files are given as text, bytes or base64", async () => {
  const client = new TenaxClient({ url: "http://localhost", fetch: (request) => new Response(request.body) });
  const bytes = Buffer.from(Array.from({ length: 20_000 }, (_, at) => at % 256)).subarray(3);
  const files = [{ content: "你好" }, { content: bytes }, { content: "" }, { base64: "AA==" }];
  const sent = await client.create({ prompt: "Go.", files: files.map((file) => ({ path: "a", ...file })) });
  expect(sent.files).toEqual(
    ["5L2g5aW9", bytes.toString("base64"), "", "AA=="].map((base64) => ({ path: "a", base64 })),
  );
  await expect(client.create({ prompt: "Go.", files: [{ path: "a", content: {} }] })).rejects.toThrow(
    '"a" must be a string',
  );
});

test("a workflow's result stays under 1 MB, and says what it lacks", () => {
  const task = { id: "t", usage: {}, answer: "Done.", output: { a: 1 }, files: [{ path: "a", size: 1 }] };
  expect(resultOf(task, "completed")).toMatchObject({ ...task, truncated: [] });
  const files = Array.from({ length: 20_000 }, (_, at) => ({ path: `文件/${at}`, size: at }));
  const large = { ...task, answer: "\u0001汉".repeat(200_000), output: "x".repeat(599_000), files };
  expect(Buffer.byteLength(JSON.stringify(resultOf(large, "completed")))).toBeLessThan(1_000_000);
  expect(resultOf(large, "completed").truncated).toEqual(["answer", "files"]);
  expect(resultOf({ ...task, output: "汉".repeat(300_000) }, "failed")).toMatchObject({
    output: undefined,
    truncated: ["output"],
  });
});

test.each([undefined, "http://127.0.0.1:7380", {}, { url: "localhost:7380" }, { url: "127.0.0.1:7380" }])(
  "a client with the options %j is refused at once",
  (options) => expect(() => new TenaxClient(options)).toThrow("needs the server's address"),
);

test("a server that is not Tenax, or is not there, is named", async () => {
  const server = createServer((_, response) => response.setHeader("connection", "close").end("<!doctype html>"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const client = new TenaxClient({ url });
  await expect(client.list()).rejects.toThrow(`${url} did not answer as Tenax's API does`);
  await expect(client.wait("t", { patienceMs: 0 })).rejects.toThrow("did not answer as Tenax's API does");
  await once(server.close(), "close");
  await expect(client.list()).rejects.toThrow(`No answer from Tenax at ${url}: connect ECONNREFUSED`);
});

test("a task or a file in the wrong shape is refused with the right one", async () => {
  const { client } = await serverWith();
  await expect(client.create("Go.")).rejects.toThrow("{ prompt:");
  for (const file of ["sales.csv", { path: "sales.csv" }])
    await expect(client.create({ prompt: "Go.", files: [file] })).rejects.toThrow("{ path, content }");
});
