// A report as JUnit XML: a test suite for each variant, and a test for each trial.
import { html as xml } from "hono/html";
import { sum } from "../../core/eval-statistics.js";
import type { Trial } from "../../core/evals.js";
import { oneLine } from "../../core/text.js";
import { describeOutcome, legibleMarkup, type Report } from "./report.js";

interface Test {
  name: string;
  seconds: number;
  result?: { element: "failure" | "error" | "skipped"; type: string; faults: string[] };
  output?: string;
}

export function junitOf({ evaluations, columns, faults }: Report): string {
  const name = evaluations.at(-1)?.name ?? "tenax";
  const suites = columns.map(({ name, evaluation, trials }) => ({
    name: `${evaluation.name} (${name})`,
    tests: trials.map((trial) => testOf(trial, evaluation.repeats)),
  }));
  if (faults.length > 0) suites.push({ name: `${name} (broken cases)`, tests: faults.map(testOfBroken) });
  const elements = suites.map(
    (suite) => xml`  <testsuite name="${suite.name}" ${totalsOf(suite.tests)}>
${suite.tests.map((test) => elementOf(test, suite.name))}  </testsuite>\n`,
  );
  return legibleMarkup(xml`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="${name}" ${totalsOf(suites.flatMap(({ tests }) => tests))}>
${elements}</testsuites>\n`);
}

function testOf(trial: Trial, repeats: number): Test {
  const { state, faults, taskId, status, usage } = trial;
  const element = state === "failed" ? "failure" : state === "error" ? "error" : "skipped";
  return {
    name: repeats > 1 ? `${trial.case} #${trial.repeat}` : trial.case,
    seconds: usage?.seconds ?? 0,
    result: state === "passed" ? undefined : { element, type: describeOutcome(trial), faults },
    output: taskId && `Task ${taskId}${status ? `: ${status}` : ""}`,
  };
}

function testOfBroken(fault: string): Test {
  const name = /^.*?:\d+/.exec(fault)?.[0] ?? fault;
  return { name, seconds: 0, result: { element: "error", type: "broken case", faults: [fault] } };
}

function totalsOf(tests: Test[]) {
  const amount = (element: string) => tests.filter(({ result }) => result?.element === element).length;
  const time = sum(tests, ({ seconds }) => seconds).toFixed(3);
  return xml`tests="${tests.length}" failures="${amount("failure")}" errors="${amount("error")}" skipped="${amount("skipped")}" time="${time}"`;
}

function elementOf({ name, seconds, result, output }: Test, suite: string) {
  return xml`    <testcase classname="${suite}" name="${name}" time="${seconds.toFixed(3)}">${result && resultOf(result)}${output && xml`<system-out>${output}</system-out>`}</testcase>\n`;
}

function resultOf({ element, type, faults }: NonNullable<Test["result"]>) {
  if (element === "skipped") return xml`<skipped message="${type}"/>`;
  return xml`<${element} type="${type}" message="${oneLine(faults[0] ?? type, 300)}">${faults.join("\n")}</${element}>`;
}
