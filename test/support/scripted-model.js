// A model that follows a script, served over HTTP in Chat Completions.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

export const call = (name, args = {}) => ({ calls: [{ name, args }] });
export const together = (...replies) => ({ calls: replies.flatMap((reply) => reply.calls) });
export const bash = (command, more) => call("bash", { command, ...more });
export const python = (code, more) => call("python_execute", { code, ...more });
export const editor = (command, path, more) => call("str_replace_editor", { command, path, ...more });
export const plan = (...steps) => call("planning", { title: "The plan", rationale: "It splits well.", steps });
export const terminate = (status, answer, more) => call("terminate", { status, answer, ...more });
export const ask = (inquire) => call("ask_human", { inquire });
export const browse = (action, more) => call("browser", { action, ...more });
/** A browser's action on the element that the latest snapshot with it names so. */
export const onElement =
  (element, action, more) =>
  ({ results }) =>
    browse(action, {
      ref: /ref=(\w+)/.exec(results.findLast((text) => text.includes(element)).split(element)[1])[1],
      ...more,
    });
export const verdict = (passed, reason = "So the evidence shows.") => JSON.stringify({ passed, reason });
export const httpError = (status, body, headers) => ({ status, body, headers });
/** A reply whose text is sent piece by piece. A piece may be a promise. */
export const inPieces = (...pieces) => ({ pieces });
/** A reply that never comes. */
export const silence = () => new Promise(() => {});

/** The first reply the first time that it is asked for, the second the next time, and then the last. */
export function inTurn(...replies) {
  let asked = 0;
  return (request) => resolveReply(replies[Math.min(asked++, replies.length - 1)], request);
}

const resolveReply = (reply, request) => (typeof reply === "function" ? reply(request) : reply);

export class ScriptedModel {
  #scripts = new Map();
  #server = createServer((request, response) => {
    this.#answer(request, response).catch((error) => response.writeHead(400).end(`Script fault: ${error.message}`));
  });

  static async start() {
    const model = new ScriptedModel();
    await once(model.#server.listen(0, "127.0.0.1"), "listening");
    model.url = `http://127.0.0.1:${model.#server.address().port}/v1`;
    return model;
  }

  /**
   * `threads` has the replies of `root`, of each step by its id, and of `verify`, which passes by default. A list is
   * indexed by the replies that a request holds, so a repeated request gets the same one. A reply may be a function
   * of the request. The prompt that this gives tells the task's requests from all others.
   */
  script(threads, words = "Do the job.", tag = `[script ${this.#scripts.size + 1}]`) {
    const requests = [];
    this.#scripts.set(tag, {
      threads: { verify: () => verdict(true), summarize: () => "Notes.", ...threads },
      requests,
    });
    return { prompt: `${words} ${tag}`, requests, of: (thread) => requests.filter((each) => each.thread === thread) };
  }

  async stop() {
    this.#server.closeAllConnections();
    await once(this.#server.close(), "close");
  }

  async #answer(incoming, response) {
    const { headers } = incoming;
    const bytes = await buffer(incoming);
    const body = JSON.parse(bytes);
    const { messages } = body;
    const text = messages.flatMap(({ content }) => content?.map?.((part) => part.text) ?? content).join("\n");
    const tags = [/\[script \d+\]/.exec(text)?.[0], headers["x-tenax-task"]].filter((tag) => this.#scripts.has(tag));
    const { threads, requests } = this.#scripts.get(
      tags[0] ?? [...this.#scripts.keys()].find((tag) => text.includes(tag)),
    );
    const role = headers["x-tenax-role"];
    const request = {
      thread: role === "agent" ? decodeURIComponent(headers["x-tenax-step"] ?? "root") : role,
      turn: messages.filter((message) => message.role === "assistant").length,
      last: messages.at(-1).content,
      results: messages.filter((message) => message.role === "tool").map(({ content }) => content),
      tools: body.tools?.map((tool) => tool.function.name) ?? [],
      closed: once(response, "close"),
      ...{ headers, bytes, body, text },
    };
    requests.push(request);
    assertWellFormed(messages);
    const script = threads[request.thread];
    const reply = await resolveReply(Array.isArray(script) ? script[request.turn] : script, request);
    if (reply === undefined) throw new Error(`no reply ${request.turn} for ${request.thread}, after: ${request.last}`);
    if (reply.status) response.writeHead(reply.status, reply.headers).end(JSON.stringify(reply.body));
    else if (!reply.pieces) response.writeHead(200, { "content-type": "text/event-stream" }).end(streamOf(reply));
    else {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const piece of reply.pieces)
        response.write(chunkOf({ choices: [{ index: 0, delta: { content: await piece } }] }));
      response.end(streamOf({}));
    }
  }
}

/** Refuses what providers refuse: a call without its result, a result without its call, and an id used twice. */
export function assertWellFormed(messages) {
  const used = new Set();
  let open = [];
  for (const [index, { role, tool_calls = [], tool_call_id }] of [...messages, { role: "end" }].entries()) {
    if (role === "system" && index > 0) throw new Error("a system message is not first");
    if (role === "tool" && open.shift() !== tool_call_id) throw new Error("a result has no call");
    if (role === "tool") continue;
    if (open.length > 0) throw new Error("a call has no result");
    open = tool_calls.map(({ id }) => id);
    for (const id of open) if (used.size === used.add(id).size) throw new Error("an id is used twice");
  }
}

export function streamOf(reply) {
  const { text, reasoning, calls = [], finish, usage } = typeof reply === "string" ? { text: reply } : reply;
  const halves = (whole) => [whole.slice(0, whole.length / 2), whole.slice(whole.length / 2)];
  const deltas = [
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

const chunkOf = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;
