import { expect, test } from "vitest";
import { faultOfSchema, outputOf } from "../../src/settings/output-schema.js";

const schema = {
  type: "object",
  properties: { n: { type: "integer" }, day: { format: "date" } },
  required: ["n"],
  additionalProperties: false,
};

test.each([
  { output: { n: 1 } },
  { output: '{"n": 1}' },
  { answer: '{"n": 1}' },
  { answer: 'Here:\n```json\n{"n": 1}\n```' },
  { answer: 'It is {"n": 1}.' },
])("%j gives the output", async (claim) => {
  expect(outputOf(claim, schema)).toEqual({ output: { n: 1 } });
});

test.each([
  [{ output: { n: "1" } }, "output/n must be integer"],
  [{ output: { n: 1, day: "soon" } }, 'output/day must match format "date"'],
  [{ output: { n: 1, m: 2 } }, 'additional properties: "m"'],
  [{ answer: "One." }, "needs structured output"],
])("%j is sent back", async (claim, fault) => {
  expect(outputOf(claim, { ...schema, $async: true }).fault).toContain(fault);
});

test.each([
  [{ type: "objekt" }, /type must be/],
  [{ type: "string", pattern: "(" }, /regular expression/],
  [{ $ref: "https://schemas.test/a" }, /can't resolve reference/],
  [{ name: "Ann", age: 3 }, /not an example/],
])("the schema %j is refused", async (given, cause) => {
  expect(faultOfSchema(given)).toMatch(cause);
});

test.each(["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"])(
  "a schema of %s is taken",
  async ($schema) => {
    const list = { $schema, type: "array", items: { $ref: "#/$defs/n" }, $defs: { n: { type: "number" } } };
    expect([faultOfSchema(list), outputOf({ answer: "[1, 2]" }, list)]).toEqual([undefined, { output: [1, 2] }]);
  },
);
