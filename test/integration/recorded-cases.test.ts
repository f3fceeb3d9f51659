import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { evaluationsOf } from "../support/evaluations.js";
import { sharedTenax } from "../support/fixtures.js";
import { stdioMock } from "../support/mcp/client.js";
import { folder, put, repository } from "../support/repositories.js";
import { ask, bash, call, terminate, together } from "../support/scripted-model.js";
import { site } from "../support/sites.js";
import { API_KEY, upload } from "../support/tenax.js";

const BYTES = Buffer.from([0, 255, 1, 254]);
const shop = await site(({ url }, response) => (url === "/logo" ? response.end(BYTES) : "<p>Tea costs 417 cents.</p>"));
afterAll(shop.stop);
const news = await site(({ url }, response) =>
  url === "/old" ? response.writeHead(302, { location: "/new" }).end() : "<p>It is 512 metres.</p>",
);
afterAll(news.stop);
const tenax = sharedTenax({
  toml: `[network]\nallow = ["${shop.host}", "${news.host}"]\n[approvals]\nask = ["mcp_mock_count"]`,
});
const caseOf = (id: string) => tenax.client.evaluations.caseOf(id);

test("a task becomes a case that passes with its site and its MCP server gone", async () => {
  put(tenax.home, { "mcp.json": JSON.stringify({ mcpServers: { mock: stdioMock() } }) });
  const root = [
    ask("Which drink?"),
    together(call("web_fetch", { url: shop.url }), call("web_fetch", { url: `${shop.url}/logo`, saveAs: "logo.bin" })),
    call("mcp_mock_count"),
    call("mcp_mock_count"),
    bash("cat stock.txt; echo sold >> stock.txt; cmp logo.bin expected.bin"),
    ({ results }) => `It costs ${/(\d+) cents/.exec(results[1])?.[1]} cents.`,
  ];
  const files = [upload("stock.txt", "tea\n"), upload("expected.bin", BYTES)];
  const check = 'cmp logo.bin expected.bin && test "$(grep -c sold stock.txt)" = 1';
  const { id, of } = await tenax.submit({ root }, { prompt: "Price the drink.", files, check });
  await tenax.client.resolve(id, (await tenax.pending(id)).id, { answer: "Tea" });
  await expect(caseOf(id)).rejects.toMatchObject({ status: 409 });
  const approval = await tenax.until(id, ({ pending }) => pending[0]?.kind === "approval");
  await tenax.client.resolve(id, approval.pending[0].id, { approve: true });
  const second = await tenax.until(id, ({ pending }) => pending[0] && pending[0].id !== approval.pending[0].id);
  await tenax.client.resolve(id, second.pending[0].id, { approve: true });
  expect((await tenax.ended(id)).status).toBe("completed");
  const original = of("root").at(-1);

  const to = folder();
  const added = await tenax.cli("eval", "add", id, "--to", to, "--name", "price");
  expect(added).toMatchObject({ code: 0, stdout: `${join(to, "price.yaml")}\n` });
  expect(readFileSync(join(to, "price.yaml"), "utf8")).toMatch(/stock.txt: \|\n +tea\n.*contains:\n +- "417"/s);
  const again = await tenax.cli("eval", "add", id, "--to", to, "--name", "price");
  expect(again).toMatchObject({ code: 2, stderr: expect.stringContaining("is there already") });

  await shop.stop();
  rmSync(join(tenax.home, "mcp.json"));
  const ran = await tenax.cli("eval", to, "--threshold", "1");
  expect(ran.code, ran.stdout + ran.stderr).toBe(0);
  const trial = of("root").at(-1);
  expect(trial.headers["x-tenax-task"]).not.toBe(id);
  expect(trial.results).toEqual(original.results);
  const shown = ({ body }) => body.tools.find((tool) => tool.function.name === "mcp_mock_count");
  expect(shown(trial)).toEqual(shown(original));
});

test("a repository is taken as it was handed over, with its programs and without its secrets", async () => {
  const repo = repository({ "a.txt": "old\n", "run.sh": { program: "grep new a.txt" }, "key.txt": API_KEY });
  const { id } = await tenax.run({ root: [bash("echo new > a.txt"), "Changed 1 file."] }, { repo, check: "./run.sh" });
  const { case: made, notes } = await caseOf(id);
  expect(made.files).toEqual([
    upload("a.txt", "old\n"),
    upload("key.txt", "[redacted]"),
    upload("run.sh", "grep new a.txt"),
  ]);
  expect([made.repo, made.setup]).toEqual([undefined, "chmod +x './run.sh'"]);
  expect(made.expect).toEqual({ status: ["completed"], command: "./run.sh" });
  expect(notes.join("\n")).toMatch(/does nothing passes.*secret in key.txt/s);
});

test("a task that was marked wrong expects the note, and not its answer", async () => {
  const { id } = await tenax.run({ root: ["It is 41."] });
  expect((await caseOf(id)).case.expect.answer).toEqual({ contains: ["41"] });
  expect((await tenax.cli("mark", id, "wrong", "Refunds were counted.")).code).toBe(0);
  const { case: made } = await caseOf(id);
  expect(made.expect).toEqual({ status: ["completed"], judge: expect.stringContaining("Refunds were counted.") });
});

test("the status and the output are expected, and a case with nothing to hold says so", async () => {
  const outputSchema = { type: "object", properties: { n: { type: "number" } } };
  const expectedOf = async (reply, request?) => caseOf((await tenax.run({ root: [reply] }, request)).id);
  const [blocked, typed, empty] = await Promise.all([
    expectedOf(terminate("blocked", "No access.")),
    expectedOf(terminate("success", "It is 7.", { output: { n: 7 } }), { outputSchema }),
    expectedOf("Done."),
  ]);
  expect(blocked.case.expect).toEqual({ status: ["blocked"] });
  expect(typed.case).toMatchObject({ outputSchema, expect: { output: { n: 7 } } });
  expect(empty.notes).toEqual([expect.stringContaining("does nothing passes")]);
});

test("a trial may cite the page that a recorded call was redirected to", async () => {
  const root = [call("web_fetch", { url: `${news.url}/old` }), `It is 512 metres. Source: ${news.url}/new`];
  const { id, task } = await tenax.run({ root }, { agent: "research" });
  expect(task.status).toBe("completed");
  const to = folder();
  await tenax.cli("eval", "add", id, "--to", to);
  await news.stop();
  const ran = await tenax.cli("eval", to, "--threshold", "1");
  expect(ran.code, ran.stdout + ran.stderr).toBe(0);
});

test("a trial sees accepted memories, and not the note that became its rubric", async () => {
  const { id, of } = await tenax.run({ root: [call("recall"), "Summed."] }, { prompt: "Sum up billing-api." });
  await tenax.client.mark(id, { right: false, note: "Refunds are no sales." });
  await tenax.client.memories.add({ text: "Amounts are in cents." });
  expect((await tenax.client.memories.list({ task: id })).memories).toHaveLength(1);
  const { ended, start } = evaluationsOf(tenax);
  await ended((await start([await caseOf(id)])).id);
  const { text } = of("root").at(-1);
  expect(text).toContain("Amounts are in cents.");
  expect(text).not.toMatch(/Refunds|Earlier tasks left/);
});
