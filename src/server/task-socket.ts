// A task's events over a WebSocket. A browser has six connections to a host for all its tabs, and these do not count.
import type { WebSocket } from "ws";
import { KEEP_ALIVE_MS, type LiveUpdate } from "../core/events.js";
import type { TaskService } from "../tasks/service.js";

/** A viewer is sent back through the checks of its sign-in this often. */
const LIFE_MS = 10 * 60_000;

export async function feedSocket(socket: WebSocket, tasks: TaskService, id: string, after: number): Promise<void> {
  const left = new AbortController();
  socket.on("close", () => left.abort()).on("error", () => socket.terminate());
  const send = (update: LiveUpdate) => new Promise((sent) => socket.send(JSON.stringify(update), sent));
  const keepAlive = setInterval(() => void send({ events: [] }), KEEP_ALIVE_MS);
  const expiry = setTimeout(() => left.abort(), LIFE_MS);
  try {
    await send({ events: [], task: await tasks.get(id) });
    for await (const events of tasks.events(id, { after, signal: left.signal, isOnScreen: true }))
      await send({ events, task: events[0]?.id ? await tasks.get(id) : undefined });
    socket.close();
  } catch {
    // The viewer asks again, and that request is told the cause.
    socket.terminate();
  } finally {
    clearInterval(keepAlive);
    clearTimeout(expiry);
  }
}
