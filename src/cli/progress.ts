import { describeActor } from "../core/callers.js";
import type { EventData, TaskEvent } from "../core/events.js";
import type { Step } from "../core/task.js";
import { oneLine, sliceText } from "../core/text.js";
import { progressColors as colors, paintStatus, printable, say } from "./terminal.js";
import { describeOutcome } from "./views.js";

const RESULT_CHARS = 120;
const ERROR_START_CHARS = 80;

const line = (text: string, max = 160) => printable(oneLine(text, max));

/** Tells a task's events on standard error, a line each. */
export class Progress {
  /** The model's last words. If nothing follows them they are the answer, which is printed apart. */
  private heldBack?: string;
  private live = { key: "", text: "" };
  private hasPrompt = false;

  show(event: TaskEvent): void {
    if (event.type === "delta") {
      this.showLive(event.data);
      return;
    }
    this.clearLive();
    const text = describe(event);
    const speaker = event.type === "message" && event.step === undefined && event.data.role;
    if (speaker === "assistant") this.heldBack = text;
    else if (speaker === "user" && !this.hasPrompt) this.hasPrompt = true;
    else if (text) {
      if (this.heldBack) say(this.heldBack);
      this.heldBack = undefined;
      say(event.step === undefined ? text : `${colors.dim(`[${line(event.step, 20)}]`)} ${text}`);
    }
  }

  clearLive(): void {
    if (this.live.text) process.stderr.write("\r\x1b[K");
    this.live = { key: "", text: "" };
  }

  /** In a terminal, the end of what is being written, on a line that is then wiped. */
  private showLive({ id, attempt, text }: EventData["delta"]): void {
    if (!process.stderr.isTTY) return;
    const key = `${id}/${attempt}`;
    // Half of the width, because a character may take two columns.
    const room = Math.floor((process.stderr.columns || 80) / 2) - 1;
    const flat = printable(text.replace(/\s+/g, " "));
    this.live = { key, text: sliceText((key === this.live.key ? this.live.text : "") + flat, -room) };
    process.stderr.write(`\r\x1b[K${colors.dim(this.live.text)}`);
  }
}

function describe({ type, data }: TaskEvent): string | undefined {
  switch (type) {
    case "message":
      return data.role === "user" ? colors.bold(`> ${line(data.text)}`) : line(data.text, 400);
    case "plan":
      return describePlan(data);
    case "step":
      return `${paintStatus(colors, data.status)} ${line(data.title)}${data.reason ? `: ${line(data.reason, 400)}` : ""}`;
    case "tool_call":
      return `${colors.cyan("→")} ${line(data.summary)}`;
    case "tool_result":
      // The steps' own events have said all that is in a plan's outcome.
      if (/^(terminate|planning)$/.test(data.name) && (!data.isError || /^Step /m.test(data.text))) return undefined;
      return `  ${data.isError ? colors.red(bothEndsOf(data.text)) : colors.dim(line(data.text, RESULT_CHARS))}`;
    case "resolved":
      if (!data.by || "withdrawn" in data) return undefined;
      return colors.dim(`  ${describeOutcome(data)} by ${line(describeActor(data.by))}`);
    case "notice":
      return colors.yellow(line(data.text, 400));
    case "status": {
      // A question or an approval has an event of its own.
      const isTimer = data.status === "waiting" && !data.reason?.startsWith("Waiting for ");
      return isTimer ? colors.yellow(line(data.reason ?? "", 400)) : undefined;
    }
    default:
      return undefined;
  }
}

/** A tool's refusal names its cause first, and a command's traceback names it last. */
function bothEndsOf(error: string): string {
  const whole = ERROR_START_CHARS + RESULT_CHARS;
  if (error.length <= whole) return line(error, whole);
  return `${line(sliceText(error, 0, ERROR_START_CHARS))} … ${line(sliceText(error, -RESULT_CHARS))}`;
}

function describePlan({ title, rationale, steps }: EventData["plan"]): string {
  const heading = [colors.bold(`Plan: ${line(title)}`), ...(rationale ? [colors.dim(line(rationale, 400))] : [])];
  return [...heading, ...steps.map((step) => `  ${describeStep(step)}`)].join("\n");
}

function describeStep({ id, title, needs, status, agent }: Step): string {
  const notes = [
    agent && line(agent),
    needs.length > 0 && `needs ${line(needs.join(", "))}`,
    status !== "not_started" && status,
  ];
  const note = notes.filter(Boolean).join("; ");
  return `${line(id)}. ${line(title)}${note && colors.dim(` (${note})`)}`;
}
