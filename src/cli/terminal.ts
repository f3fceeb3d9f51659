// What is written to the terminal. A model's or a command's text must not be able to move the cursor or set a title.
import pc from "picocolors";
import type { StepStatus, TaskStatus } from "../core/task.js";

const colorsFor = ({ isTTY }: NodeJS.WriteStream) => pc.createColors(Boolean(isTTY) && !process.env.NO_COLOR);
export const progressColors = colorsFor(process.stderr);
export const outputColors = colorsFor(process.stdout);
export type Colors = typeof outputColors;

/** Shows control characters, and those that reverse text, as their escapes. */
export function printable(text: string): string {
  const escaped = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, escaped);
}

/** Progress and advice. */
export function say(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** What was asked for. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

export function paintStatus(colors: Colors, status: TaskStatus | StepStatus, text: string = status): string {
  if (status === "completed") return colors.green(text);
  if (status === "failed") return colors.red(text);
  if (status === "blocked" || status === "waiting") return colors.yellow(text);
  return status === "running" || status === "in_progress" ? colors.cyan(text) : colors.dim(text);
}

export function localTime(time: string): string {
  const local = new Date(Date.parse(time) - new Date(time).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace("T", " ");
}
