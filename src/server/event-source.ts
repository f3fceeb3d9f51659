import type { Context } from "hono";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { KEEP_ALIVE_MS } from "../core/events.js";

/** Server-sent events that a proxy neither holds back nor drops for silence. */
export function streamAlive(c: Context, write: (stream: SSEStreamingApi) => Promise<void>): Response {
  c.header("x-accel-buffering", "no");
  return streamSSE(c, async (stream) => {
    const keepAlive = setInterval(() => void stream.write(":\n\n"), KEEP_ALIVE_MS);
    await write(stream).finally(() => clearInterval(keepAlive));
  });
}
