// Follows one task. Stored events have ids with no gap, so after any break it asks for what follows the last one.
import { ApiError } from "@tenax/client";
import { KEEP_ALIVE_MS, type LiveUpdate, type StoredEvent } from "@tenax/core/events";
import { type Delta, liveAfter } from "@tenax/core/live-text";
import type { Task } from "@tenax/core/task";
import { api, isNotFound, taskUrl } from "../base/api";
import { Store } from "../base/store";
import { timelineOf } from "./timeline";

/** A task opens with its last page, however long it is. */
const PAGE = 100;
const EARLIER_PAGE = 400;
const RETRY_MS = 1000;
/** Tokens are drawn in batches. A timer does that in a hidden tab too, where frames stop. */
const BATCH_MS = 40;

export class TaskFeed {
  readonly task = new Store<Task | undefined>(undefined);
  readonly timeline = new Store(timelineOf([]));
  readonly live = new Store<Delta[]>([]);
  /** The server's refusal, such as for a task that was deleted. */
  readonly fault = new Store<Error | undefined>(undefined);
  private earlier?: Promise<void>;

  constructor(readonly id: string) {}

  private get lastId(): number {
    return this.timeline.get().events.at(-1)?.id ?? 0;
  }

  /** Where no WebSocket gets through, this still asks for news every second. */
  async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.catchUp();
        this.fault.set(undefined);
        if (!signal.aborted) await this.listen(signal);
      } catch (error) {
        if (error instanceof ApiError && error.status !== 401) this.fault.set(error);
        if (isNotFound(error)) return;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  loadEarlier(): Promise<void> {
    const { events, hasEarlier } = this.timeline.get();
    if (!hasEarlier) return Promise.resolve();
    this.earlier ??= api
      .history(this.id, { before: events[0]?.id, limit: EARLIER_PAGE })
      .then((page) => this.show([...page, ...this.timeline.get().events]))
      .finally(() => {
        this.earlier = undefined;
      });
    return this.earlier;
  }

  private async catchUp(): Promise<void> {
    const { id, lastId } = this;
    const [events, task] = await Promise.all([
      api.history(id, lastId > 0 ? { after: lastId, limit: 1000 } : { limit: PAGE }),
      api.get(id),
    ]);
    this.apply([{ events, task }]);
  }

  /** Until the socket closes, or has been silent for too long to be alive. */
  private listen(signal: AbortSignal): Promise<void> {
    const socket = new WebSocket(
      `${location.origin.replace(/^http/, "ws")}${taskUrl(this.id, "socket")}?after=${this.lastId}`,
    );
    const updates: LiveUpdate[] = [];
    let isFirst = true;
    const flush = () => {
      if (updates.length === 0) return;
      // A new socket begins with all the live text there is.
      this.apply(updates.splice(0), isFirst ? [] : undefined);
      isFirst = false;
    };
    return new Promise((resolve) => {
      const close = () => {
        clearTimeout(silence);
        signal.removeEventListener("abort", close);
        Object.assign(socket, { onmessage: null, onclose: null }).close();
        flush();
        resolve();
      };
      let silence = setTimeout(close, KEEP_ALIVE_MS);
      signal.addEventListener("abort", close);
      socket.onclose = close;
      socket.onmessage = ({ data }) => {
        clearTimeout(silence);
        silence = setTimeout(close, 2 * KEEP_ALIVE_MS);
        if (updates.push(JSON.parse(data)) === 1) setTimeout(flush, BATCH_MS);
      };
    });
  }

  private apply(updates: LiveUpdate[], live = this.live.get()): void {
    const { lastId } = this;
    const news = updates.flatMap(({ events }) => events).filter(({ id }) => id === undefined || id > lastId);
    const stored = news.filter((each): each is StoredEvent => each.id !== undefined);
    this.live.set(news.map(({ event }) => event).reduce(liveAfter, live));
    if (stored.length > 0) this.show([...this.timeline.get().events, ...stored]);
    this.task.set(updates.findLast(({ task }) => task)?.task ?? this.task.get());
  }

  private show(events: StoredEvent[]): void {
    this.timeline.set(timelineOf(events, this.timeline.get()));
  }
}
