// Asks a judge again when its reply holds no verdict.
import type { JsonObject } from "../core/json.js";
import { clipMiddle } from "../core/text.js";
import { verdictIn } from "../core/verdict.js";
import type { Message } from "./model.js";

const MAX_ASKS = 3;

/** `retries` are the unreadable replies so far, each with the reminder. What `ask` gives in place of text ends it. */
export async function askForVerdict<Stop extends object = never>(
  reminder: string,
  ask: (position: number, retries: Message[]) => Promise<string | Stop>,
): Promise<{ verdict?: JsonObject; stop?: Stop }> {
  const retries: Message[] = [];
  for (let position = 0; position < MAX_ASKS; position++) {
    const text = await ask(position, retries);
    if (typeof text !== "string") return { stop: text };
    const verdict = verdictIn(text);
    if (verdict) return { verdict };
    retries.push({ role: "assistant", text: clipMiddle(text, 600), calls: [] }, { role: "user", text: reminder });
  }
  return {};
}
