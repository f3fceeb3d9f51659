// The commands that are one call of the API each.

import type { TenaxClient } from "../client.js";
import { Refusal } from "../core/errors.js";
import { hasEnded, type PendingItem, type Resolution, type Task } from "../core/task.js";
import { count } from "../core/text.js";
import type { Settings } from "../settings/settings.js";
import { connect } from "./connection.js";
import { EXIT } from "./exit.js";
import { parseBudget, textOrStdin } from "./inputs.js";
import { describePending, howToAnswer } from "./prompts.js";
import { outputColors as colors, paintStatus, print, printJson, say } from "./terminal.js";
import { describeTask } from "./views.js";

interface Output {
  json?: boolean;
}

export interface AnswerOptions extends Output {
  item?: string;
  approve?: boolean;
  always?: boolean;
  step?: string[];
  deny?: boolean;
  budget?: string;
}

export async function withClient(settings: Settings, use: (client: TenaxClient, isOffline: boolean) => Promise<void>) {
  const { client, kind, close } = await connect(settings);
  await use(client, kind === "offline").finally(close);
  return EXIT.ok;
}

export function show(settings: Settings, id: string, { json }: Output): Promise<number> {
  return withClient(settings, async (client, isOffline) => {
    const task = await client.get(id);
    if (json) printJson(task);
    else print(describeTask(colors, task, settings));
    if (isOffline) warnIfStalled(task);
  });
}

export function remove(settings: Settings, ids: string[]): Promise<number> {
  return withClient(settings, async (client) => {
    // A slip in one id removes nothing.
    for (const id of ids) await client.get(id);
    for (const id of new Set(ids)) {
      await client.remove(id);
      say(`Removed ${id}.`);
    }
  });
}

export function control(
  settings: Settings,
  { json }: Output,
  change: (client: TenaxClient) => Promise<Task>,
): Promise<number> {
  return withClient(settings, async (client, isOffline) => {
    const task = await change(client);
    if (json) printJson(task);
    else print(`${task.id} ${paintStatus(colors, task.status)}`);
    for (const item of task.pending) say(`It still waits. ${describePending(item)}\n  ${howToAnswer(task.id, item)}`);
    if (isOffline) warnIfStalled(task);
  });
}

export function cancel(
  settings: Settings,
  id: string | undefined,
  { label, json }: Output & { label?: string[] },
): Promise<number> {
  if (id !== undefined && !label) return control(settings, { json }, (client) => client.cancel(id));
  if (id !== undefined || !label) throw new Refusal("invalid", "Give either a task's id or --label.");
  return withClient(settings, async (client) => {
    const result = await client.cancelAll(label);
    if (json) printJson(result);
    else print(`Cancelled ${count(result.cancelled.length, "task")}.`);
  });
}

export async function send(settings: Settings, id: string, text: string, options: Output): Promise<number> {
  const message = await textOrStdin(text);
  return control(settings, options, (client) => client.send(id, message));
}

export async function answer(settings: Settings, id: string, given: string | undefined, options: AnswerOptions) {
  const text = given && (await textOrStdin(given));
  return control(settings, options, async (client) => {
    const item = chooseItem(await client.get(id), options.item);
    return client.resolve(id, item.id, resolutionOf(item, text, options));
  });
}

function chooseItem({ id, status, pending }: Task, wanted: string | undefined): PendingItem {
  const [item, ...others] = pending.filter((each) => wanted === undefined || each.id === wanted);
  if (item && others.length === 0) return item;
  if (pending.length === 0) throw new Refusal("conflict", `The task is ${status}, and waits for no answer.`);
  throw new Refusal(
    "invalid",
    `Choose one of ${pending.map((each) => each.id).join(", ")} with --item. \`tenax show ${id}\` has their text.`,
  );
}

function resolutionOf(
  { kind }: PendingItem,
  text: string | undefined,
  { approve, always, deny, budget, step }: AnswerOptions,
): Resolution {
  if (step) return { approve: !deny, steps: step.map((title) => ({ title })) };
  if (budget) return { budget: parseBudget(budget) };
  if (kind === "question") {
    if (text && !approve && !always && !deny) return { answer: text };
    throw new Refusal("invalid", "The task asks a question. Give the answer as text.");
  }
  if (always) return { approve: true, always, reason: text };
  if (approve || deny) return { approve: Boolean(approve), reason: text };
  if (/^(y|yes|n|no)$/i.test(text ?? "")) return { approve: /^y/i.test(text ?? "") };
  throw new Refusal("invalid", "The task asks for approval. Give --approve or --deny.");
}

export function warnIfStalled({ id, status }: Task): void {
  if (!hasEnded(status)) say(`Tenax is not running. The task goes on with \`tenax watch ${id}\` or \`tenax serve\`.`);
}
