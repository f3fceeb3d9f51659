// A model that follows a script, served over HTTP in Chat Completions.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../core/errors.js";
import { type ChatMessage, type Completion, type ModelRequest, type Reply, resolveReply, verdict } from "./replies.js";

/**
 * The replies of `root`, of each step by its id, and of `verify`, which passes by default. A list alone is the root's.
 * A list is indexed by the replies that a request holds, so a request that is repeated gets the same one.
 */
export type Threads = Reply[] | Record<string, Reply | Reply[]>;

export interface Script {
  /** Tells the task's requests from all others. */
  prompt: string;
  /** Those that have come so far. */
  requests: ModelRequest[];
  of(thread: string): ModelRequest[];
}

export class ScriptedModel {
  /** For OPENAI_BASE_URL. */
  url = "";
  private readonly scripts = new Map<string, { threads: Record<string, Reply | Reply[]>; requests: ModelRequest[] }>();
  private readonly server = createServer((request, response) => {
    this.answer(request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(400).end(`Script fault: ${messageOf(error)}`);
    });
  });

  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    await once(model.server.listen(0, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${(model.server.address() as AddressInfo).port}/v1`;
    return model;
  }

  /** Scripts the tasks that are given the `prompt` that this returns: `words`, and a tag. */
  script(threads: Threads, words = "Do the job.", tag = `[script ${this.scripts.size + 1}]`): Script {
    const requests: ModelRequest[] = [];
    const given = Array.isArray(threads) ? { root: threads } : threads;
    this.scripts.set(tag, { threads: { verify: verdict(true), summarize: "Notes.", ...given }, requests });
    return { prompt: `${words} ${tag}`, requests, of: (thread) => requests.filter((each) => each.thread === thread) };
  }

  /** Scripts the tasks whose prompt holds `words`, for code that writes its own prompts. */
  when(words: string, threads: Threads): Script {
    return { ...this.script(threads, "", words), prompt: words };
  }

  async stop(): Promise<void> {
    this.server.closeAllConnections();
    await once(this.server.close(), "close");
  }

  private async answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = await readRequest(incoming, response);
    const { text, headers, thread, turn } = request;
    const tags = [/\[script \d+\]/.exec(text)?.[0], String(headers["x-tenax-task"])];
    const tag =
      tags.find((each) => each && this.scripts.has(each)) ??
      [...this.scripts.keys()].find((each) => text.includes(each));
    const script = tag === undefined ? undefined : this.scripts.get(tag);
    if (!script) throw new Error("no script fits this task. Give it the prompt that script() returns, or use when().");
    script.requests.push(request);
    assertWellFormed(request.body.messages);
    const replies = script.threads[thread];
    const next = Array.isArray(replies) ? replies[turn] : replies;
    const found = next === undefined ? next : await resolveReply(next, request);
    if (found === undefined) throw new Error(`no reply ${turn} for ${thread}, after: ${request.last}`);
    const reply = typeof found === "string" ? { text: found } : found;
    if ("status" in reply) {
      response.writeHead(reply.status, reply.headers).end(JSON.stringify(reply.body));
      return;
    }
    const ending = streamOf("pieces" in reply ? {} : reply);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const piece of "pieces" in reply ? reply.pieces : [])
      response.write(chunkOf({ choices: [{ index: 0, delta: { content: await piece } }] }));
    response.end(ending);
  }
}

const textOf = ({ content }: ChatMessage): string =>
  Array.isArray(content) ? content.map(({ text }) => text).join("\n") : (content ?? "");

async function readRequest(incoming: IncomingMessage, response: ServerResponse): Promise<ModelRequest> {
  const { headers } = incoming;
  const bytes = await buffer(incoming);
  const body: ModelRequest["body"] = JSON.parse(bytes.toString());
  const { messages } = body;
  const role = String(headers["x-tenax-role"]);
  const texts = messages.map(textOf);
  return {
    thread: role === "agent" ? decodeURIComponent(String(headers["x-tenax-step"] ?? "root")) : role,
    turn: messages.filter((message) => message.role === "assistant").length,
    last: texts.at(-1) ?? "",
    results: messages.filter((message) => message.role === "tool").map(textOf),
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    text: texts.join("\n"),
    closed: once(response, "close"),
    ...{ headers, bytes, body },
  };
}

/** Refuses what providers refuse: a call without its result, a result without its call, and an id used twice. */
export function assertWellFormed(messages: ChatMessage[]): void {
  const used = new Set<string>();
  let open: string[] = [];
  for (const [index, { role, tool_calls = [], tool_call_id }] of [...messages, { role: "end" }].entries()) {
    if (role === "system" && index > 0) throw new Error("a system message is not first");
    if (role === "tool" && open.shift() !== tool_call_id) throw new Error("a result has no call");
    if (role === "tool") continue;
    if (open.length > 0) throw new Error("a call has no result");
    open = tool_calls.map(({ id }) => id);
    for (const id of open) if (used.size === used.add(id).size) throw new Error("an id is used twice");
  }
}

function streamOf({ text, reasoning, calls = [], finish, usage }: Completion): string {
  const halves = (whole: string) => [whole.slice(0, whole.length / 2), whole.slice(whole.length / 2)];
  const deltas = [
    { role: "assistant" },
    ...(reasoning ? [{ reasoning_content: reasoning }] : []),
    ...(text ? halves(text).map((content) => ({ content })) : []),
    // Like some real servers, it uses the same ids in every reply.
    ...calls.flatMap(({ name, args, id }, index) => [
      { tool_calls: [{ index, id: id ?? `call_${index}`, type: "function", function: { name, arguments: "" } }] },
      ...halves(typeof args === "string" ? args : JSON.stringify(args)).map((part) => ({
        tool_calls: [{ index, function: { arguments: part } }],
      })),
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: finish ?? (calls.length > 0 ? "tool_calls" : "stop") }] },
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10, ...usage } },
  ];
  return `${chunks.map(chunkOf).join("")}data: [DONE]\n\n`;
}

const chunkOf = (chunk: object) => `data: ${JSON.stringify(chunk)}\n\n`;
