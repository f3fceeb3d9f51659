import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Journal } from "../../src/store/journal.js";
import { MIGRATIONS, migrate } from "../../src/store/migrations.js";
import { openSqlite, tryLock } from "../../src/store/sqlite.js";
import { tempDir } from "../support/tenax.js";

const dir = tempDir();
afterAll(() => rmSync(dir, { recursive: true }));

const open = (name) => Journal.open(join(dir, name), (text) => text);
const spec = { prompt: "Go.", inputs: [], labels: {} };
const note = (text) => ({ turn: 1, kind: "note", position: 0, body: { text } });

test("two writers get event ids with no gap, and the first writer of an entry wins", async () => {
  const writers = [await open("two"), await open("two")];
  await writers[0].create("t", spec);
  const write = (_, index) =>
    writers[index % 2].change("t", (change) => {
      change.notice("root", `From ${index}`);
      return change.append("root", note(`From ${index}`));
    });
  const outcomes = await Promise.all(Array.from({ length: 40 }, write));
  const winners = outcomes.flatMap(({ result }, index) => (result ? [note(`From ${index}`)] : []));
  expect(await writers[1].entries({ taskId: "t", thread: "root" })).toEqual(winners);
  expect((await writers[1].events("t", 0, 100)).map(({ id }) => id)).toEqual(
    Array.from({ length: 42 }, (_, index) => index + 1),
  );
});

test("a change that throws leaves nothing, and a change made once is not made again", async () => {
  const journal = await open("once");
  await journal.create("t", spec);
  const broken = journal.change("t", async (change) => {
    await change.post("message", "Lost");
    throw new Error("Broken");
  });
  await expect(broken).rejects.toThrow("Broken");
  const post = () => journal.change("t", (change) => change.once("key", () => change.post("message", "Kept")));
  expect([(await post()).result, (await post()).result]).toEqual([2, 2]);
  expect(await journal.messagesAfter("t", 0)).toEqual([{ seq: 2, text: "Kept" }]);
});

test("a migration is whole or absent, and a newer journal is refused", async () => {
  await (await open("versions")).create("t", spec);
  const db = await openSqlite(join(dir, "versions"));
  const broken = async (tx) => {
    await tx.deleteFrom("tasks").execute();
    throw new Error("Broken");
  };
  await expect(migrate(db, [...MIGRATIONS, broken])).rejects.toThrow("Broken");
  expect((await (await open("versions")).load("t")).spec).toEqual(spec);
  await migrate(db, [...MIGRATIONS, async () => {}]);
  await expect(open("versions")).rejects.toThrow(/Upgrade Tenax/);
});

test("a lock has one holder at a time", () => {
  const release = tryLock(join(dir, "lock"));
  expect(tryLock(join(dir, "lock"))).toBeUndefined();
  release();
  expect(tryLock(join(dir, "lock"))).toBeTypeOf("function");
});
