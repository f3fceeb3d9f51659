import { writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { docx, paragraph, run } from "../support/documents.js";
import { startEmbeddings } from "../support/embeddings.js";
import { call } from "../support/scripted-model.js";
import { expect, open, test } from "./support/fixtures.js";
import { inspect } from "./support/inspect.js";

const RUNBOOK = `# When the orders job lags

## First look

1. Check the consumer group with \`kafka-consumer-groups --describe\`.
2. If the log has ORA-00942, the nightly migration has not run. <img src=x onerror=alert(1)>

## Escalation

Page the database team after 30 minutes.`;
const CHINESE = "磁盘告警处理手册\r\n当磁盘使用率超过百分之九十时，先清理过期的日志文件，然后通知值班的工程师。\r\n";

const file = (name, content) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(content) });
const rowsOf = (page, name) => page.getByRole("list", { name }).getByRole("listitem");

async function forgetAll({ tenax: { client } }) {
  for (const { id } of await client.knowledge.list()) await client.knowledge.remove(id);
  for (const { id } of (await client.memories.list()).memories) await client.memories.remove(id);
}

// Other tests leave lessons, and their tasks are not to be briefed with these.
test.beforeEach(forgetAll);
test.afterEach(forgetAll);

test("files are added each with its own outcome, and then found, read and replaced", async ({ page, tenax }) => {
  await open(page, tenax, "/knowledge");
  await expect(page.getByText("No documents yet")).toBeVisible();
  await inspect(page, "knowledge-empty");
  await page.getByRole("button", { name: "Add files" }).click();
  const dialog = page.getByRole("dialog");
  await dialog
    .locator("input[type=file]")
    .setInputFiles([
      file("orders.md", RUNBOOK),
      file("empty.txt", ""),
      file("磁盘 #1 & 100%.txt", iconv.encode(CHINESE, "gbk")),
      file("orders.md", "Another file."),
      file("Refunds.docx", docx(paragraph(run("Refunds over 500 euros need a second signature.")))),
    ]);
  await dialog.getByRole("button", { name: "Add", exact: true }).click();
  await expect(rowsOf(page, "Files")).toContainText(["Added", "is empty", "Added", "has the same name", "Added"]);
  await expect(dialog.getByRole("status")).toHaveText("3 of 5 stored, 2 failed");
  await inspect(page, "knowledge-upload");
  for (const _ of [1, 2]) await dialog.getByRole("button", { name: "Leave out" }).first().click();
  await dialog.getByRole("button", { name: "Done" }).click();
  await expect(rowsOf(page, "Documents")).toHaveCount(3);

  await page.getByRole("searchbox").fill("日志文件");
  await expect(rowsOf(page, "Matching passages")).toContainText(["先清理过期的日志文件"]);
  await page.getByRole("searchbox").fill("ORA-00942 database");
  await expect(page.locator("mark").first()).toHaveText("ORA-00942");
  await inspect(page, "knowledge-search");
  await rowsOf(page, "Matching passages").getByRole("link").first().click();
  await page.reload();
  await expect(dialog.getByRole("heading", { name: "Escalation" })).toBeVisible();
  await expect(dialog).toContainText("<img src=x");
  await inspect(page, "knowledge-document");
  await page.keyboard.press("Escape");

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["# Orders, anew\n\nRestart it."], "orders.md"));
    return transfer;
  });
  await page.getByRole("searchbox").dispatchEvent("drop", { dataTransfer });
  await expect(dialog).toContainText("Will replace “When the orders job lags”");
  await dialog.getByRole("button", { name: "Add", exact: true }).click();
  await expect(dialog).toContainText("Replaced the earlier version");
  await dialog.getByRole("button", { name: "Done" }).click();
  await expect(rowsOf(page, "Documents").first()).toContainText("Orders, anew");
});

test("a document is written, listed in its collection among many, and deleted", async ({ page, tenax }) => {
  for (let host = 1; host <= 21; host++) {
    const source = `/srv/runbooks/${host === 21 ? "nested".repeat(25) : "hosts"}/db-${host}.md`;
    await tenax.client.knowledge.add({ title: `Failing over db-${host}`, text: "Promote the replica.", source });
  }
  await open(page, tenax, "/knowledge");
  const rows = rowsOf(page, "Documents");
  await expect(rows).toHaveCount(20);
  await page.getByRole("button", { name: "Write" }).click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Title").fill("Closing the month");
  await dialog.getByLabel("Text").fill("Amounts are in cents.");
  await dialog.getByLabel("Collection").fill("finance team");
  await dialog.getByRole("button", { name: "Add" }).click();
  await expect(dialog.getByRole("alert")).toContainText("letters, digits");
  await inspect(page, "knowledge-write");
  await dialog.getByLabel("Collection").fill("finance");
  await dialog.getByRole("button", { name: "Add" }).click();
  await expect(rows.first()).toContainText(/Closing the month.*finance.*No agent sees it/);
  await inspect(page, "knowledge");
  await page.getByRole("button", { name: "Next page" }).click();
  await expect(rows).toHaveCount(2);
  await inspect(page, "knowledge-paged");

  await page.getByLabel("Collection").selectOption("finance");
  await expect(rows).toHaveCount(1);
  await rows.getByRole("button", { name: "Delete" }).click();
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("21 documents")).toBeVisible();
});

test("proposed lessons are accepted, reworded or discarded, and notes are kept", async ({ page, tenax }) => {
  const facts = ["The orders job reads from db-3 on port 5433.", "billing-api counts in dollars.", "It was raining."];
  const { id } = await tenax.run({ root: [...facts.map((text) => call("remember", { text })), "Noted."] });
  await tenax.client.mark(id, { right: false, note: "Refunds are negative rows, and must not be dropped." });
  await open(page, tenax, "/knowledge");
  await page.getByRole("tab", { name: "Proposed lessons 4" }).click();
  const lessons = rowsOf(page, "Proposed lessons");
  await expect(lessons.first()).toContainText("From a correction");
  await expect(lessons.last().getByRole("link", { name: "Open its task" })).toHaveAttribute("href", `/tasks/${id}`);
  await inspect(page, "knowledge-lessons");

  const dialog = page.getByRole("dialog");
  const press = (rows, hasText, name) => rows.filter({ hasText }).getByRole("button", { name, exact: true }).click();
  await press(lessons, "db-3", "Accept");
  await press(lessons, "raining", "Discard");
  await dialog.getByRole("button", { name: "Discard" }).click();
  await press(lessons, "dollars", "Edit and accept");
  await dialog.getByLabel("Note").fill("ledger-api counts in cents.");
  await inspect(page, "knowledge-lesson");
  await dialog.getByRole("button", { name: "Accept" }).click();
  await expect(page.getByRole("tab", { name: "Proposed lessons 1" })).toBeVisible();

  await page.getByRole("tab", { name: "Proposed lessons" }).press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Memory" })).toBeFocused();
  await page.getByRole("button", { name: "Add a note" }).click();
  await dialog.getByLabel("Note").fill("Answer in metric units.");
  await dialog.getByLabel("Tell every task").check();
  await dialog.getByRole("button", { name: "Add" }).click();
  const notes = rowsOf(page, "Memory");
  await expect(notes).toHaveCount(3);
  expect((await tenax.client.memories.list({ accepted: true })).memories).toMatchObject([
    { text: "Answer in metric units.", always: true },
    { text: "ledger-api counts in cents.", about: ["ledger-api"], always: false },
    { text: facts[0] },
  ]);
  await inspect(page, "knowledge-memory");

  await page.getByRole("searchbox").fill("metric");
  await expect(notes).toHaveCount(1);
  await press(notes, "metric", "Edit");
  await dialog.getByLabel("Note").fill(facts[0]);
  await dialog.getByRole("button", { name: "Save" }).click();
  await expect(dialog.getByRole("alert")).toContainText("already has this text");
  await dialog.getByRole("button", { name: "Cancel" }).click();
  await press(notes, "metric", "Delete");
  await dialog.getByRole("button", { name: "Delete" }).click();
  await expect(page.getByText("Nothing matches")).toBeVisible();
});

test("the list says how far embedding is, and why it is held up", async ({ page, own }) => {
  const endpoint = await startEmbeddings();
  endpoint.refuse = () => 401;
  writeFileSync(join(own.home, "tenax.toml"), endpoint.toml("small"));
  await own.start();
  await own.client.knowledge.add({ title: "Refunds", text: "A refund needs a second signature." });
  await open(page, own, "/knowledge");
  await expect(page.getByRole("alert")).toContainText("Embedding is held up");
  await expect(page.getByText("Embedding: 0 of 1 passages")).toBeVisible();
  await inspect(page, "knowledge-embedding");

  endpoint.refuse = () => undefined;
  await own.client.knowledge.embed();
  await expect(page.getByText("Searched by text and meaning")).toBeVisible();
  await page.getByRole("searchbox").fill("money back");
  await expect(rowsOf(page, "Matching passages")).toContainText([/second signature.*Found by meaning/]);
  endpoint.stop();
});
