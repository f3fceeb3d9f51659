// OpenAI's Responses API. Nothing is kept on the server: reasoning comes back encrypted, and is sent again.
import OpenAI from "openai";
import type { ResponseInputItem, ResponseReasoningItem } from "openai/resources/responses/responses";
import { countOf, type JsonObject, objectOf, objectsOf, textOf } from "../../core/json.js";
import type { Assembler } from "../assembler.js";
import type { AssistantMessage, Message } from "../model.js";
import { ProviderError } from "../provider-error.js";
import { clientOptions, readEvents } from "./http.js";
import { type Connect, dataUrl, type WireImage } from "./protocol.js";

export const connect: Connect = ({ name, baseUrl, apiKey = "none", apiVersion, temperature, topP, extraBody }) => {
  const client = new OpenAI({ ...clientOptions(baseUrl), apiKey, defaultQuery: { "api-version": apiVersion } });
  return async ({ system, messages, tools, mustCall, effort, maxTokens, optional, signal, headers }, reply) => {
    const body = {
      model: name,
      instructions: system,
      // Strict mode would make every argument required.
      tools:
        tools.length > 0 ? tools.map((tool) => ({ type: "function" as const, ...tool, strict: false })) : undefined,
      ...optional({
        stream: true,
        store: false,
        include: ["reasoning.encrypted_content" as const],
        max_output_tokens: maxTokens,
        reasoning: effort && { effort },
        tool_choice: mustCall ? ("required" as const) : undefined,
        temperature,
        top_p: topP,
        ...extraBody,
      }),
      input: messages.flatMap(toItems),
    };
    const response = await client.responses.create(body, { signal, headers }).asResponse();
    const items: JsonObject[] = [];
    await readEvents(
      response,
      (event) => addEvent(reply, event, items),
      () => reply.ending !== undefined,
    );
  };
};

function toItems(message: Message<WireImage>): ResponseInputItem[] {
  if (message.role === "assistant") return assistantItems(message);
  if (message.role === "tool") return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  const images = (message.images ?? []).map((image) => ({
    type: "input_image" as const,
    image_url: dataUrl(image),
    detail: "auto" as const,
  }));
  return [{ type: "message", role: "user", content: [{ type: "input_text", text: message.text }, ...images] }];
}

function assistantItems({ text, calls, echo }: AssistantMessage): ResponseInputItem[] {
  const { reasoning = [], phase } = (echo?.data ?? {}) as {
    reasoning?: ResponseReasoningItem[];
    phase?: "commentary" | "final_answer";
  };
  const content = [{ type: "output_text", text, annotations: [] }];
  const said = { type: "message", role: "assistant", content, phase } as unknown as ResponseInputItem;
  return [
    ...reasoning,
    ...(text ? [said] : []),
    ...calls.map(({ id, name, arguments: args }) => ({
      type: "function_call" as const,
      call_id: id,
      name,
      arguments: JSON.stringify(args),
    })),
  ];
}

/** Text is taken as it streams, and everything else from whole items. */
function addEvent(reply: Assembler, event: JsonObject, items: JsonObject[]): void {
  const type = textOf(event.type);
  if (type === "error") throw new ProviderError(JSON.stringify(event));
  if (type === "response.output_text.delta") reply.addText(textOf(event.delta));
  else if (/^response\.reasoning(_summary)?_text\.delta$/.test(type)) reply.addReasoning(textOf(event.delta));
  else if (type === "response.output_item.done") items.push(objectOf(event.item));
  else if (/^response\.(completed|incomplete|failed)$/.test(type)) addResponse(reply, objectOf(event.response), items);
  else if (event.object === "response") addResponse(reply, event, items);
  if (/\.(delta|added|done)$/.test(type)) reply.onProgress();
}

function addResponse(reply: Assembler, response: JsonObject, streamed: JsonObject[]): void {
  if (response.error || response.status === "failed")
    throw new ProviderError(JSON.stringify({ error: response.error }));
  const output = objectsOf(response.output);
  const items = output.length > 0 ? output : streamed;
  const ofType = (wanted: string) => items.filter(({ type }) => type === wanted);
  const parts = ofType("message").flatMap(({ content }) => objectsOf(content));
  if (!reply.text) reply.addText(parts.map(({ text }) => textOf(text)).join(""));
  for (const [index, call] of ofType("function_call").entries()) {
    reply.addToCall({ index, id: textOf(call.call_id), name: textOf(call.name), arguments: textOf(call.arguments) });
  }
  // Without its encrypted content, an item would point at a response that was not stored.
  const reasoning = ofType("reasoning").flatMap(({ status: _, ...item }) => (item.encrypted_content ? item : []));
  const phase = ofType("message").at(-1)?.phase ?? undefined;
  if (reasoning.length > 0 || phase) reply.echo = { reasoning, phase };

  const { reason } = objectOf(response.incomplete_details);
  const isFiltered = reason === "content_filter" || parts.some(({ type }) => type === "refusal");
  reply.end(isFiltered ? "filter" : reason ? "length" : "stop");
  const usage = objectOf(response.usage);
  const details = objectOf(usage.input_tokens_details);
  if (!countOf(usage.input_tokens)) return;
  reply.usage = {
    inputTokens: countOf(usage.input_tokens),
    outputTokens: countOf(usage.output_tokens),
    cachedTokens: countOf(details.cached_tokens),
    cacheWriteTokens: countOf(details.cache_write_tokens),
  };
}
