// Messages of any size between the processes that share a database, by LISTEN and NOTIFY. They are lost while the
// connection is. They are sent apart from transactions, because NOTIFY has every commit that holds one wait its turn.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../core/errors.js";
import { waitAtMost } from "../core/time-limit.js";
import type { Connections, Session } from "./postgres-pool.js";

/** A payload may have 7,999 bytes, and a character takes up to four. */
const PIECE = /.{1,1950}/gsu;
/** What comes up in this time goes in one message. */
const BATCH_MS = 40;
/** Only a statement shows that a silent connection still works. */
const PING_MS = 5000;
const RETRY_MS = 500;
const CLOSE_MS = 1000;

export interface Party<Topic extends string> {
  /** May grow. */
  topics(): Topic[];
  /** What it has to say now. */
  drain(): [Topic, unknown][];
  hear(topic: Topic, message: unknown): void;
  /** It has begun to listen, or begun again, and so may have missed something. */
  onListening(): void;
  warn(line: string): void;
}

export class Channel<Topic extends string> {
  private readonly self = randomBytes(6).toString("hex");
  private running?: Promise<void>;
  private isDue = false;
  private isClosed = false;
  private rouse = () => {};

  constructor(
    private readonly connections: Connections,
    /** Keeps apart journals in different schemas of one database. */
    private readonly prefix: string,
    private readonly party: Party<Topic>,
  ) {}

  /** The party has something to say, or another topic. The first call connects. */
  wake(): void {
    this.isDue = true;
    this.running ??= this.run();
    this.rouse();
  }

  /** Sends what is left, if that is quick. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.rouse();
    await waitAtMost(CLOSE_MS, this.running);
  }

  private async run(): Promise<void> {
    for (let isAway = false; !this.isClosed; ) {
      let session: Session | undefined;
      try {
        session = await this.connections.open();
        if (isAway) this.party.warn("The database is back.");
        isAway = false;
        await this.converse(session);
      } catch (error) {
        if (!isAway && !this.isClosed) this.party.warn(`${messageOf(error)} Work goes on when it is back.`);
        isAway = true;
        this.party.drain();
        await sleep(RETRY_MS, undefined, { ref: false });
      } finally {
        session?.release();
      }
    }
  }

  private async converse(session: Session): Promise<void> {
    const topics = new Map<string, Topic>();
    this.receiveOn(session, topics);
    for (let isLast = false; !isLast; ) {
      isLast = this.isClosed;
      this.isDue = false;
      const fresh = this.party.topics().filter((topic) => !topics.has(this.prefix + topic));
      for (const topic of fresh) {
        topics.set(this.prefix + topic, topic);
        await session.query(`listen ${session.client.escapeIdentifier(this.prefix + topic)}`);
      }
      if (fresh.length > 0) this.party.onListening();
      const messages = this.party.drain();
      if (messages.length === 0) await session.query("select");
      for (const [topic, message] of messages) await this.send(session, topic, message);
      if (!this.isClosed) await sleep(BATCH_MS);
      if (!this.isDue && !this.isClosed) await this.rest();
    }
  }

  private rest(): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, PING_MS).unref();
      this.rouse = () => resolve(clearTimeout(timer));
    });
  }

  /** The notifications of one statement arrive together and in order. */
  private async send(session: Session, topic: Topic, message: unknown): Promise<void> {
    const pieces = JSON.stringify(message).match(PIECE) ?? [];
    const payloads = pieces.map((piece, index) => `${this.self} ${pieces.length - index - 1} ${piece}`);
    await session.query("select pg_notify($1, unnest($2::text[]))", [this.prefix + topic, payloads]);
  }

  private receiveOn({ client }: Session, topics: Map<string, Topic>): void {
    let text = "";
    client.on("end", () => this.wake());
    client.on("notification", ({ channel, payload = "" }) => {
      const [, sender, left, piece] = /^(\w+) (\d+) (.*)$/s.exec(payload) ?? [];
      const topic = topics.get(channel);
      if (!topic || !sender || sender === this.self) return;
      text += piece;
      if (left !== "0") return;
      try {
        this.party.hear(topic, JSON.parse(text));
      } catch (error) {
        this.party.warn(`News from another process could not be used: ${messageOf(error)}`);
      }
      text = "";
    });
  }
}
