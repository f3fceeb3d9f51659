// Where an evaluation's report goes, and the exit code that it earns.
import { closeSync, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { codeOf, Refusal } from "../core/errors.js";
import { htmlOf } from "../evals/reports/html.js";
import { junitOf } from "../evals/reports/junit.js";
import type { Report } from "../evals/reports/report.js";
import { describeReport } from "./evaluation-views.js";
import { EXIT } from "./exit.js";
import { outputColors, print, printable, printJson, say } from "./terminal.js";

const IN_THE_WAY = "a file is in the place of its folder";
const CAUSES: Record<string, string> = { EEXIST: IN_THE_WAY, ENOTDIR: IN_THE_WAY, EISDIR: "it is a folder" };

export interface ReportOptions {
  threshold?: number;
  html?: string;
  junit?: string;
  json?: boolean;
}

/** Before the run, which may take hours. It makes their folders, and leaves the files as they are. */
export function checkReportPaths({ html, junit }: ReportOptions): void {
  if (html && junit && resolve(html) === resolve(junit))
    throw new Refusal("invalid", "--html and --junit name the same file.");
  for (const path of [html, junit]) {
    if (path === undefined) continue;
    writing(path, () => {
      const isNew = !existsSync(path);
      closeSync(openSync(path, "a"));
      if (isNew) rmSync(path);
    });
  }
}

export function deliver(report: Report, options: ReportOptions): void {
  const { evaluations, variants, comparisons, gate } = report;
  const runs = evaluations.length === 1 ? evaluations[0] : { evaluations };
  if (options.json) printJson({ ...runs, summary: { variants, comparisons, gate } });
  else print(describeReport(outputColors, report));
  writeReports(report, options);
}

export function writeReports(report: Report, { html, junit }: ReportOptions): void {
  for (const [path, render] of [
    [html, htmlOf],
    [junit, junitOf],
  ] as const) {
    if (path === undefined) continue;
    writing(path, () => writeFileSync(path, render(report)));
    say(`Wrote ${printable(path)}`);
  }
}

export function exitCodeOfReport({ evaluations, variants, faults, gate }: Report): number {
  if (faults.length > 0) return EXIT.usage;
  const wasMeasured = evaluations.at(-1)?.status === "completed" && variants.every(({ graded }) => graded > 0);
  return (gate?.passed ?? wasMeasured) ? EXIT.ok : EXIT.failed;
}

function writing(path: string, write: () => void): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    write();
  } catch (error) {
    const code = codeOf(error) ?? "";
    throw new Refusal("invalid", `Cannot write the report ${path} (${CAUSES[code] ?? code}).`);
  }
}
