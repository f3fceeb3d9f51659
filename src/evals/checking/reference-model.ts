// A model that gives written replies in order, served on loopback in Chat Completions.
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { LOOPBACK } from "../../computer/ports.js";
import { messageOf } from "../../core/errors.js";
import { type JsonObject, objectOf, objectsOf, textOf } from "../../core/json.js";
import type { LoadedCase } from "../suites/load.js";

type Reply = NonNullable<LoadedCase["solution"]>[number];

/** What is said once the replies have run out. */
const CLAIM = "Done.";
const PLACEHOLDER = /\{\{(?:site|(ref|found):(.+?))\}\}(?!\})/g;

/** One task's replies. */
export class Script {
  /** Why a reply could not be given. */
  fault?: string;
  lastResult?: string;
  private readonly turns: string[] = [];

  constructor(
    private readonly replies: Reply[],
    private readonly site?: string,
  ) {}

  /** A request that is sent again gets the same reply. The steps of a plan take theirs in the order in which they ask. */
  replyTo(thread: string, messages: JsonObject[]): Reply {
    const turn = `${thread}/${messages.filter(({ role }) => role === "assistant").length}`;
    if (!this.turns.includes(turn)) this.turns.push(turn);
    const results = messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content));
    this.lastResult = results.at(-1) ?? this.lastResult;
    const index = this.turns.indexOf(turn);
    const fill = (_: string, value: unknown) =>
      typeof value === "string" ? value.replace(PLACEHOLDER, (...match) => this.valueOf(match, results)) : value;
    try {
      return this.fault ? CLAIM : JSON.parse(JSON.stringify(this.replies[index] ?? CLAIM), fill);
    } catch (error) {
      this.fault = `Reply ${index + 1}: ${messageOf(error)}`;
      return CLAIM;
    }
  }

  private valueOf([placeholder, kind, wanted = ""]: string[], results: string[]): string {
    const value = kind === "ref" ? refOf(wanted, results) : kind === "found" ? foundIn(wanted, results) : this.site;
    if (value === undefined) throw new Error(`nothing was found for ${placeholder}.`);
    return value;
  }
}

function refOf(element: string, results: string[]): string | undefined {
  const lines = results.findLast((text) => text.includes("[ref="))?.split("\n");
  return /\[ref=(\w+)\]/.exec(lines?.find((line) => line.includes(element)) ?? "")?.[1];
}

function foundIn(pattern: string, results: string[]): string | undefined {
  const match = new RegExp(pattern).exec(results.at(-1) ?? "");
  return match?.[1] ?? match?.[0];
}

export class ReferenceModel {
  /** Finds a task's script. A task that has none claims success at once. */
  scriptOf?: (taskId: string) => Promise<Script>;
  private readonly server = createServer((request, response) => {
    this.answer(request).then(
      (reply) => response.writeHead(200, { "content-type": "text/event-stream" }).end(streamOf(reply)),
      (error) => response.writeHead(400).end(messageOf(error)),
    );
  });

  static async start(): Promise<ReferenceModel> {
    const model = new ReferenceModel();
    await once(model.server.listen(0, LOOPBACK), "listening");
    return model;
  }

  get url(): string {
    return `http://${LOOPBACK}:${(this.server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async answer(request: IncomingMessage): Promise<Reply> {
    const { "x-tenax-task": taskId, "x-tenax-step": step, "x-tenax-role": role } = request.headers;
    const messages = objectsOf(objectOf(await json(request)).messages);
    const script = role === "agent" ? await this.scriptOf?.(textOf(taskId)) : undefined;
    return script?.replyTo(textOf(step), messages) ?? CLAIM;
  }
}

function streamOf(reply: Reply): string {
  const call = typeof reply !== "string" && { name: reply.tool, arguments: JSON.stringify(reply.arguments) };
  const choice = call
    ? { delta: { tool_calls: [{ index: 0, id: "call", function: call }] }, finish_reason: "tool_calls" }
    : { delta: { content: reply }, finish_reason: "stop" };
  return `data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`;
}
