// Viewers on any machine. Each process passes on what it tells its own, and a server keeps every task's live text.
import type { TaskEvent } from "../core/events.js";
import { type Delta, liveAfter } from "../core/live-text.js";
import { type Redact, redactedJson } from "../core/secrets.js";
import { Channel } from "./channel.js";
import type { Connections } from "./postgres-pool.js";
import type { JournalReader } from "./reader.js";
import { type News, Viewers } from "./viewers.js";

/** `end` is the length of its text together with all that came before, by which a gap or a repeat shows. */
type Counted = Delta & { end: number };

type Note =
  | { kind: "delta"; task: string; delta: Delta }
  | { kind: "piece" | "whole"; task: string; delta: Counted }
  | { kind: "stored"; task: string; last: number; events: TaskEvent[] }
  | { kind: "removed"; task: string };

/** Servers listen to `news`. Everyone listens to `again`, which asks for the live text so far. */
type Topic = "news" | "again";

const ASK_AGAIN_MS = 1000;
const TIDY_MS = 60_000;
const EVENTS_TO_TIDY_BY = 50;

const isSameText = ({ data: a }: Delta, { data: b }: Delta) =>
  a.id === b.id && a.attempt === b.attempt && a.kind === b.kind;

/** Only what says which live text the event replaces. */
function outlineOf({ type, at, step, data }: TaskEvent): TaskEvent {
  const { id, status, role } = data as Record<string, unknown>;
  return { type, at, step, data: { id, status, role } } as TaskEvent;
}

class Tally extends Map<string, Counted[]> {
  endOf(task: string, delta: Delta): number {
    return this.get(task)?.find((each) => isSameText(each, delta))?.end ?? 0;
  }

  take(task: string, events: (TaskEvent | Counted)[]): void {
    const live = events.reduce<Delta[]>(liveAfter, this.get(task) ?? []) as Counted[];
    if (live.length > 0) this.set(task, live);
    else this.delete(task);
  }
}

export class SharedViewers extends Viewers {
  private readonly channel: Channel<Topic>;
  private readonly sent = new Tally();
  private readonly heard = new Tally();
  private readonly tidying = setInterval(() => void this.tidy(), TIDY_MS).unref();
  private outbox: Note[] = [];
  private isFollowing = false;
  private owesWhole = false;
  private hasGap = false;
  private askedAt = 0;

  constructor(
    redact: Redact,
    private readonly journal: JournalReader,
    connections: Connections,
    journalId: string,
    warn: (line: string) => void,
  ) {
    super(redact);
    this.channel = new Channel(connections, `tenax_${journalId}_`, {
      topics: () => (this.isFollowing ? ["again", "news"] : ["again"]),
      drain: () => this.drain(),
      hear: (topic, message) => {
        if (topic === "news") for (const note of message as Note[]) this.hear(note);
        else this.owesWhole = true;
        if (this.owesWhole || this.hasGap) this.channel.wake();
      },
      onListening: () => {
        Object.assign(this, { owesWhole: true, hasGap: this.isFollowing, askedAt: 0 });
        void this.tidy();
      },
      warn,
    });
  }

  override listen(topic: string, listener: (news: News) => void): () => void {
    if (!this.isFollowing) {
      this.isFollowing = true;
      this.channel.wake();
    }
    return super.listen(topic, listener);
  }

  override tellDelta(task: string, delta: Delta): void {
    super.tellDelta(task, delta);
    const last = this.outbox.findLast((note) => note.task === task);
    if (last?.kind === "delta" && isSameText(last.delta, delta))
      last.delta = { ...delta, data: { ...delta.data, text: last.delta.data.text + delta.data.text } };
    else this.post({ kind: "delta", task, delta });
  }

  override tellStored(task: string, last: number, events?: TaskEvent[]): void {
    super.tellStored(task, last, events);
    if (events?.length !== 0) this.post({ kind: "stored", task, last, events: events?.map(outlineOf) ?? [] });
  }

  override tellRemoved(task: string): void {
    super.tellRemoved(task);
    this.post({ kind: "removed", task });
  }

  override close(): Promise<void> {
    clearInterval(this.tidying);
    return this.channel.close();
  }

  private post(note: Note): void {
    this.outbox.push(note);
    this.channel.wake();
  }

  private drain(): [Topic, unknown][] {
    const whole = (this.owesWhole ? [...this.sent] : []).flatMap(([task, live]) =>
      live.map((delta): Note => ({ kind: "whole", task, delta })),
    );
    const news = [...whole, ...this.outbox.splice(0).map((note) => this.readyToSend(note))];
    const messages: [Topic, unknown][] = news.length > 0 ? [["news", news]] : [];
    this.owesWhole = false;
    if (!this.hasGap || Date.now() < this.askedAt + ASK_AGAIN_MS) return messages;
    Object.assign(this, { hasGap: false, askedAt: Date.now() });
    return [...messages, ["again", true]];
  }

  private readyToSend(plain: Note): Note {
    const note: Note = { ...JSON.parse(redactedJson(plain, this.redact)), kind: plain.kind, task: plain.task };
    if (note.kind === "stored" || note.kind === "removed") {
      this.forgetReplaced(note);
      return note;
    }
    const { task } = note;
    const delta = { ...note.delta, end: this.sent.endOf(task, note.delta) + note.delta.data.text.length };
    this.sent.take(task, [delta]);
    return { kind: "piece", task, delta };
  }

  private hear(note: Note): void {
    if (note.kind === "stored" || note.kind === "removed") this.settle(note);
    else if (note.kind !== "delta") this.hearText(note.task, note.delta, note.kind === "whole");
  }

  private hearText(task: string, { end, ...delta }: Counted, isWhole: boolean): void {
    const missing = end - this.heard.endOf(task, delta);
    const { text } = delta.data;
    // Of a very long text even its sender has only the end.
    if (missing > text.length && !isWhole) this.hasGap = true;
    else if (missing > 0) {
      this.heard.take(task, [{ ...delta, data: { ...delta.data, text: "" }, end }]);
      super.tellDelta(task, { ...delta, data: { ...delta.data, text: text.slice(-missing) } });
    }
  }

  private settle(note: Extract<Note, { kind: "stored" | "removed" }>): void {
    this.forgetReplaced(note);
    if (note.kind === "stored") super.tellStored(note.task, note.last, note.events);
    else super.tellRemoved(note.task);
  }

  private forgetReplaced(note: Extract<Note, { kind: "stored" | "removed" }>): void {
    for (const tally of [this.sent, this.heard]) {
      if (note.kind === "stored") tally.take(note.task, note.events);
      else tally.delete(note.task);
    }
  }

  /** Drops live text whose end this process was not told of. */
  private async tidy(): Promise<void> {
    for (const task of new Set([...this.sent.keys(), ...this.heard.keys()])) {
      const latest = await this.journal.findEvents(task, { limit: EVENTS_TO_TIDY_BY }).catch(() => undefined);
      if (!latest) return;
      const last = latest.at(-1)?.id;
      const events = latest.map(({ event }) => event);
      this.settle(last === undefined ? { kind: "removed", task } : { kind: "stored", task, last, events });
    }
  }
}
