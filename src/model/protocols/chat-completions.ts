// OpenAI's Chat Completions, as Azure and nearly every other server speak it.
import OpenAI, { AzureOpenAI } from "openai";
import type { ChatCompletionCreateParams } from "openai/resources/chat/completions";
import { type JsonObject, objectOf, objectsOf } from "../../core/json.js";
import type { AssistantMessage, Message } from "../model.js";
import { addChunk } from "./chat-chunks.js";
import { clientOptions, readEvents } from "./http.js";
import { type Connect, dataUrl, type WireImage, type WireRequest } from "./protocol.js";

/** The last stable version takes no reasoning effort. */
const AZURE_API_VERSION = "2025-04-01-preview";
/** What Gemini documents for a call that it did not make. */
const NO_SIGNATURE = { google: { thought_signature: "skip_thought_signature_validator" } };

export const connect: Connect = (settings) => {
  const { protocol, name, baseUrl, apiKey = "none", apiVersion, temperature, topP, extraBody } = settings;
  const options = { ...clientOptions(baseUrl), apiKey };
  const client =
    protocol === "azure"
      ? new AzureOpenAI({ ...options, apiVersion: apiVersion ?? AZURE_API_VERSION })
      : new OpenAI({ ...options, defaultQuery: { "api-version": apiVersion } });

  return async (request, reply) => {
    const { system, messages, tools, mustCall, effort, maxTokens, quirks, optional, signal, headers } = request;
    const { stream } = optional({ stream: true });
    const body = {
      model: name,
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
      stream,
      ...optional({
        stream_options: stream && { include_usage: true },
        [quirks.needsCompletionTokens ? "max_completion_tokens" : "max_tokens"]: maxTokens,
        reasoning_effort: quirks.needsEffortNone && tools.length > 0 ? "none" : effort,
        tool_choice: mustCall ? "required" : undefined,
        temperature,
        top_p: topP,
        ...extraBody,
      }),
      messages: [{ role: "system", content: system }, ...messages.map((message) => toWire(message, request))],
    };
    // The body has fields of other vendors', which OpenAI's types lack.
    const response = await client.chat.completions
      .create(body as unknown as ChatCompletionCreateParams, { signal, headers })
      .asResponse();
    reply.sawEnd = await readEvents(response, (chunk) => addChunk(reply, chunk));
  };
};

function toWire(message: Message<WireImage>, request: WireRequest): JsonObject {
  if (message.role === "assistant") return assistantToWire(message, request);
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  const images = message.images?.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
  return { role: "user", content: images ? [{ type: "text", text: message.text }, ...images] : message.text };
}

function assistantToWire({ text, calls, reasoning, echo }: AssistantMessage, { quirks, optional }: WireRequest) {
  const { field, details, extras } = objectOf(echo?.data);
  const toolCalls = calls.map(({ id, name, arguments: args }, index) => {
    const own = objectsOf(extras)[index];
    const standIn = quirks.needsSignatures && index === 0 ? NO_SIGNATURE : undefined;
    const extra_content = own && Object.keys(own).length > 0 ? own : standIn;
    return {
      id,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
      ...optional({ extra_content }),
    };
  });
  const own = typeof field === "string" && { [field]: reasoning || (quirks.reasoningFiller ?? "") };
  return {
    role: "assistant",
    content: text || (quirks.needsContent ? "" : null),
    tool_calls: toolCalls.length > 0 ? toolCalls : undefined,
    ...optional({ reasoning_content: quirks.reasoningFiller, ...own, reasoning_details: details }),
  };
}
