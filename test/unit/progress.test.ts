import { stripVTControlCharacters } from "node:util";
import { expect, test, vi } from "vitest";
import { Progress } from "../../src/cli/progress.js";

function lineOfError(text) {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  new Progress().show({ type: "tool_result", data: { id: "1", name: "tool", text, isError: true } });
  const written = write.mock.calls.map(([chunk]) => chunk).join("");
  write.mockRestore();
  return stripVTControlCharacters(written);
}

const MANY_LINES = "\n- one of many lines".repeat(100);

test.each([
  ["first", `No job is named like "orders".${MANY_LINES}`, 'No job is named like "orders".'],
  ["last", `Traceback:${MANY_LINES}\nKeyError: 'price'\n[exit code 1]`, "KeyError: 'price' [exit code 1]"],
])("a long error is one line, and shows a cause that stands %s", (_, error, cause) => {
  const line = lineOfError(error);
  expect(line).toContain(cause);
  expect(line).toMatch(/^.{1,210}\n$/);
});

test("a short error is shown whole", () => {
  const error = `${"a".repeat(100)} ${"b".repeat(99)}`;
  expect(lineOfError(error)).toBe(`  ${error}\n`);
});
