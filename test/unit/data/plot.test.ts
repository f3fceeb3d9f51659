import { expect, test } from "vitest";
import { specOf } from "../../../src/tools/data/chart-spec.js";
import { withRows } from "../../../src/tools/data/own-spec.js";
import { plotOf } from "../../../src/tools/data/plot.js";

const result = (columns, ...rows) => ({
  columns: columns.split(" ").map((each) => ({ name: each.split(":")[0], kind: each.split(":")[1] ?? "number" })),
  rows: rows.map((row) => row.split(",").map((cell) => cell || null)),
});

test("categories keep their order, and long ones turn the bars on their side", () => {
  const short = plotOf(result("id day:text n", "1,Wed,3", "2,Mon,1"), {});
  expect([short.kind, ...short.points.map(({ x, y }) => `${x} ${y}`)]).toEqual(["bar", "Wed 3", "Mon 1"]);
  expect(specOf(short, {}).encoding.x).toMatchObject({ field: "x", sort: null });
  const long = plotOf(result("k:text n", `${"很长".repeat(20)},1`, "b,2"), {});
  expect(specOf(long, {}).encoding.y).toMatchObject({ field: "x", sort: null });
});

test("bars of months are in order, and named without a day", () => {
  const { points } = plotOf(result("month:time n", "2024-02-01 00:00:00,1", "2024-01-01 00:00:00,2"), { kind: "bar" });
  expect(points.map(({ x }) => x)).toEqual(["2024-01", "2024-02"]);
});

test("rows in long form become series, and a missing value stays missing", () => {
  const rows = ["2024-01-05 10:00:00+08,a,1", "2024-01-05 10:00:00+08,b,"];
  const { kind, points, notes } = plotOf(result("at:time host:text cpu", ...rows), {});
  expect(kind).toBe("line");
  expect(points).toEqual([
    { x: "2024-01-05T10:00:00", y: 1, series: "a" },
    { x: "2024-01-05T10:00:00", y: null, series: "b" },
  ]);
  expect(notes).toEqual([expect.stringContaining("1 value could not be drawn")]);
});

test.each([
  [{ y: ["price"] }, 'There is no column "price". The columns are: k (text), n (number)'],
  [{ x: "n", y: ["k"] }, "y must be numbers"],
  [{ kind: "pie" }, "A pie needs positive values"],
])("refuses %j", (look, message) => {
  expect(() => plotOf(result("k:text n", "a,1", "b,-2"), look)).toThrow(message);
});

test("refuses rows that would be drawn over each other", () => {
  expect(() => plotOf(result("k:text n", "a,1", "a,2"), {})).toThrow("Several rows have k = a");
});

test.each([
  [{ layer: [{ data: { url: "other.csv" } }] }, 'Remove "data"'],
  [{ data: { values: [{ n: 5 }] } }, 'Remove "data"'],
  [{ mark: "image", encoding: { url: { field: "k" } } }, 'Remove "url"'],
  [{ encoding: { x: { field: "price" } } }, '"price" is no column'],
])("refuses the spec %j", (spec, message) => {
  expect(() => withRows(spec, result("k:text n", "a,1"))).toThrow(message);
});
