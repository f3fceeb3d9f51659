import fc from "fast-check";
import { expect, test } from "vitest";
import { compare } from "../../../src/tools/compare.js";
import { evaluate } from "../../../src/tools/data/expression.js";

test.each([
  ["20MB > 10MiB", "true (20 MB > 10.48576 MB)"],
  ["1500ms <= 1s", "false (1500 ms > 1000 ms)"],
  ["9.11 > 9.9", "false (9.11 < 9.9)"],
  ["0.1 + 0.2 == 0.3 and 1/3 * 3 = 1", "true (0.3 = 0.3; 1 = 1)"],
  ["1s < 3 seconds < 2s", "false (1 s < 3 s; 3 seconds > 2 seconds)"],
  ["0.85 ≥ 80％", "true (85% > 80%)"],
  ["8Mb == 1MB", "true (8 Mb = 8 Mb)"],
  ["100Mbps in MB/s", "12.5 MB/s"],
  ["512Mi in GiB", "0.5 GiB"],
  ["1GB / 10MB/s", "100 s"],
  ["3.2GB / 4GB in %", "80%"],
  ["500 qps > 20000次/分钟", "true (500 req/s > ≈333.33333333333 req/s)"],
  ["6000 rows / 2 min in rows/s", "50 rows/s"],
  ["15% of 1.2万元", "1800 元"],
  ["1亿2000万 in 亿", "1.2 亿"],
  ["3千克 + 500g", "3.5 千克"],
  ["1h 30min in s", "5400 s"],
  ["$1,250.50 / $2", "625.25"],
  ["9007199254740993 + 1e2", "9007199254741093"],
  ["-2^2 + 2 * (3 - 1)", "0"],
  ["5ms > 0", "true (5 ms > 0 ms)"],
])("%s", (expression, expected) => expect(evaluate(expression)).toBe(expected));

test.each([
  ["20MB > 10s", "20 MB (data) does not match 10 s (time)"],
  ["5s > 3000", "3000 (no unit)"],
  ["5m > 10s", "write min for minutes"],
  ["$5 + 5€", "does not match"],
  ["1 month > 30 days", "does not match"],
  ["75 > 80%", "Write 75% if it is one"],
  ["1,5 + 1", "Write decimals with a point"],
  ["1万5", '"5" was not expected'],
  ["1 / (2 - 2)", "divides by zero"],
  ["9^9^9", "over 400 digits"],
  ["1e999999999", "over 400 digits"],
  ["Math.max(1)", '"Math" was not expected'],
])("refuses %s", (expression, message) => expect(() => evaluate(expression)).toThrow(message));

test("integers add and multiply as BigInt does", () => {
  const big = fc.bigInt({ min: -(10n ** 30n), max: 10n ** 30n });
  const holds = (a, b, c) => evaluate(`${a} - ${b} * ${c}`) === `${a - b * c}`;
  fc.assert(fc.property(big, big, big, holds), { seed: 1 });
});

test("one wrong line leaves the others their answers", async () => {
  const { text, isError } = await compare.run({ expression: "1 +\n2min in s" }, {});
  expect(isError).toBe(true);
  expect(text).toMatch(/^1 \+: no result.*\n2min in s: 120 s$/);
});
