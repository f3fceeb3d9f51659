// Stays with a task across broken connections.
import { createParser } from "eventsource-parser";
import { withDeadline } from "../core/deadline.js";
import { KEEP_ALIVE_MS, type StoredEvent, type StreamedEvent } from "../core/events.js";
import { hasEnded, type Task } from "../core/task.js";
import { isRefusal, type Transport, taskPath } from "./transport.js";

const SILENCE_MS = 3 * KEEP_ALIVE_MS;
const PATIENCE_MS = 300_000;
const PAUSE_MS = { first: 100, longest: 5000 };

export interface Reconnection {
  /** Ends the waiting, with its reason as the error. The task goes on. */
  signal?: AbortSignal;
  /** How long the server may stay out of reach. Default: five minutes. It may be `Infinity`. */
  patienceMs?: number;
  /** A connection that says nothing for so long is replaced. Default: 45 s, since the server speaks every 15. */
  silenceMs?: number;
  /** Told of each failure that is followed by another try. */
  onRetry?(error: unknown): void;
}

export interface FollowOptions extends Reconnection {
  /** The id of the last event that the caller has. */
  after?: number;
}

export interface WaitOptions extends Reconnection {
  /** `pending`, the default, also returns when the task needs a person. `ended` leaves that to someone else. */
  until?: "pending" | "ended";
}

/** The events of one connection. `onLife` is told of each, and of each keep-alive. */
export async function* readEvents(
  transport: Transport,
  id: string,
  { after = 0, signal, silenceMs }: FollowOptions,
  onLife = () => {},
): AsyncGenerator<StreamedEvent, void> {
  signal?.throwIfAborted();
  const connection = new AbortController();
  const leave = () => connection.abort(signal?.reason);
  // Only the time spent waiting for the server counts, and not what the caller takes over an event.
  const unlessSilent = async <T>(next: Promise<T>): Promise<T> => {
    const giveUp = () => connection.abort(new Error(`The server has said nothing for ${silenceMs} ms.`));
    const timer = silenceMs === undefined ? undefined : setTimeout(giveUp, silenceMs);
    return next.finally(() => clearTimeout(timer));
  };
  const parsed: StreamedEvent[] = [];
  const parser = createParser({
    onComment: onLife,
    onEvent(message) {
      parsed.push({ id: Number(message.id) || undefined, event: JSON.parse(message.data) });
      onLife();
    },
  });
  const request = { headers: { "last-event-id": String(after) }, signal: connection.signal };
  // Safari cannot iterate over a stream.
  let reader: ReadableStreamDefaultReader<string> | undefined;
  signal?.addEventListener("abort", leave);
  try {
    const { body } = await unlessSilent(transport.request(taskPath(id, "events"), request));
    reader = body?.pipeThrough(new TextDecoderStream(), { signal: connection.signal }).getReader();
    while (reader) {
      const { done, value } = await unlessSilent(reader.read());
      if (done) return;
      parser.feed(value);
      for (const each of parsed.splice(0)) {
        signal?.throwIfAborted();
        yield each;
      }
    }
  } finally {
    signal?.removeEventListener("abort", leave);
    reader?.cancel().catch(() => {});
  }
}

export class Following {
  private failingSince?: number;
  private pauseMs = PAUSE_MS.first;
  private readonly silenceMs: number;

  constructor(
    private readonly transport: Transport,
    private readonly id: string,
    private readonly options: Reconnection,
  ) {
    this.silenceMs = options.silenceMs ?? SILENCE_MS;
  }

  async *events(after = 0): AsyncGenerator<StreamedEvent, void> {
    const { transport, id, silenceMs, options } = this;
    for (let last = after; ; ) {
      try {
        const from = { after: last, signal: options.signal, silenceMs };
        for await (const each of readEvents(transport, id, from, () => this.recover())) {
          last = each.id ?? last;
          yield each;
        }
        // A proxy, too, may close a stream in good order.
        if (hasEnded((await this.task()).status) && (await this.lastEvent()) <= last) return;
        this.failingSince = undefined;
        throw new Error("The stream of events was closed before the task's end.");
      } catch (error) {
        await this.pauseAfter(error);
      }
    }
  }

  async wait(until: WaitOptions["until"] = "pending"): Promise<Task> {
    const isOver = ({ status, pending }: Task) => hasEnded(status) || (until === "pending" && pending.length > 0);
    for (;;) {
      // In this order, no change falls between the look at the task and the events.
      const after = await this.patiently(() => this.lastEvent());
      const task = await this.patiently(() => this.task());
      if (isOver(task)) return task;
      for await (const { event } of this.events(after)) {
        if (event.type === "status" ? hasEnded(event.data.status) : event.type === until) break;
      }
    }
  }

  private task(): Promise<Task> {
    return this.read(taskPath(this.id));
  }

  private async lastEvent(): Promise<number> {
    const { events } = await this.read<{ events: StoredEvent[] }>(`${taskPath(this.id, "history")}?limit=1`);
    return events[0]?.id ?? 0;
  }

  private read<T>(path: string): Promise<T> {
    return withDeadline(this.silenceMs, [this.options.signal], (signal) => this.transport.read<T>(path, { signal }));
  }

  private async patiently<T>(ask: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        const answer = await ask();
        this.recover();
        return answer;
      } catch (error) {
        await this.pauseAfter(error);
      }
    }
  }

  private recover(): void {
    this.failingSince = undefined;
    this.pauseMs = PAUSE_MS.first;
  }

  /** Throws where another try is of no use. */
  private async pauseAfter(error: unknown): Promise<void> {
    const { signal, patienceMs = PATIENCE_MS, onRetry } = this.options;
    signal?.throwIfAborted();
    this.failingSince ??= Date.now();
    if (isRefusal(error) || Date.now() - this.failingSince >= patienceMs) throw error;
    onRetry?.(error);
    signal?.throwIfAborted();
    await new Promise<void>((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      // Uneven, so that a server's clients do not all come back at once.
      const timer = setTimeout(wake, this.pauseMs * (0.5 + Math.random() / 2));
      signal?.addEventListener("abort", wake);
    });
    this.pauseMs = Math.min(this.pauseMs * 2, PAUSE_MS.longest);
  }
}
