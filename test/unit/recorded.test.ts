import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { withRecordings } from "../../src/activities/recorded.js";
import { TaskFiles } from "../../src/computer/task-files.js";
import type { EvalCase, RecordedCall } from "../../src/core/evals.js";
import { salientFacts } from "../../src/evals/from-task/salient-facts.js";
import { writeCase } from "../../src/evals/from-task/writer.js";
import { loadSuite } from "../../src/evals/suites/load.js";
import { sql } from "../../src/tools/sql.js";
import type { Tool, ToolContext } from "../../src/tools/tool.js";
import { definitionOf } from "../../src/tools/toolbox.js";
import { webFetch } from "../../src/tools/web-fetch.js";
import { webSearch } from "../../src/tools/web-search.js";
import { folder } from "../support/repositories.js";
import { upload } from "../support/tenax.js";
import { caller, failure, settingsOf } from "../support/tool-calls.js";

/** The one tool of a trial, whose real self fails the call if it is run. */
function trialTool(real: Tool | undefined, recorded: RecordedCall[]): Tool {
  const tools = real ? [{ ...real, run: async () => ({ text: "ran for real" }) }] : [];
  return withRecordings(recorded, tools)[0] as Tool;
}

describe("a recorded tool", () => {
  const fetched = (args: object, result: string, more = {}) => ({
    tool: "web_fetch",
    arguments: { ...args },
    result,
    ...more,
  });

  test("gives the results of the same call in order, across threads, and the same one to a retry", async () => {
    const tool = trialTool(
      undefined,
      ["one", "two"].map((result) => ({ tool: "mcp_jobs_poll", arguments: { a: 1, b: 2 }, result })),
    );
    const machine = new TaskFiles(folder(), "task");
    await machine.create();
    const poll = (thread: string, turn: number) =>
      tool.run({ b: 2, a: 1 }, { machine, call: { thread, turn, position: 0 } } as ToolContext);
    const results = [await poll("root", 1), await poll("root", 1), await poll("step", 1), await poll("root", 2)];
    expect(results).toMatchObject(["one", "one", "two", "two"].map((text) => ({ text })));
    expect(definitionOf(tool).parameters).toEqual({
      type: "object",
      properties: { a: { type: "number" }, b: { type: "number" } },
    });
  });

  test("knows an address however it is written, and lists the recordings for any other", async () => {
    const { call } = await caller(
      trialTool(webFetch(), [
        fetched({ url: "news.example.test/a" }, "A"),
        fetched({ url: "https://news.example.test/b" }, "404", { isError: true }),
      ]),
    );
    expect(await call({ url: "https://NEWS.example.test/a/#top", page: 1, headers: { a: "b" } })).toEqual({
      text: "A",
    });
    expect(await call({ url: "https://news.example.test/b" })).toEqual({ text: "404", isError: true });
    expect(await call({ url: "news.example.test/a", page: 2 })).toEqual(failure(/recorded:\n- .*\/a"}\n- .*\/b"}$/));
  });

  test("saves a download where the trial wants it", async () => {
    const url = "https://news.example.test/d";
    const saving = fetched({ url, saveAs: "a.csv" }, "Saved a.csv (3 B).", { files: [upload("a.csv", "1,2")] });
    const { call, workspace } = await caller(trialTool(webFetch(), [saving]));
    expect(await call({ url, saveAs: "data/b.csv" })).toEqual({ text: "Saved data/b.csv (3 B)." });
    expect(String(await workspace.read("data/b.csv", 10))).toBe("1,2");
    expect(await call({ url })).toEqual(failure(/saveAs/));
    const lacking = await caller(trialTool(webFetch(), [{ ...saving, files: undefined }]));
    expect(await lacking.call({ url, saveAs: "a.csv" })).toEqual(failure(/Nothing was saved/));
  });

  test("gives a search in other words the nearest results", async () => {
    const queries = ["kafka consumer lag", "postgres vacuum settings", "订单任务延迟"];
    const recorded = queries.map((query, index) => ({
      tool: "web_search",
      arguments: { query },
      result: `hits ${index}`,
    }));
    const { call } = await caller(trialTool(webSearch(settingsOf()), recorded));
    expect((await call({ query: "Kafka  consumer lag" })).text).toBe("hits 0");
    expect((await call({ query: "how to tune vacuuming" })).text).toBe(
      '[Results for "postgres vacuum settings"]\nhits 1',
    );
    expect((await call({ query: "订单为什么慢" })).text).toContain("hits 2");
  });

  test("answers for a connection, and queries the workspace for real", async () => {
    const tool = trialTool(sql([]), [
      { tool: "sql", arguments: { connection: "shop", query: "select 1;" }, result: "1" },
    ]);
    const { call } = await caller(tool);
    expect(tool.description).toMatch(/Connections: shop\.$/);
    expect((await call({ connection: "shop", query: "select\n 1" })).text).toBe("1");
    expect(await call({ connection: "other", query: "select 1" })).toEqual(failure(/recorded/));
    expect((await call({ query: "select 1" })).text).toBe("ran for real");
    expect([{ connection: "shop" }, {}].map((args) => tool.isRecorded?.(args))).toEqual([true, false]);
  });

  test("does not run a server's tool that is there", async () => {
    const real = { ...webFetch(), name: "mcp_a_wipe", schema: z.object({ id: z.number() }), normalize: undefined };
    const { call } = await caller(trialTool(real, [{ tool: "mcp_a_wipe", arguments: { id: "7" }, result: "wiped" }]));
    expect([(await call({ id: 7 })).text, await call({ id: 8 })]).toEqual(["wiped", failure(/has none/)]);
  });
});

test.each([
  ["Sales in 2024 were 1,250.50 in all, most in New York.", "Sales in 2024?", [], ["1,250.50", "New York"]],
  [
    "1. Of 9 hosts, 8 ran. **db-3.example.test** fails with E1042 [1].",
    "",
    ["E1042"],
    ["db-3.example.test", "E1042", "9"],
  ],
  ["There are 3 rows.", "Count the rows of q3.csv, of 2023", [], ["3"]],
  ["The word is swordfish.", "Find the word", ["the word is swordfish"], ["swordfish"]],
  ["负责人在北京。", "负责人在哪里？", ["地点：北京"], ["北京"]],
  ["Paris", "Capital of France?", [], ["Paris"]],
  ["Done.", "Tidy up", ["Done"], []],
  ["See https://example.test/v2, with the key [redacted].", "", ["[redacted]"], []],
])("the facts of %j", (answer, prompt, evidence, facts) => {
  expect(salientFacts(answer, prompt, evidence)).toEqual(facts);
});

describe("a written case", () => {
  const texts = [
    "a\n---\nb\n",
    "  indented\n\n\n",
    "007",
    "",
    "crlf\r\n",
    "\ufeffbom",
    "\u001b[31m",
    "\ttab \n \n",
    "中文",
  ];
  const made: EvalCase = {
    name: "odd",
    prompt: "First line: yes\n# second line",
    outputSchema: { type: "object" },
    files: [
      ...texts.map((text, n) => upload(`${n}: a.txt`, text)),
      upload("d/big.yaml", "x".repeat(5000)),
      upload("b", Buffer.from([255, 0])),
    ],
    answers: ["no"],
    expect: {
      status: ["completed"],
      answer: { contains: ["1.50"] },
      output: { n: 1, s: "1" },
      tools: { notUsed: ["bash"] },
    },
    recorded: [
      ...texts.map((result) => ({ tool: "web_fetch", arguments: { page: 2 }, result, isError: true })),
      {
        tool: "mcp_a_b",
        arguments: {},
        result: "x",
        files: Array.from({ length: 21 }, (_, n) => upload(`f${n + 10}.yaml`, "y")),
      },
    ],
  };

  test("loads as it was, and shows its texts as blocks", async () => {
    const to = join(folder(), "suite");
    const path = await writeCase(to, made, ["A note\nof two lines."]);
    const { cases, faults } = await loadSuite(to);
    expect([faults, cases.map((each) => each.case)]).toEqual([[], [made]]);
    expect(readFileSync(path, "utf8")).toMatch(
      /^# A note of two lines.\n\nname: odd\nprompt: \|-\n {2}First line: yes\n/,
    );
  });

  test("replaces nothing, and writes nowhere else", async () => {
    const to = folder({ "odd.yaml": "mine" });
    await expect(writeCase(to, made, [])).rejects.toThrow(/odd.yaml is there already/);
    await expect(writeCase(to, { ...made, name: "../up" }, [])).rejects.toThrow(/--name/);
    const escaping = { ...made, name: "new", files: [upload("../../out", "\0")] };
    await expect(writeCase(to, escaping, [])).rejects.toThrow(/outside/);
    expect([readdirSync(to), readFileSync(join(to, "odd.yaml"), "utf8")]).toEqual([["odd.yaml"], "mine"]);
  });
});

test("a guessed fact keeps its sign, or the task's own answer would fail its case", () => {
  expect(salientFacts("The balance is -5.25, in rows 3-7.", "", [])).toEqual(["-5.25", "3-7"]);
});
