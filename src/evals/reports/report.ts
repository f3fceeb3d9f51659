// What a report says, in the words that the terminal, the HTML page and the JUnit file share.
import { formatAmount } from "../../core/budget.js";
import { describeChance, describePoints, percent } from "../../core/eval-numbers.js";
import type { Tally } from "../../core/eval-statistics.js";
import {
  type Column,
  type Comparison,
  columnsOf,
  type Gate,
  gateOf,
  isFalseCompletion,
  type Summary,
  summarize,
  type VariantSummary,
} from "../../core/eval-summary.js";
import type { Evaluation, Trial } from "../../core/evals.js";
import { count } from "../../core/text.js";

export interface Report extends Summary {
  evaluations: Evaluation[];
  /** In the order of `variants`. */
  columns: Column[];
  /** Cases of the last run that could not be read. */
  faults: string[];
  gate?: Gate;
}

/** A heading, then one cell for each variant. */
export type Row = [string, ...string[]];

export const NOTHING = "-";

export function reportOf(evaluations: Evaluation[], threshold?: number): Report {
  const columns = columnsOf(evaluations);
  const last = columns.at(-1);
  const gate = last && threshold !== undefined ? gateOf(last, threshold) : undefined;
  return { evaluations, columns, faults: last?.evaluation.faults ?? [], gate, ...summarize(evaluations) };
}

export const describeRate = ({ passRate }: VariantSummary) => (passRate === undefined ? NOTHING : percent(passRate));

export const describeInterval = ({ interval }: VariantSummary) =>
  interval ? `${percent(interval.low)} to ${percent(interval.high)}` : NOTHING;

const describeTally = (tally?: Tally) =>
  tally ? `${percent(tally.passed / tally.graded)} (${tally.passed}/${tally.graded})` : NOTHING;

export function describeSeconds(seconds: number): string {
  if (seconds < 100) return `${seconds.toFixed(1)} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function describeSize({ cases, repeats, variants }: Evaluation): string {
  const each = repeats > 1 ? `, ${repeats} times each` : "";
  return `${count(cases.length, "case")}${each}${variants.length > 1 ? `, in ${variants.length} variants` : ""}`;
}

export function describeOutcome(trial: Trial): string {
  return isFalseCompletion(trial) ? "false completion" : trial.state.replace("_", " ");
}

function describeCost({ usd, knownUsd }: VariantSummary): string {
  if (usd !== undefined) return formatAmount("usd", usd);
  return knownUsd > 0 ? `at least ${formatAmount("usd", knownUsd)}` : "unknown";
}

export function figureRows({ variants }: Report): Row[] {
  const row = (name: string, cellOf: (variant: VariantSummary) => string | number | undefined): Row => [
    name,
    ...variants.map((variant) => String(cellOf(variant) ?? NOTHING)),
  ];
  const whole = (amount: number) => Math.round(amount).toLocaleString("en-US");
  return [
    row("Pass rate", (each) => describeTally(each.graded > 0 ? each : undefined)),
    row("95% interval", describeInterval),
    row("False completions", (each) => each.falseCompletions),
    row("Errors", (each) => each.errors),
    ...(variants.some((each) => each.unfinished > 0) ? [row("Not finished", (each) => each.unfinished)] : []),
    row("Cost in all", describeCost),
    row("Tokens in per trial", ({ mean }) => mean && whole(mean.inputTokens)),
    row("Tokens out per trial", ({ mean }) => mean && whole(mean.outputTokens)),
    row("Turns per trial", ({ mean }) => mean?.turns.toFixed(1)),
    row("Time per trial", ({ mean }) => mean && describeSeconds(mean.seconds)),
  ];
}

export function tagRows({ variants }: Report): Row[] {
  const tags = [...new Set(variants.flatMap(({ byTag }) => Object.keys(byTag)))].sort();
  return tags.map((tag) => [tag, ...variants.map(({ byTag }) => describeTally(byTag[tag]))]);
}

export function describeComparison(comparison: Comparison): { headline: string; detail: string } {
  const [baseline, variant] = [comparison.baseline, comparison.variant].map((name) => `"${name}"`);
  const { cases, difference, pValue, isWithinNoise, better, worse } = comparison;
  if (cases === 0)
    return { headline: `${variant} cannot be compared with ${baseline}.`, detail: "No case was graded in both." };
  const moved = better.length + worse.length > 0;
  return {
    headline: isWithinNoise
      ? `${variant} against ${baseline}: ${moved ? "the difference is within noise" : "no difference"}.`
      : `${variant} did ${difference > 0 ? "better" : "worse"} than ${baseline}.`,
    detail:
      `${describePoints(difference)} points over the ${count(cases, "case")} graded in both (${describeChance(pValue)}).` +
      (isWithinNoise && moved ? " Chance alone could give this. More repeats or more cases would tell." : ""),
  };
}

export function describeGate({ variants }: Report, { variant, threshold, isComplete, passed }: Gate): string {
  const { trials = 0, passed: passes = 0, errors = 0 } = variants.at(-1) ?? {};
  const goal = `the threshold of ${Number((threshold * 100).toFixed(2))}%`;
  if (!isComplete) return `Cannot reach ${goal}: not every case has been run.`;
  const who = variants.length > 1 ? `the last variant, "${variant}", passed` : "passed";
  const note = errors > 0 ? ` ${count(errors, "error")} counted as not passed.` : "";
  return `${passed ? "Reached" : "Did not reach"} ${goal}: ${who} ${passes} of ${count(trials, "trial")}.${note}`;
}

/** Shows as escapes the characters that XML forbids, and those that reverse text. */
export function legibleMarkup(markup: unknown): string {
  return String(markup).replace(
    /[^\P{Cc}\n\r\t]|[\p{Cs}\ufffe\uffff\u202a-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
