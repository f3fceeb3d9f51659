// Posts and updates the bot's messages and files, each once.
import { setTimeout as sleep } from "node:timers/promises";
import type { webApi } from "@slack/bolt";
import { Refusal } from "../../../core/errors.js";
import { type Place, type Sending, Undeliverable } from "../chat.js";
import { reasonOf, type SlackApi } from "./api.js";
import { type Content, unformatted } from "./blocks.js";
import { withoutMentions } from "./markup.js";

const POST_GAP_MS = 1000;
const MAX_PAGES = 5;
const LITERAL = { parse: "none", link_names: false };

type Page = webApi.ConversationsRepliesResponse;
type Message = NonNullable<Page["messages"]>[number];

export type Posted = { channel: string; ts: string };

export class Messages {
  private readonly nextPostAt = new Map<string, number>();

  constructor(
    private readonly api: SlackApi,
    private readonly signal: AbortSignal,
  ) {}

  async post(place: Place, content: Content, { key, isRepeat }: Sending): Promise<Posted> {
    const hasKey = ({ metadata }: Message) => (metadata?.event_payload as { key?: string } | undefined)?.key === key;
    const earlier = isRepeat ? await this.find(place, hasKey) : undefined;
    if (earlier?.ts) return { channel: place.chat, ts: earlier.ts };
    await this.awaitTurn(place.chat);
    const { channel, ts } = await this.write("chat.postMessage", content, {
      channel: place.chat,
      thread_ts: place.thread,
      metadata: { event_type: "tenax_message", event_payload: { key } },
      ...{ mrkdwn: false, unfurl_links: false, unfurl_media: false },
    });
    return { channel, ts };
  }

  /** Gives false if somebody has deleted the message. */
  async update({ channel, ts }: Posted, content: Content): Promise<boolean> {
    try {
      await this.write("chat.update", content, { channel, ts });
      return true;
    } catch (error) {
      if (reasonOf(error) !== "message_not_found") throw error;
      return false;
    }
  }

  async whisper({ chat, thread }: Place, user: string, content: Content): Promise<void> {
    await this.write("chat.postEphemeral", content, { channel: chat, thread_ts: thread, user });
  }

  async share(place: Place, name: string, bytes: Uint8Array, { isRepeat }: Sending): Promise<void> {
    if (bytes.length === 0) throw new Undeliverable("Slack takes no empty file.");
    const title = withoutMentions(name);
    if (isRepeat && (await this.find(place, (message) => this.holds(message, title, bytes)))) return;
    const id = await this.api.upload(title, bytes);
    const where = { channel_id: place.chat, thread_ts: place.thread };
    await this.api.call("files.completeUploadExternal", { files: [{ id, title }], ...where });
  }

  /** A file carries no metadata, so it is known by its name and its bytes. */
  private async holds({ files = [] }: Message, title: string, bytes: Uint8Array): Promise<boolean> {
    const file = files.find((each) => each.title === title && each.size === bytes.length);
    if (!file) return false;
    try {
      return Buffer.compare(await this.api.download(file.url_private_download ?? "", bytes.length), bytes) === 0;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return false;
    }
  }

  private async write(method: string, content: Content, args: object): Promise<Posted> {
    try {
      return await this.api.call(method, { ...args, ...LITERAL, ...content });
    } catch (error) {
      if (!/^(invalid_blocks|msg_blocks_too_long)$/.test(reasonOf(error))) throw error;
      return this.api.call(method, { ...args, ...LITERAL, ...unformatted(content) });
    }
  }

  /** One of the bot's own. Where it may not read the chat, twice is better than never. */
  private async find(place: Place, holds: (message: Message) => boolean | Promise<boolean>) {
    const bot = await this.api.self();
    const method = place.thread ? "conversations.replies" : "conversations.history";
    const args = { channel: place.chat, ts: place.thread, include_all_metadata: true, limit: 200 };
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const page = await this.api.call<Page>(method, { ...args, cursor }).catch((error): Partial<Page> => {
        if (!(error instanceof Undeliverable)) throw error;
        return {};
      });
      for (const message of page.messages ?? []) if (message.user === bot && (await holds(message))) return message;
      cursor = page.response_metadata?.next_cursor;
      if (!cursor) break;
    }
    return undefined;
  }

  /** The gateway spaces what it sends, but knows nothing of the words that are said at once. */
  private async awaitTurn(chat: string): Promise<void> {
    const now = Date.now();
    for (const [each, at] of this.nextPostAt) if (at <= now) this.nextPostAt.delete(each);
    const at = this.nextPostAt.get(chat) ?? now;
    this.nextPostAt.set(chat, at + POST_GAP_MS);
    if (at > now) await sleep(at - now, undefined, { signal: this.signal });
  }
}
