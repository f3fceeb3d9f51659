import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import iconv from "iconv-lite";
import { afterAll, beforeAll, expect, test } from "vitest";
import { docx, paragraph, pdf } from "../support/documents.js";
import { startEmbeddings } from "../support/embeddings.js";
import { call, plan, ScriptedModel } from "../support/scripted-model.js";
import { Tenax, tempDir } from "../support/tenax.js";
import { until } from "../support/wait.js";

const dir = tempDir();
const [model, endpoint] = [await ScriptedModel.start(), await startEmbeddings()];
const tenax = new Tenax(model, { toml: endpoint.toml("one") });
const restored = new Tenax(model);
beforeAll(() => tenax.start());
afterAll(async () => {
  await Promise.all([tenax.dispose(), restored.dispose(), model.stop(), endpoint.stop()]);
  rmSync(dir, { recursive: true });
});

const post = (body: object) => tenax.fetch("/v1/knowledge", { method: "POST", body: JSON.stringify(body) });
const titles = async (q: string) =>
  (await tenax.client.knowledge.search({ q, by: "text" })).results.map(({ title }) => title);

test("a runbook comes before the first turn of the root and of a step, and the task shows it", async () => {
  const before = await tenax.run({ root: ["Hello."] });
  expect(before.requests[0].tools).not.toContain("search_knowledge");
  const runbook = {
    title: "Orders job lag",
    text: "When it is falling behind, take a savepoint first.",
    source: "wiki/lag",
  };
  expect((await post(runbook)).status).toBe(201);
  await post({ title: "Disk full", text: "Compress the old logs." });
  await post({ title: "Refunds", text: "Ask finance to approve it." });
  await until("the server's own embedding", async () => (await tenax.client.knowledge.status()).pending === 0);
  expect(await (await tenax.fetch("/v1/knowledge?q=savepoint")).json()).toMatchObject({ results: [runbook] });

  const { task, of } = await tenax.run(
    { root: [plan("Free some storage"), call("search_knowledge", { query: "money back" }), "Done."], 1: ["Freed."] },
    { prompt: "The orders job is falling behind." },
  );
  expect(of("root")[0].last).toMatch(/falling behind\.[\s\S]*source="wiki\/lag">\nWhen it is falling behind/);
  expect(of("root")[0].last).not.toContain("Compress");
  expect(of("1")[0].last).toContain("Compress the old logs.");
  expect(of("root")[2].last).toContain("Ask finance");
  expect(task.used.map(({ title }) => title)).toEqual(["Orders job lag", "Disk full", "Refunds"]);

  const greeting = await tenax.run({ root: ["Hello."] }, { prompt: "Good morning!" });
  expect([greeting.task.used ?? [], greeting.requests.length]).toEqual([[], 1]);
});

test("bad requests are refused with their cause", async () => {
  const answers = [
    [await post({ title: "No text" }), 400, "text"],
    [await post({ title: "A", text: "b", collection: "a*" }), 400, "collection"],
    [await tenax.fetch("/v1/knowledge?q=%20"), 400, "must not be empty"],
    [await tenax.fetch("/v1/knowledge/files", { method: "POST", body: "text" }), 400, "source"],
    [await tenax.fetch("/v1/knowledge/documents/none", { method: "DELETE" }), 404, "no document none"],
  ];
  for (const [answer, status, cause] of answers)
    expect(await answer.json()).toMatchObject({ status, detail: expect.stringContaining(cause) });
});

test.each([
  ["积压", 400, "--data-urlencode"],
  ["two words", 400, "%20"],
  ["a".repeat(20_000), 431, "too long"],
])("a request that Node cannot read gets a problem document, case %#", async (q, status, cause) => {
  const { hostname, port } = new URL(tenax.url);
  const socket = connect(Number(port), hostname);
  socket.write(`GET /v1/knowledge?q=${q} HTTP/1.1\r\nhost: ${hostname}\r\n\r\n`);
  const [head, body = ""] = (await text(socket)).split("\r\n\r\n");
  expect(head).toMatch(new RegExp(`^HTTP/1.1 ${status} .*application/problem`, "s"));
  expect(JSON.parse(body)).toMatchObject({ status, detail: expect.stringContaining(cause) });
});

test("a folder that has moved, and a collection that no profile sees or that is not there, are named", async () => {
  const [before, after] = [join(dir, "old ops"), join(dir, "ops")];
  mkdirSync(join(before, "deep"), { recursive: true });
  writeFileSync(join(before, "deep/pager.md"), "ibex");
  const run = (...words: string[]) => tenax.cli("knowledge", ...words, "--collection", "ops");
  expect((await run("add", before)).stderr).toContain("No profile sees the collection ops");
  renameSync(before, after);
  mkdirSync(join(tenax.home, "agents"), { recursive: true });
  writeFileSync(join(tenax.home, "agents/pager.md"), "---\ndescription: On call\nknowledge: [op*]\n---\nHelp.");
  for (const { stderr } of [await run("add", after), await run("ls")]) {
    expect(stderr).toContain(`tenax knowledge rm '${before}'  # 1 document`);
    expect(stderr).not.toContain("No profile");
  }
  expect(await titles("ibex")).toHaveLength(2);
  expect((await tenax.client.knowledge.search({ q: "ibex", collection: "nope" })).notices).toEqual([
    'There is no collection "nope". Collections: default, ops.',
  ]);
  expect((await run("rm", before, after)).code).toBe(0);
});

test("`add` follows a folder, and names what it cannot read", async () => {
  const folder = join(dir, "docs");
  mkdirSync(join(folder, "deep"), { recursive: true });
  const write = (name: string, content: string | Buffer) => writeFileSync(join(folder, name), content);
  write("a #1 & b.md", Buffer.from("\ufeff# Wide\r\n\r\naardvark\r\n", "utf16le"));
  write("deep/值班.txt", iconv.encode("夜间出现告警时，值班的同事应当在五分钟内响应，并且通知负责人。", "gbk"));
  write("page.html", "<title>Web</title><script>zebra()</script><p>capybara</p>");
  write("print.pdf", pdf([[[50, 50, "dormouse"]]]));
  write("word.docx", docx(paragraph("echidna")));
  write("logo.png", "");
  write(".hidden.md", "zebra");
  symlinkSync(folder, join(folder, "deep/loop"));
  const add = async () => {
    const { code, stdout, stderr } = await tenax.cli("knowledge", "add", folder, "--json");
    return { code, stderr, ...JSON.parse(stdout) };
  };
  const paths = (...names: string[]) => names.map((name) => join(folder, name));
  expect(await add()).toMatchObject({
    code: 0,
    added: { length: 5 },
    skipped: paths("logo.png"),
    index: { pending: 0 },
  });
  const found = await Promise.all(["aardvark", "告警", "capybara", "dormouse", "echidna", "zebra"].map(titles));
  expect(found).toEqual([["Wide"], ["值班"], ["Web"], ["print"], ["word"], []]);

  write("print.pdf", "%PDF-1.4 cut short");
  write("a #1 & b.md", "ferret");
  rmSync(join(folder, "page.html"));
  endpoint.refuse = () => 503;
  const again = await add();
  expect(again).toMatchObject({
    code: 1,
    updated: paths("a #1 & b.md"),
    removed: paths("page.html"),
    unchanged: { length: 2 },
  });
  expect(again.stderr).toMatch(/print\.pdf is damaged[\s\S]*Embedding is held up.*503/);
  expect(await Promise.all(["aardvark", "ferret", "capybara", "dormouse"].map(titles))).toEqual([
    [],
    ["a #1 & b"],
    [],
    ["print"],
  ]);

  rmSync(folder, { recursive: true });
  expect(await add()).toMatchObject({ code: 1, removed: [] });
  expect((await tenax.cli("knowledge", "rm", folder, "unknown")).code).toBe(2);
  expect(JSON.parse((await tenax.cli("knowledge", "rm", folder, "--json")).stdout).removed).toHaveLength(4);
});

test("a backup has the knowledge, which is searched with no server", async () => {
  await post({ title: "Kept", text: "gecko \u001b[2J" });
  const file = join(dir, "backup.tar.gz");
  expect((await tenax.cli("backup", file)).code).toBe(0);
  expect(await restored.cli("restore", file)).toMatchObject({ code: 0 });
  expect((await restored.cli("knowledge", "search", "gecko")).stdout).toMatch(
    /^Kept\n\w+ {2}default\n {2}gecko \\u001b\[2J\n$/,
  );
});
