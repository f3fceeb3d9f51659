import { expect, test } from "vitest";
import { elicit } from "../../src/tools/mcp/elicit.js";

const form = (properties, ...required) => ({ requestedSchema: { type: "object", properties, required } });
const single = (schema) => form({ it: schema }, "it");
const BOOKING = form(
  {
    name: { type: "string", title: "Full name" },
    seats: { type: "integer", default: 2 },
    meal: { type: "string", oneOf: [{ const: "m1", title: "Fish" }] },
    extras: { type: "array", items: { enum: ["wifi", "bag"] } },
    paid: { anyOf: [{ type: "boolean" }, { type: "null" }], default: null },
  },
  "name",
);
const VISIT = { mode: "url", url: "https://pay.example/x" };

async function answering(params, answer) {
  const asked = [];
  const result = await elicit("s", { message: "Well?", ...params }, async (text) =>
    asked.push(text) > 1 ? "cancel" : answer,
  );
  return { asked, result };
}

test.each([
  [BOOKING, "Ada, Countess", { name: "Ada, Countess", seats: 2 }],
  [BOOKING, '{"name": "Ada", "seats": "3", "paid": false}', { name: "Ada", seats: 3, paid: false }],
  [
    BOOKING,
    "Full name: Ada, B.\r\nmeal: fish\r\nextras: wifi, Bag",
    { name: "Ada, B.", seats: 2, meal: "m1", extras: ["wifi", "bag"] },
  ],
  [BOOKING, "name=007, seats=1; paid=yes", { name: "007", seats: 1, paid: true }],
  [BOOKING, "name：张三；paid：否", { name: "张三", seats: 2, paid: false }],
  [single({ type: "boolean" }), "No", { it: false }],
  [single({ type: "string", format: "uri" }), "https://a.example/?b=c", { it: "https://a.example/?b=c" }],
  [single({ type: "string" }), "note: call at 9:30", { it: "note: call at 9:30" }],
  [single({ type: "number", default: 1.5 }), "accept", { it: 1.5 }],
  [form({}), "yes", {}],
])("an answer becomes the form's values: %#", async (params, answer, content) => {
  expect((await answering(params, answer)).result).toEqual({ action: "accept", content });
});

test.each([
  [BOOKING, "seats: 3", "name is missing"],
  [BOOKING, "name: Ada; seets: 3", "there is no field seets"],
  [BOOKING, "name: Ada; seats: 2.5", "seats: give a whole number"],
  [single({ type: "number" }), "1,234", "give a number"],
  [single({ type: "string", format: "date" }), "01/02/2024", "date"],
  [single({ type: "boolean" }), "maybe", "give yes or no"],
  [form({ a: { type: "string" }, b: { type: "string" } }), "hello", "which field"],
  [VISIT, "what is this?", "neither a yes nor a no"],
])("an answer that does not fit is asked for again: %#", async (params, answer, cause) => {
  const { asked, result } = await answering(params, answer);
  expect([asked[1].split("\n")[0], result]).toEqual([expect.stringContaining(cause), { action: "cancel" }]);
});

test("a person sees the fields, and may decline", async () => {
  const { asked, result } = await answering(BOOKING, "Decline.");
  expect(asked[0]).toContain(
    "- name (text): Full name\n- seats (a whole number; default 2)\n- meal (one of Fish; optional)",
  );
  expect(result).toEqual({ action: "decline" });
});

test("a page is offered only if it is on the web", async () => {
  expect(await answering(VISIT, "done")).toEqual({
    asked: [expect.stringContaining(VISIT.url)],
    result: { action: "accept" },
  });
  expect(await answering({ mode: "url", url: "file:///a" }, "done")).toEqual({
    asked: [],
    result: { action: "decline" },
  });
});
