import { describeActor } from "../core/callers.js";
import type { TaskEvent } from "../core/events.js";
import type { Task } from "../core/task.js";
import { escapeMarkdown, formatBytes, oneLine, paragraphs } from "../core/text.js";
import type { Journal } from "../store/journal.js";

export const EXPORT_FORMATS = ["markdown", "jsonl"] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

const PAGE = 100;

/** The task and then its events up to `lastEvent`, a page at a time. */
export async function* exportTask(
  journal: Journal,
  task: Task,
  lastEvent: number,
  format: ExportFormat,
): AsyncGenerator<string> {
  const isJson = format === "jsonl";
  yield isJson ? `${JSON.stringify({ type: "task", data: task })}\n` : `${headOf(task)}\n`;
  for (let after = 0; after < lastEvent; after += PAGE) {
    const page = await journal.events(task.id, after, Math.min(PAGE, lastEvent - after));
    if (page.length === 0) throw new Error("The task was removed while it was exported.");
    yield page
      .map(({ id, event }) => (isJson ? `${JSON.stringify({ id, ...event })}\n` : `\n${sectionOf(id, event)}\n`))
      .join("");
  }
}

/** Within a line of Tenax's own. */
const inline = (text: string) => escapeMarkdown(oneLine(text, 2000)).replace(/[#$]/g, "\\$&");

/** As it is, in a fence that it cannot close. */
function block(text: string | undefined, language = "text"): string | undefined {
  if (!text) return undefined;
  let longest = 2;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

const json = (value: unknown) => block(JSON.stringify(value, null, 2), "json");
const withReason = ({ status, reason }: { status: string; reason?: string }) =>
  inline(reason ? `${status}: ${reason}` : status);

function stepsOf({ steps }: NonNullable<Task["plan"]>): string {
  return steps.map((step) => `- Step ${inline(step.id)}: ${inline(step.title)} (${withReason(step)})`).join("\n");
}

function headOf(task: Task): string {
  const { usage, forkedFrom, plan, files } = task;
  const cost = usage.usd === undefined ? "" : `, \\$${usage.usd.toFixed(4)}`;
  const facts = [
    `Status: ${withReason(task)}`,
    task.verifiedBy && `Verified by: ${task.verifiedBy}`,
    task.owner && `Owner: ${inline(task.owner)}`,
    `Created: ${task.createdAt}`,
    task.endedAt && `Ended: ${task.endedAt}`,
    forkedFrom && `Forked from: ${forkedFrom.task}, after event ${forkedFrom.afterEvent}`,
    ...Object.entries(task.labels).map(([name, value]) => `Label: ${inline(`${name}:${value}`)}`),
    `Usage: ${usage.modelCalls} model calls, ${usage.inputTokens} tokens in, ${usage.outputTokens} out${cost}`,
  ];
  const section = (title: string, body: string | false | undefined) => body && `## ${title}\n\n${body}`;
  return paragraphs(
    `# Task ${task.id}`,
    facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join("\n"),
    section("Prompt", block(task.prompt)),
    section("Answer", block(task.answer)),
    section("Output", json(task.output)),
    section("Plan", plan && stepsOf(plan)),
    section("Files", files.map(({ path, size }) => `- File ${inline(path)} (${formatBytes(size)})`).join("\n")),
    "## Events",
  );
}

function sectionOf(id: number, event: TaskEvent): string {
  const [title, ...parts] = describe(event);
  const step = event.step === undefined ? "" : `, step ${inline(event.step)}`;
  return paragraphs(`### Event ${id}: ${title}`, `${event.at}${step}`, ...parts);
}

function describe({ type, data }: TaskEvent): [title: string, ...parts: (string | undefined)[]] {
  switch (type) {
    case "status":
      return [data.status, block(data.reason)];
    case "plan":
      return [`plan ${data.revision}`, `Title: ${inline(data.title)}`, block(data.rationale), stepsOf(data)];
    case "step":
      return [`step ${inline(data.status)}`, `Title: ${inline(data.title)}`, block(data.reason)];
    case "message":
      return [data.role, data.reasoning && `Reasoning:\n\n${block(data.reasoning)}`, block(data.text)];
    case "tool_call":
      return [`call of ${inline(data.name)}`, `Call ${inline(data.id)}`, json(data.arguments)];
    case "tool_result":
      return [
        `${data.isError ? "error" : "result"} of ${inline(data.name)}`,
        `Call ${inline(data.id)}`,
        block(data.text),
      ];
    case "pending":
      return [`${data.kind} asked`, block(data.text)];
    case "resolved":
      return [data.by ? `response by ${inline(describeActor(data.by))}` : "response", json(data)];
    default:
      return [type, block(data.text)];
  }
}
