import type { MediaType } from "../../core/images.js";
import type { Effort } from "../../core/roles.js";
import type { ToolDefinition } from "../../core/tool-definition.js";
import type { ModelSettings } from "../../settings/models.js";
import type { Assembler } from "../assembler.js";
import type { Message } from "../model.js";
import type { Quirks } from "../quirks.js";

export interface WireImage {
  mediaType: MediaType;
  base64: string;
}

/** A request in which all is fit for this endpoint: names, schemas, images, and only its own echoes. */
export interface WireRequest {
  system: string;
  messages: Message<WireImage>[];
  tools: ToolDefinition[];
  mustCall?: boolean;
  effort?: Effort;
  maxTokens?: number;
  headers: Record<string, string>;
  signal: AbortSignal;
  quirks: Quirks;
  /** The fields that a request can do without, less those that were refused. If an error names one, it goes too. */
  optional<Fields extends object>(fields: Fields): Partial<Fields>;
}

/** Sends one request and feeds the answer to `reply`. It throws a `ProviderError` for an error of the endpoint's. */
export type Send = (request: WireRequest, reply: Assembler) => Promise<void>;
export type Connect = (settings: ModelSettings) => Send;

export const dataUrl = ({ mediaType, base64 }: WireImage) => `data:${mediaType};base64,${base64}`;

/** Anthropic and Bedrock take results and the user's words in one message, and no two messages of one role in a row. */
export function alternate<Block>(
  messages: Message<WireImage>[],
  blocksOf: (message: Message<WireImage>) => Block[],
): { role: "user" | "assistant"; content: Block[] }[] {
  const turns: { role: "user" | "assistant"; content: Block[] }[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...blocksOf(message));
    else turns.push({ role, content: blocksOf(message) });
  }
  return turns;
}
