import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { tryLock } from "../../src/store/sqlite.js";
import { describeStore } from "../support/store-suite.js";
import { tempDir } from "../support/tenax.js";

const dir = tempDir();
afterAll(() => rmSync(dir, { recursive: true }));

describeStore("the store on SQLite");

test("a lock has one holder at a time", () => {
  const release = tryLock(join(dir, "lock"));
  expect(tryLock(join(dir, "lock"))).toBeUndefined();
  release();
  expect(tryLock(join(dir, "lock"))).toBeTypeOf("function");
});
