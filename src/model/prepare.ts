// Makes a request's conversation and tools fit one endpoint.

import { sha256 } from "../computer/hash.js";
import type { ImageRef } from "../core/images.js";
import { count, paragraphs } from "../core/text.js";
import type { ToolDefinition } from "../core/tool-definition.js";
import type { Message, ModelRequest } from "./model.js";
import type { WireImage, WireRequest } from "./protocols/protocol.js";
import type { Quirks } from "./quirks.js";
import { describeTools, withCallsAsText } from "./text-protocol.js";
import { wireName } from "./tool-names.js";
import { bareSchema, simplifySchema } from "./tool-schemas.js";

const MAX_TOOLS = 128;

export interface Prepared extends Pick<WireRequest, "system" | "messages" | "tools"> {
  notices: string[];
}

export interface Recipient {
  name: string;
  /** Marks the echoes that it made. */
  origin: string;
  quirks: Quirks;
}

export async function prepare(request: ModelRequest, recipient: Recipient): Promise<Prepared> {
  const { name, origin, quirks } = recipient;
  const notices: string[] = [];
  const tools = request.tools.slice(0, MAX_TOOLS).map((tool) => wireTool(tool, quirks));
  const surplus = request.tools.slice(MAX_TOOLS).map((tool) => tool.name);
  if (surplus.length > 0) {
    notices.push(
      `A model takes ${MAX_TOOLS} tools, so ${count(surplus.length, "tool")} were not offered: ${surplus.join(", ")}.`,
    );
  }

  const wireId = (id: string) => (quirks.needsShortIds && !/^[a-z\d]{9}$/i.test(id) ? sha256(id).slice(0, 9) : id);
  const messages: Message<WireImage>[] = [];
  for (const message of request.messages) {
    if (message.role === "tool")
      messages.push({
        ...message,
        callId: wireId(message.callId),
        text: message.text.trim() ? message.text : "(no output)",
      });
    else if (message.role === "user") {
      const { text, images } = message;
      messages.push(images ? await withImages(text, images, request, recipient, notices) : { role: "user", text });
    } else {
      const calls = message.calls.map((call) => ({ ...call, id: wireId(call.id), name: wireName(call.name) }));
      const isOwn = message.echo?.origin === origin && !quirks.withoutEchoes;
      const text = message.text || (calls.length > 0 ? "" : "(no text)");
      messages.push({ ...message, text, calls, echo: isOwn ? message.echo : undefined });
    }
  }
  if (!quirks.textTools || tools.length === 0) return { system: request.system, messages, tools, notices };
  notices.push(`${name} has no tool calling, so its tools are described and called in text, which is less reliable.`);
  return {
    system: paragraphs(request.system, describeTools(tools)),
    messages: withCallsAsText(messages),
    tools: [],
    notices,
  };
}

const simplified = new WeakMap<ToolDefinition, ToolDefinition>();

function wireTool(tool: ToolDefinition, { bareSchemas }: Quirks): ToolDefinition {
  const simple = simplified.get(tool) ?? {
    ...tool,
    name: wireName(tool.name),
    parameters: simplifySchema(tool.parameters),
  };
  simplified.set(tool, simple);
  return bareSchemas ? { ...simple, parameters: bareSchema(simple.parameters) } : simple;
}

async function withImages(
  text: string,
  images: ImageRef[],
  { images: source }: ModelRequest,
  { name, quirks }: Recipient,
  notices: string[],
): Promise<Message<WireImage>> {
  if (source && !quirks.blind && !quirks.withoutImages) {
    const load = async (image: ImageRef) => ({ mediaType: image.mediaType, base64: await source.base64(image) });
    return { role: "user", text, images: await Promise.all(images.map(load)) };
  }
  const cause = quirks.blind ? `${name} cannot see images` : `${name} refused an image`;
  const stand: string[] = [];
  for (const image of images) {
    const description = await source?.describe(image);
    stand.push(
      description
        ? `[The image ${image.name}, as another model describes it:]\n${description}`
        : `[The image ${image.name} cannot be shown to you. Do not guess at what it shows.]`,
    );
    notices.push(
      description
        ? `${cause}, so the vision model described ${image.name} to it.`
        : `${cause}, so it was not shown ${image.name}. It needs a vision role with a model that can.`,
    );
  }
  return { role: "user", text: paragraphs(text, ...stand) };
}
