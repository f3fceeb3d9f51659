// A report as one HTML file, with no script and no request. `html` escapes every value that is put in.
import { html, raw } from "hono/html";
import { type Comparison, trialsByCase, type VariantSummary } from "../../core/eval-summary.js";
import type { Evaluation, Trial } from "../../core/evals.js";
import { count } from "../../core/text.js";
import { STYLE } from "./html-style.js";
import {
  describeComparison,
  describeGate,
  describeInterval,
  describeOutcome,
  describeRate,
  describeSize,
  figureRows,
  legibleMarkup,
  NOTHING,
  type Report,
  tagRows,
} from "./report.js";

/** A sign as well as a colour, for those who do not see colours. */
const MARKS: Record<string, [sign: string, style: string]> = {
  passed: ["✓", "good"],
  failed: ["✕", "bad"],
  "false completion": ["!", "false"],
  error: ["?", "warn"],
};

interface CaseRow {
  name: string;
  /** For each variant. */
  trials: Trial[][];
  anchor?: string;
}

export function htmlOf(report: Report): string {
  const { evaluations, variants, comparisons, faults, gate } = report;
  const title = [...new Set(evaluations.map(({ name }) => name))].join(" and ") || "No case ran";
  const cases = casesOf(report);
  const failures = cases.filter(({ anchor }) => anchor);
  const tags = tagRows(report);
  const outcomes = new Set(evaluations.flatMap(({ trials }) => trials.map(describeOutcome)));
  const legend = [...outcomes].map((outcome) => html`<span>${mark(outcome)} ${outcome}</span>`);
  const flaky = new Set(variants.flatMap((variant) => variant.flaky));
  const caseRows = cases.map(({ name, trials, anchor }) => [
    html`${anchor ? html`<a href="#${anchor}">${name}</a>` : name}${flaky.has(name) && html` <small>flaky</small>`}`,
    ...trials.map((own) => (own.length > 0 ? own.map((trial) => mark(describeOutcome(trial))) : NOTHING)),
  ]);
  return legibleMarkup(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}: Tenax evaluation</title>
<style>${raw(STYLE)}</style>
</head>
<body>
<header><h1>${title}</h1>${evaluations.map(runLine)}</header>
<main>
<div class="variants">${variants.map((variant) => variantCard(variant, variants.length > 1))}</div>
${gate && notice(gate.passed ? "good" : "bad", describeGate(report, gate))}
${faults.length > 0 && notice("bad", `${count(faults.length, "broken case")} did not run.`, faults.map(pre))}
${comparisons.map(comparisonCard)}
${cases.length > 0 && html`<h2>Figures</h2>${table(report, "Figure", figureRows(report))}`}
${tags.length > 0 && html`<h2>By tag</h2>${table(report, "Tag", tags)}`}
${cases.length > 0 && html`<h2>Cases</h2><p class="legend soft">${legend}</p>${table(report, "Case", caseRows)}`}
${failures.length > 0 && html`<h2>What went wrong</h2>${failures.map((each) => failureCard(report, each))}`}
</main>
<footer>
<p>A false completion is a task that said it was completed, and was wrong. An error is a trial that could not be run or graded, and is in no pass rate.</p>
<p>The interval is where the pass rate on further cases of this kind probably lies. To see what a trial did, run <code>tenax show TASK</code>.</p>
</footer>
</body>
</html>
`);
}

function casesOf({ evaluations, columns }: Report): CaseRow[] {
  const groups = columns.map(({ trials }) => trialsByCase(trials));
  return [...new Set(evaluations.flatMap(({ cases }) => cases.map(({ name }) => name)))].map((name, index) => {
    const trials = groups.map((group) => group.get(name) ?? []);
    return { name, trials, anchor: trials.flat().some(wentWrong) ? `case-${index + 1}` : undefined };
  });
}

const wentWrong = ({ state }: Trial) => state === "failed" || state === "error";
const pre = (text: string) => html`<pre>${text}</pre>`;

function mark(outcome: string) {
  const [sign, style] = MARKS[outcome] ?? ["·", ""];
  return html`<span class="mark ${style}" role="img" title="${outcome}">${sign}</span>`;
}

function notice(tone: string, headline: string, body?: unknown) {
  return html`<section class="card notice ${tone}"><h3>${headline}</h3>${body}</section>\n`;
}

function runLine(evaluation: Evaluation) {
  const { id, status, createdAt } = evaluation;
  const state = status !== "completed" && html` · <b class="tone warn">${status}</b>`;
  return html`<p class="soft">${describeSize(evaluation)} · <time>${createdAt.slice(0, 16).replace("T", " ")} UTC</time> · <code>${id}</code>${state}</p>`;
}

function variantCard(variant: VariantSummary, isOneOfSeveral: boolean) {
  const { name, passRate = 0, interval, passed, graded, falseCompletions, errors } = variant;
  const at = (share: number) => `${(share * 100).toFixed(1)}%`;
  return html`<section class="card">
<h3>${isOneOfSeveral || name !== "default" ? name : "Pass rate"}</h3>
<p><span class="rate">${describeRate(variant)}</span> <span class="soft">${passed} of ${count(graded, "graded trial")}</span></p>
${
  interval &&
  html`<div class="scale"><span style="left:${at(interval.low)};width:${at(interval.high - interval.low)}"></span><b style="left:${at(passRate)}"></b></div>
<p class="soft">95% interval: ${describeInterval(variant)}</p>`
}
<p><span class="${falseCompletions > 0 ? "tone bad" : "soft"}">${count(falseCompletions, "false completion")}</span>${errors > 0 && html` · <span class="tone warn">${count(errors, "error")}</span>`}</p>
</section>`;
}

function comparisonCard(comparison: Comparison) {
  const { isWithinNoise, difference, better, worse } = comparison;
  const { headline, detail } = describeComparison(comparison);
  const list = (label: string, tone: string, names: string[]) =>
    names.length > 0 && html`<p><b class="tone ${tone}">${label} (${names.length})</b> ${names.join(", ")}</p>`;
  const body = html`<p class="soft">${detail}</p>${list("Better", "good", better)}${list("Worse", "bad", worse)}`;
  return notice(isWithinNoise ? "" : difference > 0 ? "good" : "bad", headline, body);
}

function table({ variants }: Report, corner: string, rows: unknown[][]) {
  const headings = variants.map(({ name }) => html`<th scope="col">${variants.length > 1 ? name : "Result"}</th>`);
  const lines = rows.map(
    ([name, ...cells]) => html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>\n`,
  );
  return html`<div class="card table"><table>
<thead><tr><th scope="col">${corner}</th>${headings}</tr></thead>
<tbody>${lines}</tbody></table></div>`;
}

function failureCard({ columns }: Report, { name, trials, anchor }: CaseRow) {
  const entries = columns.flatMap((column, index) =>
    (trials[index] ?? []).filter(wentWrong).map((trial) => {
      const where = [columns.length > 1 && column.name, column.evaluation.repeats > 1 && `trial ${trial.repeat}`];
      const outcome = describeOutcome(trial);
      return html`<div class="trial"><p>${mark(outcome)} ${[outcome, ...where].filter(Boolean).join(" · ")} <code class="soft">${trial.taskId}</code></p>${trial.faults.map(pre)}</div>`;
    }),
  );
  return html`<section class="card notice failure" id="${anchor}"><h3>${name}</h3>${entries}</section>\n`;
}
