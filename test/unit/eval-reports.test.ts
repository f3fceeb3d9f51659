import { spawnSync } from "node:child_process";
import { parse } from "parse5";
import pc from "picocolors";
import { describe, expect, test } from "vitest";
import { exitCodeOfReport } from "../../src/cli/evaluation-output.js";
import { variantsOf } from "../../src/cli/evaluation-variants.js";
import { describeReport } from "../../src/cli/evaluation-views.js";
import { percent } from "../../src/core/eval-numbers.js";
import { chanceOfGain, passInterval } from "../../src/core/eval-statistics.js";
import { summarize } from "../../src/core/eval-summary.js";
import { htmlOf } from "../../src/evals/reports/html.js";
import { junitOf } from "../../src/evals/reports/junit.js";
import { reportOf } from "../../src/evals/reports/report.js";

const ENDS = {
  P: { state: "passed", status: "completed" },
  F: { state: "failed", status: "blocked" },
  "!": { state: "failed", status: "completed" },
  E: { state: "error" },
  C: { state: "cancelled" },
};

/** From {variant: {case: "PF!"}}, with a letter of ENDS for each repeat. */
function evaluationOf(variants, { fault = "Wrong.", tags = ["all"], ...more } = {}) {
  const usage = { turns: 2, inputTokens: 100, outputTokens: 10, usd: 0.25, seconds: 3 };
  const trials = Object.entries(variants).flatMap(([variant, cases]) =>
    Object.entries(cases).flatMap(([name, ends]) =>
      [...ends].map((end, index) => ({
        ...{ case: name, variant, repeat: index + 1, faults: end === "P" ? [] : [fault], usage },
        ...ENDS[end],
      })),
    ),
  );
  return {
    ...{ id: "e1", name: "suite", status: "completed", createdAt: "2027-01-01T00:00:00.000Z", trials },
    cases: [...new Set(trials.map((trial) => trial.case))].map((name) => ({ name, tags })),
    variants: Object.keys(variants).map((name) => ({ name })),
    repeats: Math.max(...trials.map(({ repeat }) => repeat)),
    ...more,
  };
}

const many = (length, make) => Array.from({ length }, (_, index) => make(index));
const tally = (passed, graded) => ({ passed, graded });
const casesOf = (ends) => Object.fromEntries([...ends].map((end, index) => [`c${index}`, end]));
const inTerminal = (report) => describeReport(pc.createColors(false), report);

function seeded(seed) {
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647;
  };
  return {
    pick: (items) => items[Math.floor(random() * items.length)],
    run: (chance, repeats) => tally(many(repeats, random).filter((draw) => draw < chance).length, repeats),
  };
}

describe("the interval", () => {
  test("is Wilson's without repeats, and repeats that end alike do not narrow it", () => {
    for (const repeats of [1, 20]) {
      const { low, high } = passInterval(many(10, (index) => tally(index < 8 ? repeats : 0, repeats)));
      expect([low.toFixed(4), high.toFixed(4)]).toEqual(["0.4902", "0.9433"]);
    }
    expect(passInterval(many(10, () => tally(5, 5)))).toEqual({ low: expect.closeTo(0.7225, 4), high: 1 });
  });

  test("narrows where repeats do tell more", () => {
    const { low, high } = passInterval(many(10, () => tally(8, 10)));
    expect(high - low).toBeLessThan(0.2);
  });

  test.each([
    ["always or never pass", [0, 1, 1, 1]],
    ["differ", [0, 0.2, 0.5, 0.9, 1, 1]],
    ["are alike", [0.7]],
    ["mostly pass", [1, 1, 1, 1, 1, 1, 1, 1, 0.8, 0]],
  ])("covers the true rate where cases %s", (_, chances) => {
    const { pick, run } = seeded(20_270_101);
    const truth = chances.reduce((a, b) => a + b) / chances.length;
    for (const repeats of [1, 3, 10]) {
      const intervals = many(2000, () => passInterval(many(30, () => run(pick(chances), repeats))));
      expect(intervals.filter(({ low, high }) => low <= truth && truth <= high).length / 2000).toBeGreaterThan(0.92);
    }
  });
});

describe("a comparison", () => {
  const compared = (a, b) => summarize([evaluationOf({ a, b })]).comparisons[0];

  test("is the sign test without repeats", () => {
    const before = casesOf("FFFFFFFFPPPF");
    const after = casesOf("PPPPPPPPFPPF");
    // Eight of nine: 2 × (1 + 9) / 512.
    const pValue = expect.closeTo(20 / 512, 10);
    expect(compared(before, after)).toMatchObject({ pValue, isWithinNoise: false, difference: 7 / 12, worse: ["c8"] });
    expect(compared(after, before)).toMatchObject({ pValue, difference: -7 / 12, better: ["c8"] });
  });

  test("is Fisher's test for one case", () => {
    expect(chanceOfGain([[tally(1, 4), tally(3, 4)]])).toBeCloseTo(34 / 70, 10);
    expect(chanceOfGain([[tally(0, 2), tally(3, 3)]])).toBeCloseTo(2 / 10, 10);
  });

  test("seldom finds a difference between a variant and itself", () => {
    const { pick, run } = seeded(7);
    const pair = (chance) => [run(chance, 5), run(chance, 5)];
    const chances = many(1000, () => chanceOfGain(many(20, () => pair(pick([0, 0.3, 0.6, 1])))));
    expect(chances.filter((chance) => chance <= 0.05).length / 1000).toBeLessThan(0.03);
  });

  test("says when it is noise, and leaves out a case that one side could not grade", () => {
    const report = reportOf([evaluationOf({ a: casesOf("FFPE"), b: casesOf("PPPP") })]);
    expect(inTerminal(report)).toMatch(
      /"b" against "a": the difference is within noise.\n\+66.7 points over the 3 cases/,
    );
    expect(inTerminal(report)).toContain("Better: c0, c1");
  });

  test("of two runs sets each variant against its earlier self", () => {
    const run = (id) => evaluationOf({ a: casesOf("P"), b: casesOf("F") }, { id });
    const pairs = summarize([run("old"), run("new")]).comparisons.map((each) => `${each.baseline} > ${each.variant}`);
    expect(pairs).toEqual(["old a > new a", "old b > new b"]);
  });
});

test("a variant's figures", () => {
  const evaluation = evaluationOf({ a: { constructor: "PP!", b: "FEC", c: "PPP" } });
  expect(summarize([evaluation]).variants[0]).toMatchObject({
    ...{ trials: 9, graded: 7, passed: 5, passRate: 5 / 7, falseCompletions: 1, errors: 1, unfinished: 1, usd: 2.25 },
    ...{ flaky: ["constructor"], byTag: { all: tally(5, 7) }, mean: { turns: 2, seconds: 3 } },
  });
  evaluation.trials[0].usage = { ...evaluation.trials[0].usage, usd: undefined };
  expect(summarize([evaluation]).variants[0].usd).toBeUndefined();
  expect(inTerminal(reportOf([evaluation]))).toContain("at least $2.00");
  expect([0, 0.001, 0.999, 1].map(percent)).toEqual(["0%", "1%", "99%", "100%"]);
});

test.each([
  ["exactly at the threshold", { a: "PPPPF" }, 0.8, {}, 0],
  ["under it", { a: "PPPF" }, 0.8, {}, 1],
  ["with errors that would lift the rate", { a: "PEEE" }, 0.8, {}, 1],
  ["with nothing graded", { a: "EE" }, 0, {}, 1],
  ["with nothing graded and no threshold", { a: "EE" }, undefined, {}, 1],
  ["with failures and no threshold", { a: "FF" }, undefined, {}, 0],
  ["after a cancel", { a: "PPPPC" }, 0.5, { status: "cancelled" }, 1],
  ["with a broken case", { a: "P" }, 0.5, { faults: ["a.yaml:1: no"] }, 2],
  ["where only the baseline is under", { a: "F", b: "P" }, 1, {}, 0],
  ["where the last variant is under", { a: "P", b: "F" }, 1, {}, 1],
])("the exit code %s", (_, ends, threshold, more, code) => {
  const variants = Object.fromEntries(Object.entries(ends).map(([name, each]) => [name, casesOf(each)]));
  expect(exitCodeOfReport(reportOf([evaluationOf(variants, more)], threshold))).toBe(code);
});

test("variants are named by what differs", () => {
  expect(variantsOf({ model: ["a", "b"], agent: ["coder"], verify: ["on", "off"] })[1]).toEqual({
    ...{ name: "a, verify off", model: "a", agent: "coder", verify: false },
  });
  expect(variantsOf({ model: ["a"], agent: ["coder"] })).toEqual([{ name: "a, coder", model: "a", agent: "coder" }]);
  expect(() => variantsOf({ model: ["a", "a"] })).toThrow("--model a is given twice");
});

describe("text from models and cases", () => {
  const odd = `<script src="x">&amp;'"]]>\x1b[2J\0\ud800\uffff\u202e 北京`;
  const shown = `<script src="x">&amp;'"]]>\\u001b[2J\\u0000\\ud800\\uffff\\u202e 北京`;
  const evaluation = evaluationOf(
    { [odd]: { [odd]: "P!EC" }, b: { [odd]: "PPPP" } },
    { name: odd, fault: odd, tags: [odd] },
  );
  const report = reportOf([{ ...evaluation, faults: [`a.yaml:3: ${odd}`] }], 0.5);

  test("cannot steer a terminal, and columns align with Chinese names", () => {
    expect(inTerminal(report)).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    const chinese = evaluationOf({ "旧的提示词，第一版": { a: "P" }, new: { a: "F" } }, { tags: ["数据"] });
    const lines = inTerminal(reportOf([chinese]))
      .replace(/[\p{sc=Han}，]/gu, "##")
      .split("\n");
    const starts = lines.filter((line) => /^( +#|Pass rate|#### )/.test(line) && !/Wrong/.test(line));
    expect(new Set(starts.map((line) => line.search(/(new|0% \(0\/1\))$/)))).toEqual(new Set([44]));
  });

  test("stays text in the page, which loads nothing", () => {
    const all = (node) => [node, ...(node.childNodes ?? []).flatMap(all)];
    const nodes = all(parse(htmlOf(report)));
    const addresses = nodes.flatMap(({ attrs = [] }) => attrs).filter(({ name }) => /^(src|href|on)/.test(name));
    expect(nodes.filter(({ nodeName }) => nodeName === "script")).toEqual([]);
    expect(addresses).toEqual([{ name: "href", value: "#case-1" }]);
    expect(nodes.find(({ nodeName }) => nodeName === "h1").childNodes[0].value).toBe(shown);
  });

  test("stays text in JUnit, for a strict parser", () => {
    const program = `import json, sys, xml.etree.ElementTree as tree
root = tree.parse(sys.stdin.buffer).getroot()
print(json.dumps([root.attrib, [[each.get("type"), each.text] for each in root.iter() if each.get("type")]]))`;
    const { stdout, stderr } = spawnSync("python3", ["-c", program], { input: junitOf(report), encoding: "utf8" });
    expect(stderr).toBe("");
    expect(JSON.parse(stdout)).toEqual([
      { name: shown, tests: "9", failures: "1", errors: "2", skipped: "1", time: "24.000" },
      [
        ["false completion", shown],
        ["error", shown],
        ["broken case", `a.yaml:3: ${shown}`],
      ],
    ]);
  });
});
