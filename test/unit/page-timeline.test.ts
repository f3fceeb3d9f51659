import { expect, test } from "vitest";
import { timelineOf } from "../../web/src/task/timeline.js";

const numbered = (...events) =>
  events.map(([type, data, step], index) => ({ id: index + 1, event: { type, data, step, at: String(index + 1) } }));
const statusesAfter = (...events) => [...timelineOf(numbered(...events)).actions.values()].map(({ status }) => status);
const call = (id, step) => ["tool_call", { id }, step];
const result = (id, isError) => ["tool_result", { id, isError }];
const ASKED = [
  call("a"),
  call("b"),
  call("c"),
  call("other", "1"),
  result("a", false),
  ["pending", { id: "p", callId: "b" }],
];

test("a turn's calls wait behind the one that needs approval, and another step's do not", () => {
  expect(statusesAfter(...ASKED)).toEqual(["completed", "needs_you", "queued", "running"]);
});

test("a denied call is no failure, and the wait for a person is no part of the next call's time", () => {
  const events = [...ASKED, ["resolved", { id: "p", approve: false }], result("b", true), result("c", true)];
  expect(statusesAfter(...events)).toEqual(["completed", "denied", "failed", "running"]);
  expect(timelineOf(numbered(...events)).actions.get("c")).toMatchObject({ at: "7", endedAt: "9" });
});

test("a call that its step or its task leaves behind is cancelled", () => {
  expect(statusesAfter(call("a"), call("b", "1"), ["step", { status: "skipped" }, "1"])).toEqual([
    "running",
    "cancelled",
  ]);
  expect(statusesAfter(...ASKED, ["status", { status: "cancelled" }])).toEqual([
    "completed",
    ...Array(3).fill("cancelled"),
  ]);
});

test("only an action that changed is a new object", () => {
  const before = timelineOf(numbered(call("a"), call("b")));
  const { actions } = timelineOf(numbered(call("a"), call("b"), result("b", false)), before);
  expect(["a", "b"].map((id) => actions.get(id) === before.actions.get(id))).toEqual([true, false]);
});
