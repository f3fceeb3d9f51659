// WebSockets. A request for one goes through the same routes and checks as any other.
import { IncomingMessage, type Server } from "node:http";
import type { Duplex } from "node:stream";
import type { WebSocket, WebSocketServer } from "ws";
import { answerOn, problem } from "./problems.js";

/** `accept` is there if the request asks for a WebSocket. A route that calls it gives no other answer. */
export interface Connection {
  accept?(use: (socket: WebSocket) => void): Promise<void>;
}

export type Handler = (request: Request, connection?: Connection) => Response | Promise<Response>;

/** Viewers only listen. */
const MAX_RECEIVED_BYTES = 1024;

/**
 * Node hands every request with an Upgrade header over unread, once a server takes any. Java's client and
 * `curl --http2` send one for HTTP/2 with ordinary requests, which must stay ordinary.
 */
export class Incoming extends IncomingMessage {
  declare private asksForUpgrade: boolean;

  get upgrade(): boolean {
    return this.asksForUpgrade && this.method === "GET" && this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(asks: boolean) {
    this.asksForUpgrade = asks;
  }
}

/** Gives the way to drop them all. */
export function takeSockets(server: Server, handle: Handler): () => void {
  const open = new Set<Duplex>();
  let sockets: Promise<WebSocketServer> | undefined;

  async function upgrade(incoming: IncomingMessage, raw: Duplex, head: Buffer): Promise<void> {
    const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
    const request = new Request(`http://${incoming.headers.host}${incoming.url}`, { headers });
    let isAccepted = false;
    const response = await handle(request, {
      async accept(use) {
        sockets ??= import("ws").then(
          (ws) => new ws.WebSocketServer({ noServer: true, maxPayload: MAX_RECEIVED_BYTES }),
        );
        (await sockets).handleUpgrade(incoming, raw, head, use);
        isAccepted = true;
      },
    });
    if (isAccepted) return;
    // Another route's answer may be a stream with no end.
    if (response.ok) await response.body?.cancel();
    await answerOn(raw, response.ok ? problem(400, "This route is no WebSocket.") : response);
  }

  server.on("upgrade", (incoming, raw, head) => {
    open.add(raw);
    raw.on("error", () => raw.destroy()).on("close", () => open.delete(raw));
    upgrade(incoming, raw, head).catch(() => raw.destroy());
  });
  return () => {
    for (const raw of open) raw.destroy();
  };
}
