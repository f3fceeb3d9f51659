// A server that is a program. Unlike the SDK's own transport, this one finds a reply behind stray output, and ends all
// that the server started, also when Tenax is killed.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { codeOf, messageOf } from "../../core/errors.js";
import { isObject, tryParseJson } from "../../core/json.js";
import type { LocalServer } from "../../settings/mcp-server.js";
import { MAX_MESSAGE_BYTES, TOO_LARGE } from "./faults.js";

/** Its input closes when Tenax is done with the server, or dies. The server then has a second to leave by itself. */
const GUARD = 'read _; sleep 1; kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"';
const MESSAGE_START = /\{\s*"(jsonrpc|id|result|error|method)"/g;
const MAX_FALSE_STARTS = 20;
const KEPT_CHARS = 4000;
const LAST_OUTPUT_MS = 200;

export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what it wrote that was no message. */
  output = "";
  /** How it ended, if it has. */
  ending?: string;
  private stop = async () => {};
  private child?: ChildProcessWithoutNullStreams;
  private line: Buffer[] = [];
  private lineBytes = 0;

  constructor(private readonly server: LocalServer) {}

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.server;
    if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist. Correct "cwd"`);
    const child = spawn(command, args, { env, cwd, detached: true });
    if (child.pid === undefined) throw new Error(whyNotStarted(command, (await once(child, "error"))[0]));
    const guard = spawn("/bin/sh", ["-c", GUARD, "tenax-mcp-guard", String(child.pid)], {
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
    guard.on("error", () => child.stdin.once("finish", () => child.kill())).unref();
    for (const input of [child.stdin, guard.stdin]) input?.on("error", () => {});
    child.stdout.on("data", (chunk) => this.read(chunk));
    child.stderr.setEncoding("utf8").on("data", (text) => this.keep(text));
    child.on("exit", (code, signal) => {
      this.ending ??= signal ? `it was ended by ${signal}` : `it exited with code ${code}`;
      guard.stdin?.end();
      // One of its children may hold these open.
      setTimeout(
        () => setImmediate(() => [child.stdout, child.stderr].map((each) => each.destroy())),
        LAST_OUTPUT_MS,
      ).unref();
    });
    const closed = new Promise((resolve) => child.on("close", resolve)).then(() => {
      this.keep(Buffer.concat(this.line).toString());
      this.onclose?.();
    });
    this.child = child;
    this.stop = () => {
      child.stdin.end();
      guard.stdin?.end();
      return closed;
    };
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.child?.stdin.write(`${JSON.stringify(message)}\n`);
  }

  close(): Promise<void> {
    return this.stop();
  }

  private read(chunk: Buffer): void {
    if (this.ending === TOO_LARGE) return;
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; start = end + 1, end = chunk.indexOf("\n", start)) {
      const line = Buffer.concat([...this.line, chunk.subarray(start, end)]).toString();
      [this.line, this.lineBytes] = [[], 0];
      this.deliver(line);
    }
    this.line.push(chunk.subarray(start));
    this.lineBytes += chunk.length - start;
    if (this.lineBytes <= MAX_MESSAGE_BYTES) return;
    [this.line, this.ending] = [[], TOO_LARGE];
    void this.stop();
  }

  private deliver(line: string): void {
    let tries = 0;
    for (let index: number | undefined = 0; index !== undefined && tries++ < MAX_FALSE_STARTS; ) {
      const message = line.includes('"jsonrpc"') ? tryParseJson(line.slice(index)) : undefined;
      if (isObject(message) && message.jsonrpc === "2.0") {
        this.keep(line.slice(0, index));
        this.onmessage?.(message as JSONRPCMessage);
        return;
      }
      MESSAGE_START.lastIndex = index + 1;
      index = MESSAGE_START.exec(line)?.index;
    }
    this.keep(`${line}\n`);
  }

  private keep(text: string): void {
    this.output = `${this.output}${text}`.slice(-KEPT_CHARS);
  }
}

function whyNotStarted(command: string, error: unknown): string {
  if (codeOf(error) === "EACCES") return `${command} is not executable. Run chmod +x on it, or name its interpreter`;
  if (codeOf(error) !== "ENOENT") return messageOf(error);
  const fix = /\s/.test(command) ? 'Put its arguments in "args"' : "Install it, or give its whole path";
  return `there is no program ${JSON.stringify(command)}. ${fix}`;
}
