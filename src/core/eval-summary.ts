// The figures of one evaluation, or of two side by side. docs/evaluation.md says what each means.
import { chanceOfGain, type Interval, passInterval, sum, type Tally } from "./eval-statistics.js";
import type { Evaluation, Trial } from "./evals.js";

const NOISE_ABOVE = 0.05;

/** A variant of an evaluation. */
export interface Column {
  name: string;
  evaluation: Evaluation;
  trials: Trial[];
}

export interface VariantSummary extends Tally {
  name: string;
  trials: number;
  /** Of the graded trials. Absent, with its interval, if there are none. */
  passRate?: number;
  interval?: Interval;
  falseCompletions: number;
  errors: number;
  /** Not started, running or cancelled. */
  unfinished: number;
  /** Of all trials. Absent unless the price of each is known. */
  usd?: number;
  knownUsd: number;
  /** Of a graded trial. */
  mean?: { turns: number; inputTokens: number; outputTokens: number; seconds: number };
  /** Cases that both passed and failed. */
  flaky: string[];
  byTag: Record<string, Tally>;
  byCase: Record<string, Tally>;
}

export interface Comparison {
  baseline: string;
  variant: string;
  /** Those that were graded on both sides. Nothing else counts. */
  cases: number;
  /** The mean, over cases, of the variant's pass rate less the baseline's. */
  difference: number;
  pValue: number;
  isWithinNoise: boolean;
  better: string[];
  worse: string[];
}

export interface Summary {
  variants: VariantSummary[];
  comparisons: Comparison[];
}

/** Whether the last variant reached a threshold. */
export interface Gate {
  variant: string;
  threshold: number;
  /** Of all its trials, so that one which could not be graded never helps. */
  rate: number;
  /** The evaluation ran to its end, and had no broken case. */
  isComplete: boolean;
  passed: boolean;
}

export const isGraded = ({ state }: Trial) => state === "passed" || state === "failed";
export const isFalseCompletion = ({ state, status }: Trial) => state === "failed" && status === "completed";

export function columnsOf(evaluations: Evaluation[]): Column[] {
  return evaluations.flatMap((evaluation) =>
    evaluation.variants.map(({ name }) => ({
      name: evaluations.length === 1 ? name : `${evaluation.id}${name === "default" ? "" : ` ${name}`}`,
      evaluation,
      trials: evaluation.trials.filter(({ variant }) => variant === name),
    })),
  );
}

/** Variants are compared with the first. Of two runs with the same variants, each is compared with its earlier self. */
export function summarize(evaluations: Evaluation[]): Summary {
  const variants = columnsOf(evaluations).map(summarizeColumn);
  const [names, laterNames] = evaluations.map((each) => JSON.stringify(each.variants.map(({ name }) => name)));
  const half = variants.length / 2;
  const baselineOf = (index: number) => (names === laterNames ? variants[index - half] : index > 0 && variants[0]);
  const comparisons = variants.flatMap((variant, index) => {
    const baseline = baselineOf(index);
    return baseline ? [compare(baseline, variant)] : [];
  });
  return { variants, comparisons };
}

export function gateOf({ name, evaluation, trials }: Column, threshold: number): Gate {
  const { passed, graded } = tallyOf(trials);
  const rate = passed / Math.max(trials.length, 1);
  const isComplete = evaluation.status === "completed" && !evaluation.faults?.length;
  return { variant: name, threshold, rate, isComplete, passed: isComplete && graded > 0 && rate >= threshold };
}

export function trialsByCase(trials: Trial[]): Map<string, Trial[]> {
  return grouped(trials, (trial) => [trial.case]);
}

function grouped(trials: Trial[], keysOf: (trial: Trial) => string[]): Map<string, Trial[]> {
  const groups = new Map<string, Trial[]>();
  for (const trial of trials) {
    for (const key of new Set(keysOf(trial))) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)?.push(trial);
    }
  }
  return groups;
}

function tallyOf(trials: Trial[]): Tally {
  return { passed: trials.filter(({ state }) => state === "passed").length, graded: trials.filter(isGraded).length };
}

/** With no prototype, because a case may be named "constructor". */
const talliesOf = (groups: Map<string, Trial[]>): Record<string, Tally> =>
  Object.setPrototypeOf(Object.fromEntries([...groups].map(([key, trials]) => [key, tallyOf(trials)])), null);

function summarizeColumn({ name, evaluation, trials }: Column): VariantSummary {
  const graded = trials.filter(isGraded);
  const tally = tallyOf(graded);
  const byCase = talliesOf(trialsByCase(graded));
  const tags = new Map(evaluation.cases.map((each) => [each.name, each.tags]));
  const errors = trials.filter(({ state }) => state === "error").length;
  const spent = trials.flatMap(({ usage }) => usage ?? []);
  const knownUsd = sum(spent, ({ usd }) => usd ?? 0);
  const usages = graded.flatMap(({ usage }) => usage ?? []);
  const mean = (key: "turns" | "inputTokens" | "outputTokens" | "seconds") =>
    sum(usages, (usage) => usage[key]) / usages.length;
  return {
    name,
    trials: trials.length,
    ...tally,
    ...(graded.length > 0 && { passRate: tally.passed / tally.graded, interval: passInterval(Object.values(byCase)) }),
    falseCompletions: trials.filter(isFalseCompletion).length,
    errors,
    unfinished: trials.length - graded.length - errors,
    ...(spent.length > 0 && spent.every(({ usd }) => usd !== undefined) && { usd: knownUsd }),
    knownUsd,
    ...(usages.length > 0 && {
      mean: {
        turns: mean("turns"),
        inputTokens: mean("inputTokens"),
        outputTokens: mean("outputTokens"),
        seconds: mean("seconds"),
      },
    }),
    flaky: Object.entries(byCase).flatMap(([key, each]) => (each.passed > 0 && each.passed < each.graded ? key : [])),
    byTag: talliesOf(grouped(graded, (trial) => tags.get(trial.case) ?? [])),
    byCase,
  };
}

function compare(baseline: VariantSummary, variant: VariantSummary): Comparison {
  const pairs = Object.entries(baseline.byCase).flatMap(([name, before]) => {
    const after = variant.byCase[name];
    return after ? [{ name, before, after, gain: after.passed / after.graded - before.passed / before.graded }] : [];
  });
  const difference = sum(pairs, ({ gain }) => gain) / Math.max(pairs.length, 1);
  const pValue = chanceOfGain(pairs.map(({ before, after }) => (difference < 0 ? [after, before] : [before, after])));
  return {
    baseline: baseline.name,
    variant: variant.name,
    cases: pairs.length,
    difference,
    pValue,
    isWithinNoise: pValue > NOISE_ABOVE,
    better: pairs.filter(({ gain }) => gain > 0).map(({ name }) => name),
    worse: pairs.filter(({ gain }) => gain < 0).map(({ name }) => name),
  };
}
