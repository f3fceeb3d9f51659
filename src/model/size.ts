import { estimateTokens, IMAGE_TOKENS } from "../core/tokens.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import type { Message, ModelRequest } from "./model.js";
import { simplifySchema } from "./tool-schemas.js";

/** What a chat template adds around each message. */
const FRAME_TOKENS = 8;

export function tokensOfMessage(message: Message): number {
  const text = estimateTokens(message.text) + FRAME_TOKENS;
  if (message.role === "user") return text + (message.images?.length ?? 0) * IMAGE_TOKENS;
  if (message.role === "tool") return text + FRAME_TOKENS;
  const calls = message.calls.length > 0 ? estimateTokens(JSON.stringify(message.calls)) : 0;
  return text + calls + (message.echo ? estimateTokens(message.reasoning ?? "") : 0);
}

export const tokensOfMessages = (messages: Message[]): number =>
  messages.reduce((sum, message) => sum + tokensOfMessage(message), 0);

const ofTool = new WeakMap<ToolDefinition, number>();

export function tokensOfRequest({
  system,
  tools,
  messages,
}: Pick<ModelRequest, "system" | "tools" | "messages">): number {
  // Punctuation in JSON comes in runs, each of which is one token.
  for (const tool of tools)
    if (!ofTool.has(tool))
      ofTool.set(
        tool,
        estimateTokens(
          JSON.stringify({ ...tool, parameters: simplifySchema(tool.parameters) }).replace(/\W{2,}/g, ","),
        ),
      );
  return tools.reduce(
    (sum, tool) => sum + (ofTool.get(tool) ?? 0),
    estimateTokens(system) + tokensOfMessages(messages),
  );
}

/** The fewest tokens that any tokenizer makes of a request with this estimate. The best take two Chinese characters in one. */
export function fewestTokens(messages: Message[], estimate: number): number {
  const sum = (count: (message: Message) => number) => messages.reduce((total, message) => total + count(message), 0);
  const wide = sum(({ text }) => text.length - text.replace(/[\u0900-\uffff]+/g, "").length);
  // A server may count none of these.
  const doubtful = sum((message) => {
    if (message.role === "user") return (message.images?.length ?? 0) * IMAGE_TOKENS;
    return message.role === "assistant" && message.echo ? estimateTokens(message.reasoning ?? "") : 0;
  });
  return (estimate - doubtful - wide) * 0.55 + wide * 0.45;
}
