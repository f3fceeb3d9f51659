import { truncateSync, utimesSync } from "node:fs";
import { get } from "node:http";
import { buffer } from "node:stream/consumers";
import { unzipSync } from "fflate";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { Workspace } from "../../src/computer/workspace.js";
import { writeTicket } from "../../src/server/access/tickets.js";
import { filesToArchive, zipOf } from "../../src/server/archive.js";
import { sharedTenax } from "../support/fixtures.js";
import { folder, put } from "../support/repositories.js";
import { TOKEN } from "../support/tenax.js";

const tenax = sharedTenax();

async function taskWith(files) {
  const { id } = await tenax.run({ root: ["Done."] });
  put(tenax.path(id), files);
  return id;
}

const unzipped = (bytes) =>
  Object.fromEntries(Object.entries(unzipSync(bytes)).map(([name, content]) => [name, String(Buffer.from(content))]));

test("the zip has the work under its own names, without links and installed packages", async () => {
  const outside = folder({ private: "mine" });
  const long = Array.from({ length: 200_000 }, (_, index) => index).join();
  const kept = { "报告/50% #1?\n.txt": "你好", ".gitignore": "dist", empty: "", long };
  const id = await taskWith({
    ...kept,
    "..\\up": "odd",
    "node_modules/a/index.js": "a",
    ".git/config": "a",
    ".tenax/output/1": "a",
    ".venv/pyvenv.cfg": "a",
    file: { link: `${outside}/private` },
    folder: { link: outside },
  });
  utimesSync(tenax.path(id, "long"), 0, 0);
  const response = await tenax.fetch(`/v1/tasks/${id}/archive`);
  expect(response.headers.get("content-disposition")).toBe(`attachment; filename="${id}.zip"`);
  expect(unzipped(Buffer.from(await response.arrayBuffer()))).toEqual({ ...kept, ".._up": "odd" });

  truncateSync(tenax.path(id, "empty"), 2 ** 31);
  await expect(tenax.client.files.checkArchive(id)).rejects.toMatchObject({ status: 413, message: /more than 2 GiB/ });
});

test("a file that goes, or becomes a link out, while the zip is made is named in it", async () => {
  const root = folder({ a: "a", gone: "b", swapped: "c" });
  const workspace = new Workspace(root);
  const files = await filesToArchive(workspace);
  put(root, { gone: null, swapped: { link: `${folder({ private: "mine" })}/private` } });
  expect(unzipped(await buffer(zipOf(workspace, files)))).toEqual({
    a: "a",
    "TENAX-LEFT-OUT.txt": expect.stringMatching(/no file "gone".*\n.*"swapped" leads outside/),
  });
});

test("a file's version changes when it is written, even at the same size", async () => {
  const id = await taskWith({ "a.txt": "one" });
  utimesSync(tenax.path(id, "a.txt"), 1, 1);
  const before = await tenax.client.files.stat(id, "a.txt");
  await tenax.client.writeFile(id, "a.txt", "two");
  expect(await tenax.client.files.stat(id, "a.txt")).toEqual({
    size: 3,
    version: expect.not.stringContaining(before.version),
  });
  expect(await tenax.client.files.list(id)).toEqual({ files: [{ path: "a.txt", size: 3 }], isCut: false });
});

test("a ticket gives one task's files, for a while, and says whether scripts run", async () => {
  const id = await taskWith({ "site/index.html": "<p>你好", out: { link: `${folder({ private: "mine" })}/private` } });
  const { url } = await tenax.client.files.preview(id);
  const page = await fetch(`${tenax.url}${url}site/`);
  expect([await page.text(), page.headers.get("content-security-policy")]).toEqual([
    "<p>你好",
    expect.stringMatching(/^sandbox; default-src 'none'; script-src 'none'/),
  ]);

  const ticket = { taskId: id, runsScripts: true, expiresAt: Date.now() + 3600_000 };
  const [claim] = writeTicket(TOKEN, ticket).split(".");
  const statusOf = async (path) => (await fetch(tenax.url + path)).status;
  expect(await statusOf(`/previews/${writeTicket(TOKEN, ticket)}/site/`)).toBe(200);
  for (const bad of [
    `${claim}.${url.split(/[./]/)[3]}`,
    writeTicket("another token", ticket),
    writeTicket(TOKEN, { ...ticket, expiresAt: Date.now() - 1 }),
    "%E4%BD%A0",
  ])
    expect(await statusOf(`/previews/${bad}/site/`)).toBe(403);
  for (const path of ["out", "..%2Fworkspace%2Fsite%2F", "%2Fetc%2Fpasswd"])
    expect(await statusOf(url + path)).toBe(400);
  const renamed = await new Promise((resolve) =>
    get(`${tenax.url}${url}site/`, { headers: { host: "stranger.test" } }, resolve),
  );
  expect(renamed.resume().statusCode).toBe(403);
  expect((await fetch(`${tenax.url}/v1/tasks/${id}/previews`, { method: "POST", body: "{}" })).status).toBe(401);
  await expect(tenax.client.files.preview("nope")).rejects.toMatchObject({ status: 404 });
  await tenax.client.remove(id);
  expect(await statusOf(`${url}site/`)).toBe(404);
});

test("a page is given the charset of its bytes, unless it names one that they may be in", async () => {
  const pages = {
    "plain.html": ["<p>Grüße", "text/html; charset=utf-8"],
    "gbk.html": [iconv.encode("<p>你好，世界", "gbk"), "text/html; charset=gb18030"],
    "named.html": [iconv.encode("<meta charset=shift_jis><p>こんにちは", "shift_jis"), "text/html"],
    "wrong.html": ["<meta charset=gbk><p>你好", "text/html; charset=utf-8"],
  };
  const id = await taskWith(Object.fromEntries(Object.entries(pages).map(([name, [content]]) => [name, content])));
  const { url } = await tenax.client.files.preview(id);
  for (const [name, [, type]] of Object.entries(pages))
    expect((await fetch(tenax.url + url + name)).headers.get("content-type"), name).toBe(type);
});
