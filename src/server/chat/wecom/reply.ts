// A reply is one stream while WeCom allows that. After it, what is new goes in pushed messages, a batch at a time.
import { z } from "zod";
import { sha256 } from "../../../computer/hash.js";
import { bytesOf } from "../../../core/chat-split.js";
import type { JsonObject } from "../../../core/json.js";
import { clip, paragraphs } from "../../../core/text.js";
import { type Progress, type Shown, Undeliverable } from "../chat.js";
import { MAX_BYTES, type Robot, type Stream } from "./robot.js";
import { harmless, Rejected } from "./service.js";
import { WORDS } from "./words.js";

const MINUTE_MS = 60_000;
const FINISH_AT_MS = 5 * MINUTE_MS;
/** WeCom's six minutes, less the time that a frame may take. */
const EXPIRED_AT_MS = 6 * MINUTE_MS - 10_000;
const FRAME_GAP_MS = 3500;
const BATCH_GAP_MS = { least: 2 * MINUTE_MS, most: 15 * MINUTE_MS };
/** The rest is for headings and a last line. */
const PAGE_BYTES = MAX_BYTES - 1500;
const MAX_LINE_CHARS = 6000;

const memoSchema = z.object({
  /** Gone once the stream is finished or lost. */
  stream: z.object({ requestId: z.string(), id: z.string() }).optional(),
  startedAt: z.number(),
  sentAt: z.number().optional(),
  /** The digest of the last frame. */
  frame: z.string().optional(),
  /** What has been shown: the digests of the analysis's lines, and how many of the calls that have ended. */
  lines: z.array(z.string()).default([]),
  calls: z.number().default(0),
});
type Memo = z.output<typeof memoSchema>;
type Step = Omit<Shown, "memo"> & { memo: Memo };
type Seen = Pick<Memo, "lines" | "calls">;

const digest = (text: string) => sha256(text).slice(0, 8);
const sizeOf = (text: string) => bytesOf(harmless(text));
const part = (heading: string, text?: string) => text && `**${heading}**\n${text}`;

/** The time counts from the message, which is stored, so that no crash makes a stream seem younger than it is. */
export const firstMemo = (stream: Stream, now: number): JsonObject => ({ stream, startedAt: now });

/** For `.catch`: the stream has expired, or its request belongs to an earlier connection. */
export function unlessLost(error: unknown): "lost" {
  if (error instanceof Rejected || error instanceof Undeliverable) return "lost";
  throw error;
}

export class Replies {
  /** For each chat, the last reply that was closed only to go on in another, which then need not repeat its plan. */
  private readonly continued = new Map<string, Memo>();

  constructor(private readonly robot: Robot) {}

  async show(chat: string, progress: Progress, stored: JsonObject): Promise<Shown> {
    const now = this.robot.now();
    // A reply to no message is not awaited, so its first batch can fill up.
    const unasked = { startedAt: now, ...this.continued.get(chat), sentAt: now, calls: 0 };
    const shown = await show(this.robot, chat, progress, memoSchema.parse("startedAt" in stored ? stored : unasked));
    if (progress.conclusion) this.continued.delete(chat);
    else if (progress.isFinal) this.continued.set(chat, shown.memo);
    return shown;
  }
}

async function show(robot: Robot, chat: string, progress: Progress, memo: Memo): Promise<Step> {
  const { stream, ...pushing } = memo;
  if (!stream || robot.now() - memo.startedAt >= EXPIRED_AT_MS) return pushNews(robot, chat, progress, pushing);
  const shown = await updateStream(robot, chat, progress, memo, stream).catch(unlessLost);
  if (shown === "lost") return pushNews(robot, chat, progress, pushing);
  return shown.memo.stream || shown.hasConclusion ? shown : pushNews(robot, chat, progress, shown.memo);
}

async function updateStream(robot: Robot, chat: string, progress: Progress, memo: Memo, stream: Stream): Promise<Step> {
  const { isFinal, conclusion, status } = progress;
  const words = WORDS[progress.language];
  const { startedAt } = memo;
  const now = robot.now();
  const leftMs = startedAt + FINISH_AT_MS - now;
  const page = pageOf(progress, { lines: [], calls: 0 }, !isFinal && leftMs > 0);

  if (!isFinal && leftMs > 0 && page.isWhole) {
    const withLive = paragraphs(page.text, progress.live, clip(status, 300));
    const text = (sizeOf(withLive) <= MAX_BYTES ? withLive : paragraphs(page.text, clip(status, 300))) || "…";
    if (digest(text) === memo.frame) return { memo, againInMs: leftMs };
    const waitMs = Math.max((memo.sentAt ?? 0) + FRAME_GAP_MS - now, robot.waitMs(chat, "progress"));
    if (waitMs > 0) return { memo, againInMs: Math.min(waitMs, leftMs) };
    await robot.stream(chat, stream, text, false);
    return { memo: { ...memo, ...page.seen, sentAt: now, frame: digest(text) }, againInMs: leftMs };
  }

  const concluded = paragraphs(page.text, page.text ? part(words.conclusion, conclusion) : conclusion);
  // Above a later message, such as a card, nobody would notice it.
  const hasConclusion =
    Boolean(conclusion) && page.isWhole && sizeOf(concluded) <= MAX_BYTES && !robot.hasPushedSince(chat, startedAt);
  const last = isFinal && page.isWhole ? clip(status, 300) : words.continued;
  await robot.stream(chat, stream, hasConclusion ? concluded : paragraphs(page.text, last) || "…", true);
  return { memo: { startedAt, sentAt: now, ...page.seen }, hasConclusion };
}

/** The longer a reply goes on, the rarer its batches are. */
async function pushNews(robot: Robot, chat: string, progress: Progress, memo: Memo): Promise<Step> {
  const { isFinal, status } = progress;
  const now = robot.now();
  const page = pageOf(progress, memo, false);
  const isAwaited = memo.sentAt === undefined && !isFinal;
  if (!page.text && !isAwaited) return { memo };
  const gapMs = Math.min(Math.max((now - memo.startedAt) / 4, BATCH_GAP_MS.least), BATCH_GAP_MS.most);
  const waitMs = Math.max((memo.sentAt ?? 0) + gapMs - now, robot.waitMs(chat, "progress"));
  if (!isFinal && waitMs > 0) return { memo, againInMs: waitMs };
  const last = isFinal ? !page.isWhole && WORDS[progress.language].leftOut : clip(status, 300);
  await robot.say(chat, paragraphs(page.text, last) || "…");
  return { memo: { ...memo, ...page.seen, sentAt: now }, againInMs: isFinal || page.isWhole ? undefined : gapMs };
}

/** As much of what has not been seen as one message holds, in its two parts. */
function pageOf(
  progress: Progress,
  seen: Seen,
  withOpenCalls: boolean,
): { text: string; seen: Seen; isWhole: boolean } {
  const words = WORDS[progress.language];
  let room = PAGE_BYTES;
  const fits = (line: string) => {
    room -= sizeOf(line) + 3;
    return room >= 0;
  };
  const short = (line: string) => clip(line, MAX_LINE_CHARS);
  const all = progress.analysis.split("\n").map(short);
  const lines = all.filter((line) => !line.trim() || !seen.lines.includes(digest(line))).filter(fits);
  const calls = progress.execution
    .slice(seen.calls)
    .filter(({ text, hasEnded }) => (hasEnded || withOpenCalls) && fits(short(text)));
  const shown = new Set([...seen.lines, ...lines.map(digest)]);
  return {
    text: paragraphs(
      part(words.analysis, lines.join("\n").trim()),
      part(words.execution, calls.map(({ text }) => short(text)).join("\n")),
    ),
    seen: {
      lines: all.map(digest).filter((line) => shown.has(line)),
      calls: seen.calls + calls.filter(({ hasEnded }) => hasEnded).length,
    },
    isWhole: room >= 0,
  };
}
