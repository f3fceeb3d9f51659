// A stream or a long wait outlives the check of its token, so the token is checked again.
import type { Context, Next } from "hono";
import type { Connection } from "../sockets.js";

const RECHECK_MS = 2000;

interface Token {
  hasEnded(): Promise<boolean>;
  refusal(): Response;
}

/** Runs the route. Its WebSocket or its server-sent events end with the token, and a late answer is withheld. */
export async function endWithToken(c: Context, next: Next, token: Token): Promise<void> {
  /** Gives the way to stop watching. */
  function watch(end: () => void): () => void {
    const timer = setInterval(async () => {
      if (await token.hasEnded().catch(() => true)) end();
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
  const began = Date.now();
  await next();

  const { body, headers } = c.res;
  if (Date.now() - began > RECHECK_MS && (await token.hasEnded())) {
    await body?.cancel();
    // Hono would copy the headers of the answer to the one that replaces it.
    c.res = undefined;
    c.res = token.refusal();
    return;
  }
  if (!body || !headers.get("content-type")?.startsWith("text/event-stream")) return;
  const ended = new AbortController();
  const { readable, writable } = new TransformStream();
  void body
    .pipeTo(writable, { signal: ended.signal, preventAbort: true })
    .catch(() => writable.close().catch(() => {}))
    .finally(watch(() => ended.abort()));
  c.res = new Response(readable, c.res);
}
