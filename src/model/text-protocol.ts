// Tools for a model that has no tool calling: described in the prompt, called and answered in text.

import { paragraphs } from "../core/text.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import type { Message } from "./model.js";

export const CALL_FORMAT = '<tool_call>\n{"name": "the tool", "arguments": {"argument": "value"}}\n</tool_call>';

export function describeTools(tools: ToolDefinition[]): string {
  return paragraphs(
    `You have these tools:\n${tools.map((tool) => JSON.stringify(tool)).join("\n")}`,
    `To call one, end your reply with this block, and wait for the result. Never write a result yourself.\n${CALL_FORMAT}`,
  );
}

export function withCallsAsText<Image>(messages: Message<Image>[]): Message<Image>[] {
  const flat: Message<Image>[] = [];
  for (const message of messages) {
    if (message.role === "assistant") {
      const blocks = message.calls.map(
        ({ name, arguments: args }) => `<tool_call>\n${JSON.stringify({ name, arguments: args })}\n</tool_call>`,
      );
      flat.push({ role: "assistant", text: paragraphs(message.text, ...blocks), calls: [] });
      continue;
    }
    const text = message.role === "user" ? message.text : `Result of the call:\n${message.text}`;
    const images = message.role === "user" ? message.images : undefined;
    const last = flat.at(-1);
    if (last?.role === "user") flat[flat.length - 1] = { role: "user", text: paragraphs(last.text, text), images };
    else flat.push({ role: "user", text, images });
  }
  return flat;
}
