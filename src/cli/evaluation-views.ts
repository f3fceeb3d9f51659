// An evaluation, in a terminal.
import { isFalseCompletion, summarize, trialsByCase } from "../core/eval-summary.js";
import type { Evaluation, Trial } from "../core/evals.js";
import { count, oneLine, paragraphs } from "../core/text.js";
import {
  describeComparison,
  describeGate,
  describeOutcome,
  describeRate,
  describeSize,
  figureRows,
  type Report,
  tagRows,
} from "../evals/reports/report.js";
import { type Colors, paintStatus, printable } from "./terminal.js";

const MAX_LISTED_FAILURES = 30;
/** What takes two columns: East Asian scripts, their punctuation, and emoji. */
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]|\ufe0f/u;
const graphemes = new Intl.Segmenter();

const words = (text: string, max = 200) => printable(oneLine(text, max));

function widthOf(text: string): number {
  return [...graphemes.segment(text)].reduce((width, { segment }) => width + (WIDE.test(segment) ? 2 : 1), 0);
}

/** `paint` gets each cell once it is padded. */
function table(rows: string[][], paint: (cell: string, row: number, column: number) => string): string {
  const cells = rows.map((row) => row.map((cell) => words(cell, 60)));
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => widthOf(row[column] ?? ""))));
  const pad = (cell: string, column: number) =>
    column === widths.length - 1 ? cell : cell + " ".repeat((widths[column] ?? 0) - widthOf(cell) + 3);
  return cells.map((row, at) => row.map((cell, column) => paint(pad(cell, column), at, column)).join("")).join("\n");
}

export function describeReport(colors: Colors, report: Report): string {
  const { evaluations, variants, comparisons, faults, gate } = report;
  const names = variants.map(({ name }) => name);
  const head = names.join() === "default" ? [] : [["", ...names]];
  const figures = [...head, ...figureRows(report)];
  const tags = tagRows(report);
  // One table, so that the tags stand under their variants.
  const lines = table([...figures, ...tags], (cell, row) => (row < head.length ? colors.bold(cell) : cell)).split("\n");
  return paragraphs(
    evaluations.map((each) => describeHeading(colors, each)).join("\n"),
    describeFailures(colors, report),
    lines.slice(0, figures.length).join("\n"),
    tags.length > 0 && [colors.bold("By tag"), ...lines.slice(figures.length)].join("\n"),
    variants
      .filter(({ flaky }) => flaky.length > 0)
      .map(({ name, flaky }) => `Flaky${variants.length > 1 ? ` in ${words(name)}` : ""}: ${list(flaky)}`)
      .join("\n"),
    ...comparisons.map((comparison) => {
      const { headline, detail } = describeComparison(comparison);
      const { better, worse } = comparison;
      return [
        colors.bold(words(headline, 500)),
        detail,
        ...(better.length > 0 ? [`  ${colors.green("Better:")} ${list(better)}`] : []),
        ...(worse.length > 0 ? [`  ${colors.red("Worse:")}  ${list(worse)}`] : []),
      ].join("\n");
    }),
    faults.length > 0 && describeBroken(colors, faults),
    gate && (gate.passed ? colors.green : colors.red)(words(describeGate(report, gate), 500)),
  );
}

const list = (names: string[]) => names.map((name) => words(name)).join(", ");

export function describeHeading(colors: Colors, evaluation: Evaluation): string {
  const { id, name, status } = evaluation;
  return `${colors.bold(words(name))}  ${id}  ${describeSize(evaluation)}  ${paintStatus(colors, status)}`;
}

export function describeBroken(colors: Colors, faults: string[]): string {
  const heading = colors.red(`Left out, as broken: ${count(faults.length, "case")}`);
  return [heading, ...faults.map((fault) => `  ${words(fault, 2000)}`)].join("\n");
}

/** One trial of each case and variant that went wrong, false completions first. */
function describeFailures(colors: Colors, { columns }: Report): string {
  const failures = columns.flatMap(({ name, trials }) =>
    [...trialsByCase(trials).values()].flatMap((own) => {
      const wrong = own.filter(({ state }) => state === "failed" || state === "error");
      const trial = wrong.find(isFalseCompletion) ?? wrong[0];
      const notes = [columns.length > 1 && name, own.length > 1 && `${wrong.length} of ${own.length} trials`];
      return trial ? [{ trial, notes }] : [];
    }),
  );
  failures.sort((a, b) => Number(isFalseCompletion(b.trial)) - Number(isFalseCompletion(a.trial)));
  const lines = failures.slice(0, MAX_LISTED_FAILURES).map(({ trial, notes }) => {
    const faults = trial.faults.slice(0, 3).map((fault) => `\n    ${colors.dim(words(fault))}`);
    return describeTrial(colors, trial, notes) + faults.join("");
  });
  const more = failures.length - lines.length;
  return [...lines, ...(more > 0 ? [`And ${more} more, which --html and --json list.`] : [])].join("\n");
}

function describeTrial(colors: Colors, trial: Trial, notes: (string | false)[]): string {
  const paint = trial.state === "passed" ? colors.green : trial.state === "failed" ? colors.red : colors.yellow;
  const note = notes.filter(Boolean).join("; ");
  const parts = [paint(describeOutcome(trial)), words(trial.case) + (note && ` (${words(note)})`), trial.taskId];
  return parts.filter(Boolean).join("  ");
}

export function describeProgress(colors: Colors, evaluation: Evaluation, trial: Trial, done: number): string {
  const { trials, variants, repeats } = evaluation;
  const counter = colors.dim(`[${String(done).padStart(String(trials.length).length)}/${trials.length}]`);
  const notes = [variants.length > 1 && trial.variant, repeats > 1 && `trial ${trial.repeat}`];
  const [fault] = trial.faults;
  return `${counter} ${describeTrial(colors, trial, notes)}${fault ? `  ${colors.dim(words(fault, 160))}` : ""}`;
}

export function describeList(colors: Colors, evaluations: Evaluation[]): string {
  const rows = evaluations.map((evaluation) => {
    const { id, name, status, createdAt, trials } = evaluation;
    const { variants } = summarize([evaluation]);
    const done = variants.reduce((sum, { graded, errors }) => sum + graded + errors, 0);
    const time = new Date(createdAt).toLocaleString("sv-SE").slice(0, 16);
    const rates = variants.map((each) => `${each.name === "default" ? "" : `${each.name} `}${describeRate(each)}`);
    return [id, status, time, name, `${done}/${trials.length}`, rates.join("; ")];
  });
  return table([["ID", "STATUS", "STARTED", "SUITE", "TRIALS", "PASS RATE"], ...rows], (cell, row, column) => {
    const status = evaluations[row - 1]?.status;
    if (!status) return colors.dim(cell);
    return column === 1 ? paintStatus(colors, status, cell) : cell;
  });
}
