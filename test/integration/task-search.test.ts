import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Journal } from "../../src/store/journal.js";
import { sharedTenax } from "../support/fixtures.js";
import { ask, call } from "../support/scripted-model.js";

const tenax = sharedTenax();
const found = async (query) => (await tenax.client.list(query)).tasks.map(({ id }) => id);

test("a search takes words in any case and order, literally, and only from the prompt and the id", async () => {
  const prompts = ['Été: 50% off "C:\\shop"', "分析销售数据 a_b", "500 axb! ôté"];
  const ids = [];
  for (const prompt of prompts) ids.push((await tenax.run({ root: ["Ok."] }, { prompt, labels: { x: "hidden" } })).id);
  const [sale, chinese, plain] = ids;
  for (const [q, expected] of [
    [" OFF\u3000éTÉ ", [sale]],
    ["été", [sale]],
    ["50%", [sale]],
    ["50 script", expect.arrayContaining([plain, sale])],
    ['"c:\\shop"', [sale]],
    ["销售", [chinese]],
    ["a_b", [chinese]],
    ["b!", [plain]],
    [plain.toUpperCase(), [plain]],
    ["hidden", []],
    ["\0", []],
  ])
    expect(await found({ q }), q).toEqual(expected);
  expect((await tenax.cli("ls", "--search", "销售")).stdout.trim().split("\n")).toEqual([
    expect.stringContaining(chinese),
  ]);
  await expect(found({ q: "x".repeat(201) })).rejects.toThrow(/q: .*200/);
});

test("`pending` gives the tasks that wait for a person, and not those that sleep", async () => {
  const asking = await tenax.submit({ root: [ask("Which?")] });
  const sleeping = await tenax.submit({ root: [call("sleep", { seconds: 9999 })] });
  for (const { id } of [asking, sleeping]) await tenax.until(id, ({ status }) => status === "waiting");
  expect(await found({ pending: true })).toEqual([asking.id]);
  expect(await found({ pending: true, status: ["completed"] })).toEqual([]);
  expect(await found({ pending: false, status: ["waiting"] })).toEqual([sleeping.id, asking.id]);
});

test("a search of many tasks misses and repeats none, and lets other work in", async () => {
  const journal = await Journal.open(join(tenax.home, "many.db"), (text) => text);
  onTestFinished(() => journal.close());
  const ids = Array.from({ length: 600 }, (_, index) => String(1000 + index));
  const isOdd = (id) => id % 2 === 1;
  for (const id of ids) await journal.create(id, { prompt: "Needle", labels: { odd: String(isOdd(id)) }, inputs: [] });
  const idsOf = async (filter) =>
    (await journal.list({ words: ["needle"], limit: 1000, ...filter })).map(({ id }) => id);

  let hadTurn = false;
  setImmediate(() => {
    hadTurn = true;
  });
  expect([await idsOf({}), hadTurn]).toEqual([ids.toReversed(), true]);
  const older = ids.filter((id) => isOdd(id) && id < "1590").reverse();
  expect(await idsOf({ labels: [["odd", "true"]], before: "1590", limit: 200 })).toEqual(older.slice(0, 200));
});
