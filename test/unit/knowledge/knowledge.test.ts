import { existsSync, rmSync, writeFileSync } from "node:fs";
import Database from "libsql";
import { expect, test } from "vitest";
import { brief, RUNBOOK, signal, testKnowledge, titles } from "../../support/knowledge-suite.js";

const { open, fileOf } = testKnowledge();

test("reading makes no database", async () => {
  const knowledge = open();
  expect([await titles(knowledge, "lag"), (await knowledge.tools.list("", signal)).tools]).toEqual([[], []]);
  expect(await brief(knowledge, "lag")).toEqual({ used: [] });
  expect(existsSync(fileOf("knowledge.db"))).toBe(false);
});

test("a damaged or newer database is named, and tasks go on without it", async () => {
  writeFileSync(fileOf("knowledge.db"), "not a database, though long enough to be taken for one");
  expect((await brief(open(), "lag")).notices?.[0]).toMatch(/goes on without.*knowledge\.db/);
  expect((await open().tools.list("", signal)).notices).toHaveLength(1);
  rmSync(fileOf("knowledge.db"));
  new Database(fileOf("knowledge.db")).exec("pragma user_version = 99");
  await expect(open().add(RUNBOOK)).rejects.toThrow("format 99");
});
