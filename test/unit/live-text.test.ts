import { expect, test } from "vitest";
import { MAX_TEXT_CHARS } from "../../src/core/limits.js";
import { liveAfter } from "../../src/core/live-text.js";

const delta = (id, text, { step, attempt = "1", kind = "text", at = "2" } = {}) => ({
  type: "delta",
  at,
  step,
  data: { id, attempt, kind, text },
});
const stored = (type, data, step, at = "3") => ({ type, at, step, data });
const textsAfter = (...events) => events.reduce(liveAfter, []).map(({ data }) => data.text);

test("pieces join by id and kind, and a new attempt replaces all of the one before", () => {
  const begun = [delta("a", "Hm", { kind: "reasoning" }), delta("a", "One "), delta("b", "Other"), delta("a", "two")];
  expect(textsAfter(...begun)).toEqual(["Hm", "One two", "Other"]);
  expect(textsAfter(...begun, delta("a", "Again", { attempt: "2" }))).toEqual(["Other", "Again"]);
});

test.each([
  ["its step's reply", stored("message", { role: "assistant" }, "1"), ["two"]],
  ["its step's next call", stored("tool_call", {}, "1"), ["two"]],
  ["its own result", stored("tool_result", { id: "a" }, "1"), ["two"]],
  ["its step's end", stored("step", { status: "skipped" }, "1"), ["two"]],
  ["the task's end", stored("status", { status: "cancelled" }), []],
  ["a person's message", stored("message", { role: "user" }, "1"), ["one", "two"]],
  ["another call's result", stored("tool_result", { id: "c" }, "1"), ["one", "two"]],
  ["a wait", stored("status", { status: "waiting" }), ["one", "two"]],
  ["a reply from before it, which a late viewer reads after it", stored("tool_call", {}, "1", "1"), ["one", "two"]],
])("what is left of live text after %s", (_, event, left) => {
  expect(textsAfter(delta("a", "one", { step: "1" }), delta("b", "two", { step: "2" }), event)).toEqual(left);
});

test("a flood keeps its end", () => {
  const [text] = textsAfter(...Array(100).fill(delta("a", "x".repeat(16_384))), delta("a", "the end"));
  expect([text.length <= 2 * MAX_TEXT_CHARS, text.endsWith("xthe end")]).toEqual([true, true]);
});
