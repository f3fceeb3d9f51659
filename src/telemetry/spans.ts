// Tenax's work as spans, by version 0.1.0 of OpenTelemetry's conventions for generative AI.
import { type Attributes, SpanKind } from "@opentelemetry/api";
import { ROOT_THREAD, type ToolCall } from "../core/entries.js";
import { hasEnded } from "../core/task.js";
import { stepOf } from "../core/task-record.js";
import { type StoredChange, type Work, workOf } from "../core/work.js";
import type { Message } from "../model/model.js";
import type { Protocol } from "../settings/addresses.js";
import { charged, type ModelCalled, outcomeOfCall, outcomeOfRun, type ToolRan } from "./observer.js";

export interface SpanDraft {
  operation: "invoke_agent" | "chat" | "execute_tool";
  subject: string;
  kind?: SpanKind;
  /** The work that an agent's span stands for, and that any other is a part of. */
  work: Work;
  startedAt: number;
  endedAt: number;
  error?: string;
  attributes: Attributes;
  /** What people and models wrote, which is sent only on request. */
  content?(): Record<string, unknown>;
}

/** The conventions go by the API that is spoken. */
const PROVIDERS: Record<Protocol, string> = {
  chat: "openai",
  responses: "openai",
  azure: "azure.ai.openai",
  anthropic: "anthropic",
  bedrock: "aws.bedrock",
};

/** Of the steps, and the run, that this change ended. */
export function agentSpans({ task, events, before }: StoredChange): SpanDraft[] {
  const spanOf = (thread: string, status: string, more: Attributes): SpanDraft => {
    const work = workOf(task, thread, before.began);
    return {
      ...{ operation: "invoke_agent", subject: work.agent, work },
      ...{ startedAt: Date.parse(work.step?.began ?? work.runBegan), endedAt: Date.now() },
      error: status === "failed" || status === "blocked" ? status : undefined,
      attributes: { "gen_ai.agent.name": work.agent, "tenax.status": status, ...more },
    };
  };
  const steps = Object.entries(before.began ?? {}).flatMap(([thread, began]) => {
    const step = task.state.began?.[thread] !== began && stepOf(task, thread);
    return step ? spanOf(thread, step.status, { "tenax.verified_by": step.verifiedBy }) : [];
  });
  const runs = events.flatMap(({ type, data }) =>
    type === "status" && hasEnded(data.status)
      ? spanOf(ROOT_THREAD, data.status, { "tenax.verified_by": task.state.verifiedBy })
      : [],
  );
  return [...steps, ...runs];
}

export function chatSpan(call: ModelCalled, work: Work): SpanDraft {
  const { model, request, result } = call;
  const outcome = outcomeOfCall(call);
  const reply = result && "reply" in result ? result.reply : undefined;
  const finishReason = reply && (reply.cut ? "length" : reply.calls.length > 0 ? "tool_call" : "stop");
  const server = URL.canParse(model.baseUrl) ? new URL(model.baseUrl) : undefined;
  // Each span holds what is new since the last reply. The whole conversation would grow with the square of its turns.
  const news = () => request.messages.slice(request.messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return {
    ...{ operation: "chat", subject: model.name, kind: SpanKind.CLIENT, work, ...timesOf(call) },
    error: outcome === "ok" ? undefined : outcome,
    attributes: {
      "gen_ai.provider.name": PROVIDERS[model.protocol],
      "gen_ai.request.model": model.name,
      "gen_ai.request.max_tokens": model.maxTokens,
      "gen_ai.request.temperature": model.temperature,
      "gen_ai.request.top_p": model.topP,
      "gen_ai.response.finish_reasons": finishReason && [finishReason],
      "gen_ai.usage.input_tokens": charged(call, "inputTokens"),
      "gen_ai.usage.output_tokens": charged(call, "outputTokens"),
      "gen_ai.usage.cache_read.input_tokens": charged(call, "cachedTokens") || undefined,
      "gen_ai.usage.cache_write.input_tokens": charged(call, "cacheWriteTokens") || undefined,
      "server.address": server?.hostname,
      "server.port": server && Number(server.port || (server.protocol === "https:" ? 443 : 80)),
      "tenax.role": request.role,
      "tenax.cost.usd": charged(call, "usd"),
    },
    content: () => ({
      "gen_ai.input.messages": news().map((message) => ({ role: message.role, parts: partsOf(message) })),
      "gen_ai.output.messages": reply && [
        { role: "assistant", parts: partsOf({ ...reply, role: "assistant" }), finish_reason: finishReason },
      ],
    }),
  };
}

export function toolSpan(run: ToolRan): SpanDraft {
  const { work, name, callId, args, result } = run;
  const outcome = outcomeOfRun(run);
  return {
    ...{ operation: "execute_tool", subject: name, work, ...timesOf(run) },
    error: outcome === "error" || outcome === "interrupted" ? outcome : undefined,
    attributes: {
      "gen_ai.agent.name": work.agent,
      "gen_ai.tool.name": name,
      "gen_ai.tool.type": "function",
      "tenax.call.id": callId,
    },
    content: () => ({
      "gen_ai.tool.call.arguments": args,
      "gen_ai.tool.call.result": result && "text" in result ? { text: result.text } : undefined,
    }),
  };
}

const timesOf = ({ startedAt, seconds }: ModelCalled | ToolRan) => ({ startedAt, endedAt: startedAt + seconds * 1000 });

function partsOf(message: Message): object[] {
  if (message.role === "tool") return [{ type: "tool_call_response", id: message.callId, response: message.text }];
  const calls: ToolCall[] = message.role === "assistant" ? message.calls : [];
  return [
    ...(message.text ? [{ type: "text", content: message.text }] : []),
    ...calls.map(({ id, name, arguments: args }) => ({ type: "tool_call", id, name, arguments: args })),
  ];
}
