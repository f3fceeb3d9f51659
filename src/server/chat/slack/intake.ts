// Hands what people write and click to the gateway, and gives them its first words.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../../core/errors.js";
import type { Log } from "../../../settings/log.js";
import { type Inbox, Undeliverable } from "../chat.js";
import { retryAfterMsOf, type SlackApi } from "./api.js";
import { saying } from "./blocks.js";
import { clickOf, receivedOf } from "./events.js";
import type { Messages } from "./messages.js";
import type { Envelope } from "./socket.js";

const REMEMBERED = 1000;
const TRIES = 4;

export class Intake {
  /** So that the two events of a mention load its files once, and get one answer. */
  private readonly taken = new Map<string, Promise<void>>();

  constructor(
    private readonly inbox: Inbox,
    private readonly slack: { api: SlackApi; messages: Messages; log: Log; signal: AbortSignal },
  ) {}

  take(envelope: Envelope): void {
    const taking = envelope.type === "interactive" ? this.click(envelope) : this.event(envelope);
    taking.catch((error) => this.report(error, "Something from Slack was not taken in"));
  }

  /** Slack delivers again what is not acknowledged in 3 s. That is harmless, and a lost message is not. */
  private async event({ body, ack }: Envelope): Promise<void> {
    const { api, messages } = this.slack;
    const received = receivedOf(body, await api.self(), api);
    if (!received) return ack();
    const { id, place } = received;
    const store = async () => {
      const words = await this.inbox.message(received);
      if (words) void this.tell((isRepeat) => messages.post(place, saying(words), { key: id, isRepeat }));
    };
    const stored = this.taken.get(id) ?? store();
    this.taken.set(id, stored);
    for (const oldest of this.taken.keys()) {
      if (this.taken.size <= REMEMBERED) break;
      this.taken.delete(oldest);
    }
    await stored.catch((error) => {
      this.taken.delete(id);
      throw error;
    });
    await ack();
  }

  /** A click is never delivered again, and its buttons stay until it has counted. */
  private async click({ body, ack }: Envelope): Promise<void> {
    await ack();
    const click = clickOf(body);
    if (!click) return;
    // Also when it is settled: the buttons of a task that was deleted are never replaced.
    const { text } = await this.inbox.click(click);
    await this.tell(() => this.slack.messages.whisper(click.place, click.user, saying(text)));
  }

  /** These words are stored nowhere, and soon stale, so they get only a few tries. */
  private async tell(send: (isRepeat: boolean) => Promise<unknown>): Promise<void> {
    const { signal } = this.slack;
    for (let tries = 1; !signal.aborted; tries++) {
      try {
        return void (await send(tries > 1));
      } catch (error) {
        if (error instanceof Undeliverable || tries === TRIES) return this.report(error, "A reply did not reach Slack");
        await sleep(retryAfterMsOf(error) || 1000 * tries, undefined, { signal }).catch(() => {});
      }
    }
  }

  private report(error: unknown, what: string): void {
    if (!this.slack.signal.aborted) this.slack.log.warn({ cause: messageOf(error) }, what);
  }
}
