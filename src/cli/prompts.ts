// Questions and approvals, answered in the terminal.

import { createInterface } from "node:readline/promises";
import { ApiError, type TenaxClient } from "../client.js";
import type { PendingItem, Resolution } from "../core/task.js";
import { oneLine } from "../core/text.js";
import { progressColors as colors, printable, say } from "./terminal.js";

const LABELS = { question: "Question", approval: "Approve", plan: "Approve", budget: "Budget" };

export function describePending({ kind, text }: PendingItem): string {
  return `${LABELS[kind]}: ${printable(text)}`;
}

const describeGrants = (rules: string[]) => printable(rules.map((rule) => oneLine(rule, 80)).join(", "));

export function howToAnswer(taskId: string, { id, kind, always }: PendingItem): string {
  const widely = always ? `, or --always for ${describeGrants(always)}` : "";
  const others =
    kind === "budget"
      ? "--deny, or --budget with new limits"
      : `--deny${widely}${kind === "plan" ? ", or --step for each step of your own" : ""}`;
  return `tenax answer ${taskId} --item ${id} ${kind === "question" ? '"your answer"' : `--approve (or ${others})`}`;
}

/** Asks until there is a response, from here or from anywhere else. False if the input has ended. It throws if the server has gone. */
export async function askInPlace(client: TenaxClient, taskId: string, item: PendingItem): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const over = new AbortController();
  let isSettled = false;
  let lost: unknown;
  terminal.on("SIGINT", () => process.kill(process.pid, "SIGINT")).on("close", () => over.abort());
  const watching = setInterval(async () => {
    try {
      isSettled = !(await client.get(taskId)).pending.some(({ id }) => id === item.id);
    } catch (error) {
      lost = error;
    }
    if (isSettled || lost) over.abort();
  }, 1000);
  try {
    const ask = async (prompt: string) => (await terminal.question(colors.bold(prompt), over)).trim();
    await client.resolve(taskId, item.id, await (item.kind === "question" ? readAnswer(ask) : readApproval(ask, item)));
    return true;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return true;
    if (!over.signal.aborted) throw error;
    say("");
    if (lost) throw lost;
    return isSettled;
  } finally {
    clearInterval(watching);
    terminal.close();
  }
}

type Ask = (prompt: string) => Promise<string>;

async function readAnswer(ask: Ask): Promise<Resolution> {
  const answer = await ask("Your answer: ");
  return answer ? { answer } : readAnswer(ask);
}

async function readApproval(ask: Ask, item: PendingItem): Promise<Resolution> {
  if (item.always) say(colors.dim(`a allows ${describeGrants(item.always)} for the rest of the task.`));
  const reply = await ask(
    item.kind === "budget" ? "As much again? [y/n] " : `Allow it? [y/n${item.always ? "/a" : ""}] `,
  );
  if (item.always && /^a(lways)?$/i.test(reply)) return { approve: true, always: true };
  if (/^y(es)?$/i.test(reply)) return { approve: true };
  if (!/^no?$/i.test(reply)) return readApproval(ask, item);
  if (item.kind === "budget") return { approve: false };
  return { approve: false, reason: (await ask("Why not, for the agent (optional): ")) || undefined };
}
