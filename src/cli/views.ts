// A task, in words.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { taskDirs } from "../computer/computer.js";
import { BUDGET_KINDS, formatAmount } from "../core/budget.js";
import type { Resolution, Step, Task, Used, Verifier } from "../core/task.js";
import { count, formatBytes, oneLine, paragraphs } from "../core/text.js";
import type { Usage, UsageTotals } from "../core/usage.js";
import type { Settings } from "../settings/settings.js";
import { describePending, howToAnswer } from "./prompts.js";
import { type Colors, paintStatus, printable } from "./terminal.js";

const MAX_LISTED_FILES = 20;
const VERIFIED: Record<Verifier, string> = {
  check: "its check passed",
  judge: "verified by the judge",
  steps: "every step was verified",
};

export function describeOutcome(resolution: Resolution): string {
  if ("answer" in resolution) return "answered";
  if ("budget" in resolution) return "given more budget";
  if (!resolution.approve) return "denied";
  return resolution.always
    ? "approved for the rest of the task"
    : resolution.steps
      ? "edited and approved"
      : "approved";
}

export function describeTask(colors: Colors, task: Task, settings: Settings): string {
  const { plan, usage, mark } = task;
  const labels = Object.entries(task.labels).map(([name, value]) => `${name}:${value}`);
  return paragraphs(
    `${colors.bold(task.id)}\n${printable(task.prompt)}`,
    plan && [`Plan: ${printable(plan.title)}`, ...plan.steps.map((step) => describeStep(colors, step))].join("\n"),
    task.used && ["Used:", ...task.used.map(describeUsed)].join("\n"),
    task.answer && printable(task.answer),
    ...task.pending.map((item) => `${describePending(item)}\n  ${howToAnswer(task.id, item)}`),
    [
      describeEnding(colors, task, settings),
      ...Object.entries(usage.byRole).map(([role, totals]) => `  ${role}: ${describeUsage(totals)}`),
      ...Object.entries(usage.byStep).map(([step, totals]) => `  step ${printable(step)}: ${describeUsage(totals)}`),
      `Budget: ${BUDGET_KINDS.map((kind) => formatAmount(kind, task.budget[kind])).join(", ")}`,
      mark && `Marked ${mark.right ? "right" : "wrong"}${mark.note ? `: ${printable(mark.note)}` : ""}`,
      task.owner && `Owner: ${printable(task.owner)}`,
      labels.length > 0 && `Labels: ${printable(labels.join(", "))}`,
      task.temporalUrl,
    ]
      .filter(Boolean)
      .join("\n"),
  );
}

const describeUsed = ({ kind, title, source }: Used) =>
  printable(`  ${kind}: ${oneLine(title, 120)}${source && source !== title ? ` (${oneLine(source, 200)})` : ""}`);

function describeStep(colors: Colors, { id, title, status, reason, agent }: Step): string {
  const why = reason ? `\n${" ".repeat(14)}${printable(oneLine(reason, 600))}` : "";
  return `  ${paintStatus(colors, status, status.padEnd(11))} ${printable(oneLine(`${id}. ${title}`, 200))}${agent ? colors.dim(` (${printable(agent)})`) : ""}${why}`;
}

function describeUsage({
  modelCalls,
  inputTokens,
  cachedTokens,
  outputTokens,
  usd,
  byRole = {},
}: UsageTotals & Partial<Usage>): string {
  const known = Object.values(byRole).reduce((sum, totals) => sum + (totals.usd ?? 0), 0);
  const unknown = `cost unknown${known > 0 ? `, and at least ${formatAmount("usd", known)}` : ""}`;
  const cached = cachedTokens > 0 ? ` (${cachedTokens} cached)` : "";
  const cost = usd === undefined ? unknown : formatAmount("usd", usd);
  return `${count(modelCalls, "model call")}, ${inputTokens} tokens in${cached}, ${outputTokens} out, ${cost}`;
}

export function describeCheckFiles(colors: Colors, { checkFilesChanged: paths = [] }: Task): string | undefined {
  if (paths.length === 0) return undefined;
  const lines = [
    colors.bold(
      `The task changed ${count(paths.length, "file")} that its check depends on. Review before you trust the check:`,
    ),
    ...paths.slice(0, MAX_LISTED_FILES).map((path) => `  ${printable(path)}`),
    ...(paths.length > MAX_LISTED_FILES ? ["  and more"] : []),
  ];
  return colors.yellow(lines.join("\n"));
}

/** The files, the status and what to do next. */
export function describeEnding(colors: Colors, task: Task, { home }: Settings): string {
  const { id, status, reason, verifiedBy, files } = task;
  const { workspace } = taskDirs(home.file("tasks"), id);
  const folder = existsSync(workspace) ? workspace : "";
  const listed = files.slice(0, MAX_LISTED_FILES);
  const why = reason ?? (verifiedBy && VERIFIED[verifiedBy]);
  return [
    files.length > 0 && "Files:",
    ...listed.map(({ path, size }) => `  ${printable(join(folder, path))} (${formatBytes(size)})`),
    files.length > listed.length && `  and more${folder && `, in ${folder}`}`,
    `${paintStatus(colors, status)}${why ? `: ${printable(why)}` : ""}`,
    describeCheckFiles(colors, task),
    task.repo !== undefined &&
      (files.length > 0 || status === "completed") &&
      `See the changes with \`tenax diff ${id}\`. Take them with \`tenax diff ${id} | git apply\`.`,
    status === "blocked" && `Go on with \`tenax resume ${id}\`, or with \`tenax send ${id} "what to do"\`.`,
    task.usage.modelCalls > 0 && colors.dim(describeUsage(task.usage)),
  ]
    .filter(Boolean)
    .join("\n");
}
