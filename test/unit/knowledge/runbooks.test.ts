import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createRedactor } from "../../../src/core/secrets.js";
import { Knowledge } from "../../../src/knowledge/knowledge.js";
import { Runbooks } from "../../../src/knowledge/runbooks.js";
import { createLog } from "../../../src/settings/log.js";
import { loadSettings } from "../../../src/settings/settings.js";
import { tempDir } from "../../support/tenax.js";

const { signal } = new AbortController();
const PROMPT = "The checkpoint alignment is slow.";
const FILES = {
  "streams/align.md": "# Slow checkpoint alignment\n\nTurn on unaligned checkpoints.",
  "streams/skew.md": "# Skew\n\nSalt the hot key.",
  "other/disk.md": "# Full disk\n\nDelete a checkpoint.",
};

function folder(files: Record<string, string> = {}) {
  const path = tempDir();
  onTestFinished(() => rmSync(path, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  }
  return path;
}

function open(files: Record<string, string> = FILES, home = folder()) {
  const redact = createRedactor([]);
  const runbooks = new Runbooks(folder(files));
  const knowledge = new Knowledge(loadSettings({ TENAX_HOME: home }), redact, createLog("silent", redact), runbooks);
  onTestFinished(() => knowledge.close());
  const brief = (collections: string[], maxTokens = 2000) =>
    knowledge.briefing({ prompt: PROMPT, maxTokens }, { collections, askHelper: undefined, signal });
  const ids = async (collection: string) => (await knowledge.list("", 100, [collection])).map(({ id }) => id);
  const toolsFor = async (names: string[]) => (await knowledge.tools.list("", signal, { knowledge: names })).tools;
  return { knowledge, home, brief, ids, toolsFor };
}

test("a profile that names the collection is briefed, searches and reads, and the home stays empty", async () => {
  const { brief, toolsFor, home } = open();
  expect((await brief(["default", "streams"])).text).toContain("Turn on unaligned checkpoints.");
  const [tool] = await toolsFor(["default", "streams"]);
  const run = (args: object) => tool.run(args, { signal, maxChars: 4000 });
  expect((await run({ query: "checkpoint" })).used.map(({ id }) => id)).toEqual(["streams:align"]);
  expect((await run({ id: "streams:skew" })).text).toContain("Salt the hot key.");
  await expect(run({ id: "other:disk" })).rejects.toThrow("no document");
  expect(readdirSync(home)).toEqual([]);
});

test.each(["*", "str*", "default"])("%s gives none, even once they are loaded", async (pattern) => {
  const { knowledge, brief, ids, toolsFor } = open();
  expect(await ids("streams")).toEqual(["streams:align", "streams:skew"]);
  expect([await brief([pattern]), await ids(pattern), await toolsFor([pattern])]).toEqual([{ used: [] }, [], []]);
  expect((await knowledge.search({ q: PROMPT, collection: pattern }, signal)).results).toEqual([]);
  await expect(knowledge.read("streams:skew", [pattern])).rejects.toThrow("no document");
  expect((await knowledge.status()).passages).toBe(0);
});

test("the team's own documents stand beside them, and come first under the same title", async () => {
  const { knowledge, brief, ids } = open();
  const own = await knowledge.add({
    title: "Slow checkpoint alignment",
    text: "Page the team.",
    collection: "streams",
  });
  expect((await brief(["streams"])).used.map(({ id }) => id)).toEqual([own.id, "streams:align"]);
  expect(await ids("*")).toEqual([own.id]);
  expect((await knowledge.list(own.id, 1, ["streams"])).map(({ id }) => id)).toEqual(["streams:align"]);
  expect((await knowledge.read("streams:skew")).title).toBe("Skew");
  await expect(knowledge.remove("streams:skew")).rejects.toThrow("comes with Tenax");
  await expect(knowledge.remove("streams:none")).rejects.toThrow("no document");
});

test("a long one is given in excerpts, with its gaps marked", async () => {
  const text = `# Streams\n\n## Other\n\n${"Nothing to see. ".repeat(200)}\n\n## Slow checkpoint alignment\n\nTurn it off.`;
  const briefing = await open({ "streams/long.md": text }).brief(["streams"], 400);
  expect(briefing.text).toMatch(/left out …\].*Turn it off\..*\{"id":"streams:long"\}/s);
});

test("an upgrade changes and removes them", async () => {
  const before = open();
  await before.brief(["streams"]);
  const { brief, ids } = open({ "streams/align.md": "# Slow checkpoint alignment\n\nDebloat." }, before.home);
  expect((await brief(["streams"])).text).toContain("Debloat.");
  expect(await ids("streams")).toEqual(["streams:align"]);
});
