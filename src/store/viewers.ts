// What this process tells those who follow a task. None of it is stored.
import { EventEmitter } from "node:events";
import type { TaskEvent } from "../core/events.js";
import { type Delta, liveAfter } from "../core/live-text.js";
import type { Redact } from "../core/secrets.js";

/** A delta, or the id of the task's last stored event after a change. */
export type News = Delta | number;

export class Viewers {
  private readonly listeners = new EventEmitter<Record<string, [news: News]>>().setMaxListeners(0);
  /** For a viewer who comes in the middle of a reply or a command. */
  private readonly live = new Map<string, Delta[]>();

  constructor(protected readonly redact: Redact) {}

  /** Gives the way to stop. */
  listen(topic: string, listener: (news: News) => void): () => void {
    this.listeners.on(topic, listener);
    return () => void this.listeners.off(topic, listener);
  }

  liveText(taskId: string): Delta[] {
    return (this.live.get(taskId) ?? []).map((delta) => this.masked(delta));
  }

  tellDelta(taskId: string, delta: Delta): void {
    this.live.set(taskId, liveAfter(this.live.get(taskId) ?? [], delta));
    if (this.listeners.listenerCount(taskId) > 0) this.listeners.emit(taskId, this.masked(delta));
  }

  tellStored(topic: string, lastEvent: number, events: TaskEvent[] = []): void {
    const live = events.reduce(liveAfter, this.live.get(topic) ?? []);
    if (live.length > 0) this.live.set(topic, live);
    else this.live.delete(topic);
    this.listeners.emit(topic, lastEvent);
  }

  tellRemoved(taskId: string): void {
    this.live.delete(taskId);
    this.listeners.emit(taskId, Number.POSITIVE_INFINITY);
  }

  async close(): Promise<void> {}

  private masked(delta: Delta): Delta {
    return { ...delta, data: { ...delta.data, text: this.redact(delta.data.text) } };
  }
}
