import { readFileSync } from "node:fs";
import fc from "fast-check";
import { getEncoding } from "js-tiktoken";
import { expect, test } from "vitest";
import { Offer } from "../../../src/activities/offer.js";
import { systemPrompt } from "../../../src/activities/system-prompt.js";
import { estimateTokens } from "../../../src/core/tokens.js";
import { cutFor } from "../../../src/model/cut.js";
import { priceOf } from "../../../src/model/prices.js";
import { conversationOf, extend } from "../../../src/model/transcript.js";
import { Profiles } from "../../../src/settings/profiles.js";
import { loadSettings } from "../../../src/settings/settings.js";
import { builtInTools } from "../../../src/tools/index.js";
import { assertWellFormed } from "../../support/scripted-model.js";
import { PICTURE, says, wire } from "../../support/wire.js";

const tokenizer = getEncoding("o200k_base");
const ownText = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), "utf8");

test.each([
  ["English", ownText("docs/architecture.md")],
  [
    "Chinese",
    "这个任务从昨天晚上开始积压，检查点连续三次超时。请先查看各个算子的反压情况，再对比最近一小时的输入速率，最后给出原因和修复建议。",
  ],
  ["code", ownText("src/model/assembler.ts")],
  [
    "a table",
    Array.from({ length: 99 }, (_, row) => `2026-03-${row % 28},${(row * 7.31).toFixed(1)},${row * 113},north`).join(
      "\n",
    ),
  ],
])("the estimate for %s is near a real tokenizer's count, and not below it", (_, text) => {
  const ratio = estimateTokens(text) / tokenizer.encode(text).length;
  expect(ratio).toBeGreaterThanOrEqual(1);
  expect(ratio).toBeLessThan(1.55);
});

test("the default prompt and tools take at most 3,000 tokens, even with every agent on offer", async () => {
  const url = "http://127.0.0.1:9";
  const settings = loadSettings({ TENAX_HOME: import.meta.dirname, TENAX_FLINK_URL: url, TENAX_HERTZBEAT_URL: url });
  const roster = new Profiles(settings).read();
  const { ask, requests } = await wire([says("Hi.")]);
  const task = { spec: { agent: "general" }, state: {} };
  const tools = builtInTools(settings);
  const policy = { allowed: [], secrets: [] };
  await ask({
    system: systemPrompt(roster.find("general").prompt, {
      computer: "A sandbox.",
      tools: tools.map(({ name }) => name),
      policy,
      createdAt: "2026-01-01",
      instructions: [],
    }),
    tools: new Offer(task, "root", roster, tools, []).definitions(128_000, policy),
  });
  expect(requests[0].body.tools.length).toBeGreaterThanOrEqual(8);
  expect(tokenizer.encode(JSON.stringify(requests[0].body)).length).toBeLessThanOrEqual(3000);
});

test("a request has only the tools that are of use in its window and its network, and all can be called", () => {
  const settings = loadSettings({ TENAX_HOME: import.meta.dirname });
  const offerFor = (mode) =>
    new Offer(
      { spec: { agent: "general", mode }, state: {} },
      "root",
      new Profiles(settings).read(),
      builtInTools(settings),
      [],
    );
  const names = (room, policy, mode) =>
    offerFor(mode)
      .definitions(room, policy)
      .map(({ name }) => name);
  const closed = { isClosed: true, allowed: [] };
  expect(names(6500, closed)).toEqual(["bash", "python_execute", "str_replace_editor", "find_tools", "terminate"]);
  expect(names(6500, closed, "plan")).toContain("planning");
  expect(names(100_000, closed)).toEqual(expect.arrayContaining(["planning", "sleep", "ask_human"]));
  const web = (policy) => names(6500, policy).filter((name) => name.startsWith("web_"));
  expect(web({ isClosed: true, allowed: [{}] })).toEqual(["web_fetch"]);
  expect(web({ isClosed: false, allowed: [] })).toEqual(["web_search", "web_fetch"]);
  expect(offerFor().check({ name: "sleep", arguments: { seconds: 1 } }).tool.name).toBe("sleep");
});

test.each([
  ["from settings", { price: { input: 2, output: 10, cached_input: 0.5 } }, 0.4 * 2 + 0.6 * 0.5 + 0.1 * 10],
  ["from the list", { name: "gpt-4o", baseUrl: "https://api.openai.com/v1" }, 0.4 * 2.5 + 0.6 * 1.25 + 0.1 * 10],
  ["behind a gateway", { name: "gpt-4o" }, 0.4 * 2.5 + 0.6 * 1.25 + 0.1 * 10],
  ["of a file that Tenax runs", { file: "a.gguf" }, 0],
  ["of an unknown model", {}, undefined],
  ["of a listed model that is run at home", { name: "deepseek-r1:7b" }, undefined],
])("a price %s", async (_, model, usd) => {
  const usage = { inputTokens: 1_000_000, cachedTokens: 600_000, outputTokens: 100_000 };
  const price = await priceOf({ name: "house-model", baseUrl: "http://127.0.0.1:1/v1", ...model }, usage);
  expect(price).toEqual(usd === undefined ? undefined : expect.closeTo(usd));
});

const sized = (most) =>
  fc.tuple(fc.constantFrom("word ", "数据", "12,"), fc.nat(most)).map(([unit, times]) => unit.repeat(times + 1));
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const call = fc.record({
  argument: sized(900),
  result: maybe(sized(3000)),
  hasImage: fc.constantFrom(false, false, false, true),
});
const turn = fc.record({
  message: maybe(sized(300)),
  calls: fc.array(call, { maxLength: 4 }),
  isRefused: fc.boolean(),
  overflows: fc.constantFrom(false, false, true),
});

function entriesOf({ calls, isRefused }, turn) {
  const at = (kind, position, body) => ({ turn, kind, position, body });
  const toolCalls = calls.map(({ argument }, index) => ({
    id: `${turn}.${index}`,
    name: "bash",
    arguments: { command: argument },
  }));
  return [
    at("reply", 0, { text: "So.", calls: toolCalls }),
    ...calls.flatMap(({ result, hasImage }, position) =>
      result ? at("result", position, { text: result, images: hasImage ? [PICTURE] : undefined }) : [],
    ),
    ...(isRefused || calls.length === 0 ? [at("verdict", 0, { passed: false, reason: "No." })] : []),
  ];
}

test("however a transcript is compacted it is well formed, fits, keeps the request, and otherwise only grows (cases E8, E9)", () => {
  let compactions = 0;
  const property = fc.property(
    fc.array(turn, { minLength: 1, maxLength: 25, size: "max" }),
    fc.integer({ min: 2000, max: 30_000 }),
    (turns, room) => {
      let window = extend({ turns: [] }, [{ turn: 1, kind: "brief", position: 0, body: { text: "The request." } }]);
      let before = [];
      for (const [index, plan] of turns.entries()) {
        const number = index + 1;
        if (plan.message)
          window = extend(window, [{ turn: number, kind: "message", position: number, body: { text: plan.message } }]);
        const cut = cutFor(window, number, room, plan.overflows);
        if (cut) {
          const text = "数".repeat(cut.summaryTokens + cut.messageTokens);
          window = extend(window, [{ turn: number, kind: "compaction", position: 0, body: { ...cut, text } }]);
          compactions++;
        }
        const { messages, tokens } = conversationOf(window);
        assertWellFormed(
          messages.map(({ role, calls, callId }) => ({ role, tool_calls: calls, tool_call_id: callId })),
        );
        expect(messages[0].text).toMatch(/^The request\./);
        expect(messages.at(-1).role).not.toBe("assistant");
        expect(messages.filter(({ role }, place) => role !== "tool" && role === messages[place + 1]?.role)).toEqual([]);
        expect(tokens).toBeLessThanOrEqual(room);
        if (!cut) expect(messages.slice(0, before.length)).toEqual(before);
        before = messages;
        window = extend(window, entriesOf(plan, number));
      }
    },
  );
  fc.assert(property, { seed: 11, numRuns: 150 });
  expect(compactions).toBeGreaterThan(150);
});
