import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z as z3 } from "zod/v3";
import { z } from "../../../src/library/tool.js";
import { loadSettings } from "../../../src/settings/settings.js";
import { checkOwnTools } from "../../../src/setup/check-tools.js";
import { ownTools } from "../../../src/tools/index.js";
import { Toolbox } from "../../../src/tools/toolbox.js";
import { tempDir } from "../../support/tenax.js";

const good = { name: "look", description: "Looks.", schema: z.object({}), replay: "safe", run: () => "Seen." };
const load = (...tools) => ownTools({ tools, secrets: [] });

test.each([
  [{ name: "bash" }, 'the tool "bash": name is that of one of Tenax\'s tools'],
  [{ name: "flink_jobs" }, "name is that of one of Tenax's tools"],
  [{ name: "mcp_a_b" }, "name must not start with mcp_"],
  [{ name: "my tool" }, "name must start with a letter"],
  [{ replay: undefined }, 'replay must be "safe", "attach" or "once"'],
  [{ run: "x" }, "run must be a function"],
  [{ needApproval: true }, "a tool has no needApproval"],
  [{ schema: z.string() }, "schema must be z.object"],
  [{ schema: { city: z.string() } }, /schema (must be z.object|cannot be used)/],
  [{ schema: z.object({ at: z.date() }) }, "schema cannot be used: Date"],
  [{ schema: z3.object({}) }, "Zod 4"],
  [{ schema: { type: "object", properties: { a: { type: "strng" } } } }, /schema cannot be used: .*strng/],
])("a tool with a fault is a set-up error that names it: %#", async (fault, told) => {
  const loading = load({ ...good, ...fault });
  await expect(loading).rejects.toThrow(told);
  await expect(loading).rejects.toMatchObject({ name: "SetupError" });
});

test("two tools cannot have one name, and a module must be there", async () => {
  await expect(load(good, { ...good })).rejects.toThrow('the tool "look": name is taken by a tool in settings.tools.');
  await expect(load("/nowhere/a.js")).rejects.toThrow("/nowhere/a.js: there is no such file");
});

test.each([
  [() => ({ big: 1n }), { text: '{"big":"1"}' }],
  [() => {}, { text: "Done." }],
  [() => null, { text: "null" }],
  [
    () => {
      throw new Error("fetch failed", { cause: new Error("ECONNREFUSED") });
    },
    { text: "fetch failed: ECONNREFUSED", isError: true },
  ],
])("what a tool gives or throws is text for the model: %#", async (run, observation) => {
  const [tool] = await load({ ...good, run });
  const context = { call: { taskId: "t" }, machine: {}, signal: new AbortController().signal };
  expect(await tool.run({}, context)).toEqual({ wroteFiles: false, ...observation });
});

test("a refinement that throws refuses the call", async () => {
  const tools = await load({ ...good, schema: z.object({ url: z.string().refine((url) => new URL(url)) }) });
  const checked = new Toolbox(tools).check({ name: "look", arguments: { url: "no" } }, ["look"]);
  expect(checked.fault).toContain("Invalid URL");
});

test("doctor finds a profile that names a tool which no module has", async () => {
  const home = tempDir();
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, "agents"));
  for (const tool of ["look", "lo*", "peek"])
    writeFileSync(
      join(home, `agents/${tool.slice(0, 2)}${tool.length}.md`),
      `---\ndescription: A.\ntools: ${tool}\n---\nGo.`,
    );
  expect(await checkOwnTools({ ...loadSettings({ TENAX_HOME: home }), tools: [good] })).toEqual([
    ["ok", "look"],
    ["problem", expect.stringContaining('pe4.md:3: tools.0: there is no tool named "peek"')],
  ]);
});
