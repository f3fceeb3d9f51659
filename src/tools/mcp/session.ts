// One connection to a server, and the requests that are under way on it.
import { stripVTControlCharacters } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { codeOf, messageOf, rootCause } from "../../core/errors.js";
import { type JsonObject, objectOf } from "../../core/json.js";
import { createRedactor } from "../../core/secrets.js";
import { oneLine, sliceText } from "../../core/text.js";
import type { McpServer } from "../../settings/mcp-server.js";
import { VERSION } from "../../settings/version.js";
import type { ToolContext } from "../tool.js";
import { Deadline } from "./deadline.js";
import { elicit } from "./elicit.js";
import { NoAnswer, NotAllowed, SessionGone, TooSlow } from "./faults.js";
import { httpTransport, REPLY_LOST, statusOf } from "./http.js";
import type { Login } from "./login.js";
import { StdioTransport } from "./stdio.js";
import { isOverWithin } from "./waiting.js";

export type Caller = Pick<ToolContext, "signal" | "askPerson" | "onOutput">;

interface Request {
  caller?: Caller;
  deadline: Deadline;
  ended: AbortSignal;
}

/** The SDK's own schemas refuse a whole reply for one odd part. */
const ANY_RESULT = z.looseObject({});
/** For a start and for a list of tools. A first start may download the server. */
const START_MS = { least: 10_000, most: 90_000 };
const GOODBYE_MS = 2000;
/** The SDK's time-out cannot be paused, so a `Deadline` takes its place. */
const NEVER_MS = 2 ** 31 - 1;
const NOT_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "EHOSTUNREACH", "ENETUNREACH", "UND_ERR_CONNECT_TIMEOUT"];

export class Session {
  /** The server has said that its tools changed. */
  hasChanged = false;
  isClosed = false;
  private client = this.newClient();
  private transport?: Transport;
  private readonly requests = new Set<Request>();
  private questions = 0;
  private closing?: Promise<void>;

  constructor(
    readonly server: McpServer,
    private readonly login: Login | undefined,
    private readonly secrets: (string | undefined)[],
  ) {}

  get instructions(): string | undefined {
    return this.client.getInstructions();
  }

  get capabilities() {
    return this.client.getServerCapabilities() ?? {};
  }

  /** What it throws says why, and names the fix. */
  async open(): Promise<void> {
    try {
      if (await isOverWithin(this.connect(), this.startMs)) return;
      throw new TooSlow(`it did not answer in ${this.startMs / 1000} s`);
    } catch (error) {
      const cause = this.refusalIn(error) ?? this.explain(error, error instanceof TooSlow ? TooSlow : Error);
      void this.close();
      throw cause;
    }
  }

  /** Throws one of the classes in faults.ts, or else the server's own error. */
  async request(method: string, params: JsonObject, caller?: Caller): Promise<JsonObject> {
    caller?.signal.throwIfAborted();
    if (this.isClosed) throw new SessionGone("its session has ended");
    // The SDK would tell the server of a cancel even after the reply, so it gets a signal that ends with the request.
    const [giveUp, ended] = [new AbortController(), new AbortController()];
    caller?.signal.addEventListener("abort", () => giveUp.abort(caller.signal.reason), { signal: ended.signal });
    const deadline = new Deadline(caller ? this.server.timeoutMs : this.startMs, (why) => giveUp.abort(new Error(why)));
    const request = { caller, deadline, ended: ended.signal };
    const onprogress = ({ message, progress, total }: { message?: string; progress: number; total?: number }) => {
      deadline.renew();
      caller?.onOutput(`${oneLine(message ?? `${progress}${total ? ` of ${total}` : ""}`, 200)}\n`);
    };
    this.requests.add(request);
    if (this.questions === 0) deadline.start();
    try {
      const options = { signal: giveUp.signal, timeout: NEVER_MS, onprogress: caller && onprogress };
      return await this.client.request({ method, params }, ANY_RESULT, options);
    } catch (error) {
      caller?.signal.throwIfAborted();
      throw giveUp.signal.aborted ? this.explain(giveUp.signal.reason, NoAnswer) : this.classify(error);
    } finally {
      deadline.stop();
      this.requests.delete(request);
      ended.abort();
    }
  }

  close(): Promise<void> {
    this.isClosed = true;
    this.closing ??= (async () => {
      if (this.transport instanceof StreamableHTTPClientTransport)
        await isOverWithin(this.transport.terminateSession(), GOODBYE_MS).catch(() => {});
      await this.transport?.close();
    })();
    return this.closing;
  }

  private get startMs(): number {
    return Math.min(Math.max(this.server.timeoutMs, START_MS.least), START_MS.most);
  }

  private newClient(): Client {
    const client = new Client(
      { name: "tenax", version: VERSION },
      { capabilities: { elicitation: { form: {}, url: {} } } },
    );
    // Also from servers that did not declare that their tools change.
    client.fallbackNotificationHandler = async ({ method }) => {
      if (method === "notifications/tools/list_changed") this.hasChanged = true;
    };
    client.fallbackRequestHandler = async ({ method, params }, { signal }) => {
      if (method !== "elicitation/create") throw new McpError(ErrorCode.MethodNotFound, "Method not found");
      return this.ask(objectOf(params), signal);
    };
    return client;
  }

  private async connect(): Promise<void> {
    const { server, login } = this;
    const over = async (transport: Transport) => {
      if (this.isClosed) throw new Error("it was closed");
      [this.client, this.transport] = [this.newClient(), transport];
      await this.client.connect(transport, { timeout: NEVER_MS });
      this.client.onclose = () => {
        this.isClosed = true;
      };
    };
    if (server.transport === "stdio") return over(new StdioTransport(server));
    if (!login) throw new Error("A remote server needs its login.");
    const sse = () => over(httpTransport(server, "sse", login));
    if (server.transport === "sse") return sse();
    await over(httpTransport(server, "streamable-http", login)).catch(async (error) => {
      const status = statusOf(error) ?? (codeOf(error) === String(REPLY_LOST) ? 200 : 500);
      if (server.transport !== "http" || [401, 403, 429].includes(status) || status >= 500) throw error;
      await sse().catch((second) => Promise.reject(this.refusalIn(second) ? second : error));
    });
  }

  /** Nothing says which call a question belongs to. So it goes with the newest, and with another if that one ends. */
  private async ask(params: JsonObject, withdrawn: AbortSignal) {
    const askPerson = async (text: string): Promise<string> => {
      const { caller, ended } = [...this.requests].findLast((each) => each.caller) ?? {};
      if (!caller || !ended) return "cancel";
      return caller.askPerson(text, AbortSignal.any([withdrawn, ended])).catch((error) => {
        if (ended.aborted && !withdrawn.aborted) return askPerson(text);
        throw error;
      });
    };
    this.questions++;
    for (const { deadline } of this.requests) deadline.stop();
    try {
      return await elicit(this.server.name, params, askPerson);
    } finally {
      if (--this.questions === 0) for (const { deadline } of this.requests) deadline.start();
    }
  }

  private classify(error: unknown): unknown {
    if (error instanceof McpError) {
      const isLost = error.code === REPLY_LOST || (this.isClosed && error.code === ErrorCode.ConnectionClosed);
      return isLost ? this.explain(error, NoAnswer) : error;
    }
    const status = statusOf(error) ?? 0;
    const hasSession = this.transport?.sessionId || !(this.transport instanceof StreamableHTTPClientTransport);
    const isUnknown = status === 404 || (status === 400 && /session|not initiali[sz]ed/i.test(messageOf(error)));
    if ((hasSession && isUnknown) || NOT_SENT.includes(codeOf(rootCause(error)) ?? "")) {
      this.isClosed = true;
      return this.explain(error, SessionGone);
    }
    return this.refusalIn(error) ?? this.explain(error, status >= 400 && status < 500 ? Error : NoAnswer);
  }

  private refusalIn(error: unknown): NotAllowed | undefined {
    const status = statusOf(error);
    if (!this.login || (status !== 401 && status !== 403)) return undefined;
    const { name, headers } = this.login.server;
    const command = `\`tenax mcp login ${/^[\w.@/-]+$/.test(name) ? name : JSON.stringify(name)}\``;
    if (headers.authorization)
      return new NotAllowed(`it refused its Authorization header (HTTP ${status}). Correct that`);
    if (this.login.challenge.error === "insufficient_scope")
      return new NotAllowed(`it needs more rights than the login gave. Run ${command}`);
    return new NotAllowed(`it needs a login (HTTP ${status}). Run ${command}, or put its key in "headers"`);
  }

  private explain(error: unknown, Kind: new (message: string) => Error): Error {
    const program = this.transport instanceof StdioTransport ? this.transport : undefined;
    // Masked before it is cut, because half of a key could no longer be recognized.
    const plain = (text: string) => stripVTControlCharacters(createRedactor(this.secrets)(text)).trim();
    const said = plain(messageOf(rootCause(error))).replace(/^(MCP error -?\d+|Streamable HTTP error|SSE error): /, "");
    const status = statusOf(error) ?? 0;
    const fix = NOT_SENT.some((code) => `${codeOf(rootCause(error))} ${said}`.includes(code))
      ? ". Start it, or correct its url"
      : "";
    const cause =
      status > 0 ? `it answered HTTP ${status} ${said.replace(/^Error POSTing to endpoint.*?: ?/, "")}` : said;
    const output = oneLine(sliceText(plain(program?.output ?? ""), -600), 600);
    return new Kind(
      `${program?.ending ?? (oneLine(cause, 300) || codeOf(rootCause(error)))}${fix}${output && `. Its last output: ${output}`}`,
    );
  }
}
