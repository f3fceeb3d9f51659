// A server at a URL. The SDK's transports do the protocol. Credentials, limits and lost streams are seen to here.
import { SSEClientTransport, SseError } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport, StreamableHTTPError } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike, Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { messageOf } from "../../core/errors.js";
import { objectOf, tryParseJson } from "../../core/json.js";
import type { RemoteServer } from "../../settings/mcp-server.js";
import { MAX_MESSAGE_BYTES, TOO_LARGE } from "./faults.js";
import type { Login } from "./login.js";

/** The code of the error that stands in for a reply that can no longer come. */
export const REPLY_LOST = -32_990;
/** For the SDK to read the end of a stream, in which the reply may be. */
const SETTLE_MS = 250;

export function statusOf(error: unknown): number | undefined {
  if (error instanceof StreamableHTTPError || error instanceof SseError) return error.code;
  const status = /^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(messageOf(error))?.[1];
  return status ? Number(status) : undefined;
}

export function httpTransport(server: RemoteServer, kind: "sse" | "streamable-http", login: Login): Transport {
  /** The requests that have no reply yet, and whether the SDK is trying to resume their streams. */
  const awaited = new Map<number, { isResuming: boolean }>();
  const lose = (id: number, message: string) => {
    if (awaited.has(id)) transport.onmessage?.({ jsonrpc: "2.0", id, error: { code: REPLY_LOST, message } });
  };
  const fetch: FetchLike = async (url, init) => {
    const response = await login.fetch(url, init);
    if (response.status !== 200 || !response.body) return response;
    const { id, method } = objectOf(typeof init?.body === "string" && tryParseJson(init.body));
    const isStream = response.headers.get("content-type")?.includes("text/event-stream");
    const request = isStream && method && typeof id === "number" ? id : undefined;
    if (request !== undefined) awaited.set(request, { isResuming: false });
    const body = watched(response.body, init?.method !== "POST", ({ isResumable, fault }) => {
      if (request === undefined) return;
      if (fault) lose(request, fault);
      else if (!isResumable) setTimeout(lose, SETTLE_MS, request, "its stream ended with no reply").unref();
      else if (awaited.has(request)) awaited.set(request, { isResuming: true });
    });
    return new Response(body, { headers: [...response.headers] });
  };
  const url = new URL(server.url);
  const transport: Transport =
    kind === "sse" ? new SSEClientTransport(url, { fetch }) : new StreamableHTTPClientTransport(url, { fetch });
  // The client keeps these two handlers, and adds its own.
  transport.onmessage = (message) => {
    if (!("method" in message)) awaited.delete(Number(message.id));
  };
  transport.onerror = (error) => {
    // Left alone, the SDK would reconnect and go on in a session that was never initialised.
    if (error instanceof SseError) queueMicrotask(() => void transport.close());
    if (!error.message.startsWith("Maximum reconnection attempts")) return;
    for (const [id, { isResuming }] of awaited)
      if (isResuming) lose(id, "its stream broke off and could not be resumed");
  };
  return transport;
}

/** The same bytes, up to the limit on a message. `isEndless`: the stream carries any number of messages. */
function watched(
  body: ReadableStream<Uint8Array>,
  isEndless: boolean,
  onEnd: (end: { isResumable: boolean; fault?: string }) => void,
): ReadableStream<Uint8Array> {
  let [bytes, edge, isResumable] = [0, "\n", false];
  let fault: string | undefined;
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      const text = edge + Buffer.from(chunk).toString("latin1");
      isResumable ||= /\nid: ?\S/.test(text);
      edge = text.slice(-20);
      bytes = isEndless && chunk.includes(10) ? 0 : bytes + chunk.length;
      if (bytes > MAX_MESSAGE_BYTES) fault = TOO_LARGE;
      if (!isEndless && /\nevent: ?endpoint\s/.test(text)) fault = "it speaks the old SSE transport";
      if (fault) throw new Error(fault);
      output.enqueue(chunk);
    },
  });
  const end = () => onEnd({ isResumable, fault });
  body.pipeTo(writable).then(end, end);
  return readable;
}
