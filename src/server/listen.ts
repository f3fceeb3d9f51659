import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { codeOf, SetupError } from "../core/errors.js";
import { waitAtMost } from "../core/time-limit.js";
import { answerOn, problem } from "./problems.js";
import { type Handler, Incoming, takeSockets } from "./sockets.js";

/** By the code of Node's parser. The statuses are those that Node itself would give. */
const UNREADABLE: Record<string, [status: number, detail: string]> = {
  HPE_INVALID_URL: [
    400,
    "The address has characters that must be percent-encoded. With curl, use -G --data-urlencode 'name=value'.",
  ],
  HPE_HEADER_OVERFLOW: [431, "The address and the headers are too long."],
  HPE_CHUNK_EXTENSIONS_OVERFLOW: [413, "A chunk's extensions are too long."],
  ERR_HTTP_REQUEST_TIMEOUT: [408, "The request did not arrive in time."],
};
const NOT_HTTP = "The request is not valid HTTP. A space in an address must be percent-encoded, as %20.";

const LEAST_DRAIN_MS = 2000;
const LAST_CHANGES_MS = 5000;
const DRAIN_POLL_MS = 20;

/** It has no end of its own. Its client takes a broken connection as the sign to resume, here or elsewhere. */
const isEventStream = (response: ServerResponse) =>
  response.req.method === "GET" && String(response.getHeader("content-type")).startsWith("text/event-stream");

export interface Listener {
  url: string;
  /** Until this is called, every request is told to come back. */
  open(handler: Handler): void;
  /** Takes no new connection, ends streams of events, and gives other open requests up to `ms`. */
  drain(ms: number): Promise<void>;
  /** Waits a little for the answers to the requests that are changing something now. */
  finishChanges(): Promise<void>;
  close(): Promise<void>;
}

/** Takes the port before anything slow starts, so that a port in use is told at once. */
export async function listen(host: string, port: number, setting = "TENAX_PORT"): Promise<Listener> {
  let handle: Handler = () => problem(503, "Tenax is starting.", { "retry-after": "1" });
  const server = createServer(
    { IncomingMessage: Incoming },
    getRequestListener((request) => handle(request), { overrideGlobalObjects: false }),
  );
  const dropSockets = takeSockets(server, (request, connection) => handle(request, connection));
  explainUnreadableRequests(server);
  const open = new Set<ServerResponse>();
  server.prependListener("request", (_, response) => {
    open.add(response.once("close", () => open.delete(response)));
    // Node keeps a response's headers for `getHeader` only once one has been set this way.
    response.setHeader("date", new Date().toUTCString());
  });
  let closed: Promise<unknown> | undefined;
  const stopListening = () => (closed ??= once(server.close(), "close"));
  await once(server.listen(port, host), "listening").catch((error) => {
    throw new SetupError(
      codeOf(error) === "EADDRINUSE"
        ? `Port ${port} is in use. Stop what uses it, or set ${setting} to another port.`
        : `Cannot listen on ${host}:${port} (${codeOf(error)}). Correct TENAX_HOST or ${setting}.`,
    );
  });
  const { address, port: bound } = server.address() as AddressInfo;
  const reachable = ["0.0.0.0", "::"].includes(address) ? "127.0.0.1" : address;
  return {
    url: `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${bound}`,
    open(handler) {
      handle = handler;
    },
    async drain(ms) {
      handle = () => problem(503, "This server is stopping.", { "retry-after": "1", connection: "close" });
      void stopListening();
      dropSockets();
      const deadline = Date.now() + Math.max(ms, LEAST_DRAIN_MS);
      for (; open.size > 0 && Date.now() < deadline; await sleep(DRAIN_POLL_MS))
        for (const response of open) if (isEventStream(response)) response.destroy();
    },
    async finishChanges() {
      const changes = [...open].filter((response) => response.req.method !== "GET");
      await waitAtMost(LAST_CHANGES_MS, Promise.allSettled(changes.map((response) => once(response, "close"))));
    },
    async close() {
      const closed = stopListening();
      server.closeAllConnections();
      dropSockets();
      await closed;
    },
  };
}

/** Such a request never reaches a route, and Node's own answer has no body. */
function explainUnreadableRequests(server: Server): void {
  const latest = new WeakMap<Duplex, ServerResponse>();
  server.on("request", (request, response) => latest.set(request.socket, response));
  server.on("clientError", async (error, socket) => {
    const [status, detail] = UNREADABLE[codeOf(error) ?? ""] ?? [400, NOT_HTTP];
    const earlier = latest.get(socket);
    if (earlier?.headersSent && !earlier.writableEnded) socket.destroy();
    else await answerOn(socket, problem(status, detail));
  });
}
