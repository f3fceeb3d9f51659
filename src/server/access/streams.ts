// A stream outlives the check of its token, so the token is checked again while it is open.
import type { Context, Next } from "hono";
import type { Connection } from "../sockets.js";

const RECHECK_MS = 2000;

/** Runs the route. Its WebSocket or its server-sent events, if it has any, end once `isValid` says no. */
export async function endStreamsWithToken(c: Context, next: Next, isValid: () => Promise<boolean>): Promise<void> {
  /** Gives the way to stop watching. */
  function watch(end: () => void): () => void {
    const timer = setInterval(async () => {
      if (!(await isValid().catch(() => false))) end();
    }, RECHECK_MS).unref();
    return () => clearInterval(timer);
  }

  const { accept } = c.env as Connection;
  if (accept) {
    c.env = {
      accept: (use) =>
        accept((socket) => {
          socket.on(
            "close",
            watch(() => socket.terminate()),
          );
          use(socket);
        }),
    } satisfies Connection;
  }
  await next();

  const { body, headers } = c.res;
  if (!body || !headers.get("content-type")?.startsWith("text/event-stream")) return;
  const ended = new AbortController();
  const { readable, writable } = new TransformStream();
  void body
    .pipeTo(writable, { signal: ended.signal, preventAbort: true })
    .catch(() => writable.close().catch(() => {}))
    .finally(watch(() => ended.abort()));
  c.res = new Response(readable, c.res);
}
