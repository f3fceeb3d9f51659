import { expect, test } from "vitest";
import { faultsOfAnswer, faultsOfOutput } from "../../src/evals/grading/facts.js";

test.each([
  ["3", "There are 3.", true],
  ["3", "13 or 30 or 3.5 or 0.3 or 3,000", false],
  ["1234", "It costs $1,234.00", true],
  ["1,234", "1234", true],
  ["234", "1,234", false],
  ["234", "1, 234", true],
  ["12.5", "12.50 euros", true],
  ["10", "100", false],
  ["12", "1 2", false],
  ["10.0.0.1", "10.0.0.10", false],
  ["E104", "e1042", false],
  ["5", "The balance is -5.", false],
  ["5", "余额为\u22125", false],
  ["-5.50", "It fell to −5.5 degrees", true],
  ["5", "Rows 3-5 of db-5", true],
  ["5", "- 5", true],
  ["oslo", "城市是Oslo。", true],
  ["new york", "NEW\n  York", true],
  ["共3个", "共 ３ 个", true],
])("%j is in %j: %s", (fact, answer, isIn) => {
  expect(faultsOfAnswer({ contains: [fact] }, answer)).toHaveLength(isIn ? 0 : 1);
  expect(faultsOfAnswer({ lacks: [fact] }, answer)).toHaveLength(isIn ? 1 : 0);
});

test.each([
  ["no", "It is all in order."],
  ["no", "I know nothing."],
  ["valid", "The key is invalid."],
])("a needed %j is not found inside the words of %j, and a forbidden one is", (fact, answer) => {
  expect(faultsOfAnswer({ contains: [fact] }, answer)).toHaveLength(1);
  expect(faultsOfAnswer({ contains: [fact] }, `${answer} So: ${fact}.`)).toEqual([]);
  expect(faultsOfAnswer({ lacks: [fact] }, answer)).toHaveLength(1);
});

test("a pattern may use either syntax, and cannot hang the process", () => {
  for (const matches of ["^\\p{L}\\W", "^a\\-B$"]) expect(faultsOfAnswer({ matches }, "A-b\n")).toEqual([]);
  expect(faultsOfAnswer({ matches: "^b" }, "a")).toEqual(["The answer does not match /^b/. It was: a"]);
  expect(() => faultsOfAnswer({ matches: "^(a+)+$" }, `${"a".repeat(60)}!`)).toThrow(/took too long/);
});

test("an output may have more keys at any depth, and no more items", () => {
  expect(faultsOfOutput({ rows: [{ a: null }] }, { rows: [{ a: null, b: 2 }], more: 1 })).toEqual([]);
  expect(faultsOfOutput({ rows: [1], a: "1", b: null }, { rows: [1, 2], a: 1 })).toEqual([
    "output.rows should be [1], and is [1,2].",
    'output.a should be "1", and is 1.',
    "output.b should be null, and is nothing.",
  ]);
});
