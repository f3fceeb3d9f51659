// A task's parts as Markdown for a chat.
import { fenced } from "../../core/chat-split.js";
import type { EventData } from "../../core/events.js";
import type { PendingItem, StepStatus } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import { clip, oneLine, paragraphs } from "../../core/text.js";
import type { Words } from "./words.js";

const STEP_MARKS: Record<StepStatus, string> = {
  not_started: "⬜",
  in_progress: "⏳",
  completed: "✅",
  blocked: "⛔",
  failed: "❌",
  skipped: "⏭️",
  cancelled: "⏹️",
};

/** Text from a tool or a person, in which nothing is markup. */
export const code = (text: string, max: number): string => `\`${oneLine(text, max).replaceAll("`", "'")}\``;

export const quoted = (text: string): string => clip(text, 1000).replace(/^/gm, "> ");

export const linkTo = (page: string | undefined, words: Words) => page && `[${words.openPage}](${page})`;

export function planText({ state: { plan } }: TaskRecord): string | undefined {
  if (!plan) return undefined;
  const steps = plan.steps.map(
    ({ title, status, reason }, at) =>
      `${STEP_MARKS[status]} ${at + 1}. ${oneLine(title, 120)}${reason ? ` (${oneLine(reason, 120)})` : ""}`,
  );
  return paragraphs(`**${oneLine(plan.title, 120)}**`, plan.rationale && clip(plan.rationale, 600), steps.join("\n"));
}

export const openCall = (summary: string): string => `⏳ ${code(summary, 120)}`;

export const stoppedCall = (summary: string, words: Words): string => `⏹️ ${code(summary, 120)} ${words.stopped}`;

export const endedCall = (summary: string, { text, isError }: EventData["tool_result"]): string =>
  `${isError ? "❌" : "✅"} ${code(summary, 120)}${text.trim() ? ` → ${code(text, 160)}` : ""}`;

export function statusLine({ status, state }: TaskRecord, words: Words): string {
  const [item] = state.pending;
  if (item) return words.waitsFor[item.kind];
  return words.status[status] + (state.reason ? words.colon + oneLine(state.reason, 300) : "");
}

export function describeTask(task: TaskRecord, words: Words, page: string | undefined): string {
  return paragraphs(`${words.task(task.id)} · ${statusLine(task, words)}`, planText(task), linkTo(page, words));
}

export function questionText({ kind, text, diff }: PendingItem, words: Words): string {
  const isExact = kind === "approval" || kind === "plan";
  return paragraphs(`**${words.asks[kind]}**`, isExact ? fenced(text) : text, diff && fenced(diff, "diff"));
}

export function outcomeText(resolved: EventData["resolved"], words: Words): string {
  if ("withdrawn" in resolved) return words.withdrawn;
  const by = resolved.by?.name;
  return "approve" in resolved && !resolved.approve ? words.denied(by) : words.approved(by);
}
