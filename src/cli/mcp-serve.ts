// `tenax mcp serve`: a bridge from standard input and output to /mcp, so that there is one MCP server.
import { createParser } from "eventsource-parser";
import { codeOf, messageOf, rootCause } from "../core/errors.js";
import { type JsonObject, objectOf, textOf, tryParseJson } from "../core/json.js";
import type { Settings } from "../settings/settings.js";
import { type Connection, connectOrServe, reconnect } from "./connection.js";
import { EXIT, onInterrupt } from "./exit.js";
import { print, say } from "./terminal.js";

const INTERNAL_ERROR = -32603;
const LOST = "Tenax stopped before it answered. The request may have taken effect, so look before you repeat it.";

export async function serveMcp(settings: Settings, { tools }: { tools?: boolean }): Promise<number> {
  const interrupted = onInterrupt();
  // Each project gets its own workspace and shell.
  const query = tools ? `?${new URLSearchParams({ tools: "all", workspace: process.cwd() })}` : "";
  const connection = await connectOrServe(settings);
  connection.allowHandOver?.();
  if (connection.kind === "own")
    say("Tenax runs inside this command. Tasks halt when it ends, and go on when Tenax next runs.");
  const bridge = new Bridge(settings, connection, `/mcp${query}`);
  await Promise.race([bridge.carry(linesOf(process.stdin.setEncoding("utf8"))), interrupted]);
  await bridge.close();
  return EXIT.ok;
}

/** Not `readline`, which in later versions of Node also breaks a line at characters that a JSON string may hold. */
async function* linesOf(input: AsyncIterable<string>): AsyncGenerator<string> {
  let open = "";
  for await (const chunk of input) {
    const lines = chunk.split("\n");
    lines[0] = open + lines[0];
    open = lines.pop() ?? "";
    yield* lines;
  }
  yield open;
}

class Bridge {
  private connection: Promise<Connection>;
  private version?: string;
  private readonly underWay = new Map<unknown, AbortController>();

  constructor(
    private readonly settings: Settings,
    connection: Connection,
    private readonly path: string,
  ) {
    this.connection = Promise.resolve(connection);
  }

  /** Returns once the input has ended, and all of it is answered. */
  async carry(lines: AsyncIterable<string>): Promise<void> {
    const relays = new Set<Promise<unknown>>();
    for await (const line of lines) {
      if (!line.trim()) continue;
      const relay: Promise<unknown> = this.relay(line).then(() => relays.delete(relay));
      relays.add(relay);
    }
    await Promise.all(relays);
  }

  async close(): Promise<void> {
    await (await this.connection).close();
  }

  private async relay(line: string): Promise<void> {
    const { id, method, params } = objectOf(tryParseJson(line));
    if (method === "notifications/cancelled") return this.underWay.get(objectOf(params).requestId)?.abort();
    const givenUp = new AbortController();
    let isOwed = id !== undefined && method !== undefined;
    if (isOwed) this.underWay.set(id, givenUp);
    const pass = (message: JsonObject) => {
      if (method === "initialize") this.version = textOf(objectOf(message.result).protocolVersion);
      // What HTTP turns away has no id, and here nothing else ties it to its request.
      print(JSON.stringify(message.id === null && isOwed ? { ...message, id } : message));
      if ("id" in message) isOwed = false;
    };
    const fault = await this.post(line, givenUp.signal)
      .then((response) => readMessages(response, pass))
      .then(
        () => LOST,
        (error) => (error instanceof TypeError ? LOST : messageOf(error)),
      );
    this.underWay.delete(id);
    if (isOwed && !givenUp.signal.aborted)
      pass({ jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message: fault } });
  }

  /** Only what never reached a server is sent again. */
  private async post(body: string, signal: AbortSignal): Promise<Response> {
    const send = ({ address: { url, token } }: Connection) => {
      const headers = {
        authorization: `Bearer ${token}`,
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        ...(this.version && { "mcp-protocol-version": this.version }),
      };
      return fetch(url + this.path, { method: "POST", headers, body, signal });
    };
    const tried = this.connection;
    const used = await tried;
    try {
      return await send(used);
    } catch (error) {
      if (codeOf(rootCause(error)) !== "ECONNREFUSED") throw error;
    }
    if (this.connection === tried) {
      const next = reconnect(this.settings, used);
      this.connection = next.catch(() => used);
      await next;
    }
    return send(await this.connection);
  }
}

async function readMessages(response: Response, pass: (message: JsonObject) => void): Promise<void> {
  if (response.body && response.headers.get("content-type")?.startsWith("text/event-stream")) {
    const parser = createParser({ onEvent: ({ data }) => pass(JSON.parse(data)) });
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) parser.feed(text);
    return;
  }
  const message = objectOf(tryParseJson(await response.text()));
  if (message.jsonrpc) pass(message);
  else if (!response.ok) throw new Error(textOf(message.detail) || `Tenax answered ${response.status}.`);
}
