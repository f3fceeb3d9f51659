// All that the robot sends, counted against each chat's allowance.
import type { SendMsgBody } from "@wecom/aibot-node-sdk";
import { Throttled } from "../chat.js";
import type { Connection } from "./connection.js";
import { harmless, MB, mediaOf } from "./service.js";

export const MAX_BYTES = 20_480;

const HOUR_MS = 3_600_000;
/** WeCom allows 30 and 1,000. Progress gets less, so that there is always room for an answer or a question. */
const ALLOWANCES = [
  { ms: 60_000, message: 28, progress: 18 },
  { ms: HOUR_MS, message: 980, progress: 700 },
];

export interface Stream {
  /** That of the message which it answers. */
  requestId: string;
  id: string;
}

export class Robot {
  private readonly sent = new Map<string, { times: number[]; pushedAt: number }>();

  constructor(
    private readonly connection: Connection,
    readonly now: () => number,
  ) {}

  /** How long until the chat has room for one more. */
  waitMs(chat: string, kind: "message" | "progress"): number {
    const times = this.sent.get(chat)?.times ?? [];
    const waits = ALLOWANCES.map((each) => (times.at(-each[kind]) ?? Number.NEGATIVE_INFINITY) + each.ms - this.now());
    return Math.max(0, ...waits);
  }

  hasPushedSince(chat: string, time: number): boolean {
    return (this.sent.get(chat)?.pushedAt ?? 0) > time;
  }

  async stream(chat: string, { requestId, id }: Stream, text: string, isLast: boolean): Promise<void> {
    await this.connection.use(async (client) => {
      this.count(chat, false);
      await client.replyStream({ headers: { req_id: requestId } }, id, harmless(text, MAX_BYTES), isLast);
    });
  }

  say(chat: string, text: string): Promise<void> {
    return this.push(chat, { msgtype: "markdown", markdown: { content: harmless(text, MAX_BYTES) } });
  }

  async sendFile(chat: string, file: { name: string; bytes: Uint8Array }): Promise<void> {
    const media = mediaOf(file, 10 * MB);
    this.assertRoom(chat);
    const { media_id } = await this.connection.use((client) => client.uploadMedia(Buffer.from(file.bytes), media));
    await this.push(chat, { msgtype: media.type, [media.type]: { media_id } });
  }

  async push(chat: string, body: SendMsgBody): Promise<void> {
    await this.connection.use(async (client) => {
      this.count(chat, true);
      await client.sendMessage(chat, body);
    });
  }

  private assertRoom(chat: string): void {
    const waitMs = this.waitMs(chat, "message");
    if (waitMs > 0) throw new Throttled(waitMs);
  }

  private count(chat: string, isPush: boolean): void {
    this.assertRoom(chat);
    const now = this.now();
    const { times = [], pushedAt = 0 } = this.sent.get(chat) ?? {};
    const recent = times.filter((time) => now - time < HOUR_MS);
    this.sent.set(chat, { times: [...recent, now], pushedAt: isPush ? now : pushedAt });
  }
}
