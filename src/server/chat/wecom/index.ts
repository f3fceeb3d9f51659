// WeCom's intelligent robot, over the socket that it opens itself.
import { setTimeout as sleep } from "node:timers/promises";
import type { WsFrame } from "@wecom/aibot-node-sdk";
import { sha256 } from "../../../computer/hash.js";
import { messageOf } from "../../../core/errors.js";
import { type JsonObject, objectOf } from "../../../core/json.js";
import { configuredFetch } from "../../../network/configured.js";
import type { WecomSettings } from "../../../settings/chat.js";
import type { OpenHome } from "../../../tasks/open-home.js";
import type { Chat, Inbox, Place, Progress, Question, Received } from "../chat.js";
import { cardFor, closedCard, openCard, pressedIn } from "./cards.js";
import { Connection } from "./connection.js";
import { contentOf, senderOf } from "./incoming.js";
import { firstMemo, Replies, unlessLost } from "./reply.js";
import { MAX_BYTES, Robot } from "./robot.js";
import { SPARE_BYTES } from "./service.js";
import { NOT_READABLE, NOT_TAKEN } from "./words.js";

type Home = Pick<OpenHome, "settings" | "log">;
type Sender = NonNullable<ReturnType<typeof senderOf>>;

/** WeCom's five seconds, less the time that the frames take. */
const CARD_UPDATE_MS = 4000;
const STORE_PAUSES_MS = [500, 2000];

export function openWecom(settings: WecomSettings, home: Home, now = Date.now): Chat {
  return new Wecom(settings, home, now);
}

class Wecom implements Chat {
  readonly maxBytes = MAX_BYTES - SPARE_BYTES;
  /** `Robot` keeps to the rates. */
  readonly gapMs = 300;
  private readonly connection: Connection;
  private readonly robot: Robot;
  private readonly replies: Replies;
  private readonly fetch: typeof fetch;
  /** The tickets whose outcome a click shows, so that `settle` need not. */
  private readonly clicked = new Set<string>();

  constructor(
    settings: WecomSettings,
    private readonly home: Home,
    now: () => number,
  ) {
    this.connection = new Connection(settings, home.settings.network, home.log);
    this.robot = new Robot(this.connection, now);
    this.replies = new Replies(this.robot);
    this.fetch = configuredFetch(home.settings.network);
  }

  listen(inbox: Inbox): void {
    this.connection.open((frame) => {
      this.receive(inbox, frame).catch((error) =>
        this.home.log.warn(`Someone in WeCom got no answer: ${messageOf(error)}`),
      );
    });
  }

  async close(): Promise<void> {
    this.connection.close();
  }

  async say({ chat }: Place, text: string) {
    await this.robot.say(chat, text);
    return {};
  }

  show({ chat }: Place, progress: Progress, memo: JsonObject) {
    return this.replies.show(chat, progress, memo);
  }

  /** A card has room for a line. With no `maxAskBytes`, the gateway says the whole question before it. */
  async ask({ chat }: Place, question: Question) {
    await this.robot.push(chat, { msgtype: "template_card", template_card: cardFor(question) });
    return {};
  }

  /** Only a click lets a card be changed. */
  async settle({ chat }: Place, { ticket }: Question, outcome: string): Promise<void> {
    if (!this.clicked.delete(ticket)) await this.robot.say(chat, outcome);
  }

  sendFile({ chat }: Place, file: { name: string; bytes: Uint8Array }): Promise<void> {
    return this.robot.sendFile(chat, file);
  }

  private async receive(inbox: Inbox, frame: WsFrame<unknown>): Promise<void> {
    const body = objectOf(frame.body);
    const sender = senderOf(body);
    if (!sender) return;
    if (body.msgtype === "event") return this.takeClick(inbox, frame, sender, body.event);
    const { chat } = sender.place;
    const stream = { requestId: frame.headers.req_id, id: sha256(sender.id).slice(0, 32) };
    const content = contentOf(body, sender.isDirect, this.fetch);
    const memo = firstMemo(stream, this.robot.now());
    const words = content ? await this.store(inbox, { ...sender, ...content, isAddressed: true, memo }) : NOT_READABLE;
    if (words && (await this.robot.stream(chat, stream, words, true).catch(unlessLost)) === "lost")
      await this.robot.say(chat, words);
  }

  /** WeCom waits for no acknowledgement, so what cannot be stored is lost unless its sender hears of it. */
  private async store(inbox: Inbox, received: Received, pausesMs = STORE_PAUSES_MS): Promise<string | undefined> {
    try {
      return await inbox.message(received);
    } catch (error) {
      if (pausesMs.length > 0) return sleep(pausesMs[0]).then(() => this.store(inbox, received, pausesMs.slice(1)));
      this.home.log.error(`A message from WeCom could not be stored: ${messageOf(error)}`);
      return NOT_TAKEN;
    }
  }

  private async takeClick(inbox: Inbox, frame: WsFrame<unknown>, sender: Sender, event: unknown): Promise<void> {
    const pressed = pressedIn(event);
    if (!pressed) return;
    const { id, place, user } = sender;
    const { ticket, approve } = pressed;
    const deadline = this.robot.now() + CARD_UPDATE_MS;
    const isFirst = !this.clicked.has(ticket);
    this.clicked.add(ticket);
    const { isSettled, text } = await inbox.click({ id, place, user, ticket, approve }).catch((error) => {
      this.home.log.error(`A click in WeCom could not be stored: ${messageOf(error)}`);
      return { isSettled: false, text: NOT_TAKEN };
    });
    if (isSettled) this.clicked.add(ticket);
    else if (isFirst) this.clicked.delete(ticket);
    // A refusal changes the card only for the one who clicked, and keeps its buttons.
    const [card, users] = isSettled ? [closedCard(pressed, text)] : [openCard(pressed, text), [user]];
    const isUpdated =
      this.robot.now() < deadline &&
      (await this.connection.use((client) => client.updateTemplateCard(frame, card, users)).catch(() => false));
    if (!isUpdated) await this.robot.say(place.chat, text);
  }
}
