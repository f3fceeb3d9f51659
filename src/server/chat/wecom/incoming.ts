// Reads what people send: their words, what they quote, and their files.
import { posix } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { decryptFile } from "@wecom/aibot-node-sdk";
import { sha256 } from "../../../computer/hash.js";
import { withDeadline } from "../../../core/deadline.js";
import { Refusal } from "../../../core/errors.js";
import { mediaTypeOf } from "../../../core/images.js";
import { type JsonObject, objectOf, objectsOf, textOf } from "../../../core/json.js";
import { formatBytes, paragraphs } from "../../../core/text.js";
import type { Received } from "../chat.js";

const DOWNLOAD_MS = 120_000;
const MAX_PADDING = 32;
/** WeCom does not say what the robot is called. Some of its apps end a name with U+2005, and then it may have spaces. */
const LEADING_MENTION = /^\s*@(?:[^@\n\u2005]{1,40}\u2005|\S+)/;
const MENTION = /(?<![\w.])@[^\s@]+/g;

export function senderOf(body: JsonObject): Pick<Received, "id" | "place" | "isDirect" | "user"> | undefined {
  const id = textOf(body.msgid);
  const user = textOf(objectOf(body.from).userid);
  const group = body.chattype === "single" ? "" : textOf(body.chatid);
  return id && user ? { id, user, place: { chat: group || user }, isDirect: !group } : undefined;
}

/** Undefined for a kind of message that has neither words nor files. */
export function contentOf(
  body: JsonObject,
  isDirect: boolean,
  fetch: typeof globalThis.fetch,
): Pick<Received, "text" | "files"> | undefined {
  const own = partsOf(body);
  const quoted = partsOf(objectOf(body.quote));
  const words = wordsOf(own);
  const files = [...own, ...quoted].filter(({ url }) => textOf(url)).map((media) => fileOf(media, fetch));
  if (!words && files.length === 0) return undefined;
  const quote = wordsOf(quoted);
  return { text: paragraphs(isDirect ? words : withoutMention(words), quote.replace(/^(?=.)/gm, "> ")), files };
}

function partsOf(message: JsonObject): JsonObject[] {
  const items = message.msgtype === "mixed" ? objectsOf(objectOf(message.mixed).msg_item) : [message];
  return items.map((item) => objectOf(item[textOf(item.msgtype)]));
}

function wordsOf(parts: JsonObject[]): string {
  return parts
    .map(({ content }) => textOf(content).trim())
    .filter(Boolean)
    .join("\n");
}

/** A group delivers only what mentions the robot, so a lone mention is the robot's. */
function withoutMention(text: string): string {
  if (LEADING_MENTION.test(text)) return text.replace(LEADING_MENTION, "").trim();
  return text.match(MENTION)?.length === 1 ? text.replace(MENTION, "").trim() : text;
}

/** The SDK's own download has no limit on size, and does not know the company's proxy. */
function fileOf(media: JsonObject, fetch: typeof globalThis.fetch): Received["files"][number] {
  const url = textOf(media.url);
  const key = textOf(media.aeskey);
  const stem = `attachment-${sha256(url).slice(0, 6)}`;
  const file = {
    name: stem,
    load: (maxBytes: number) =>
      withDeadline(DOWNLOAD_MS, [], async (signal) => {
        const response = await fetch(url, { signal });
        if (!response.ok) {
          await response.body?.cancel();
          throw new Error(`WeCom answered HTTP ${response.status} when asked for a file.`);
        }
        const name = nameIn(response.headers.get("content-disposition") ?? "");
        const tooLarge = new Refusal("too_large", `${name || "The file"} is over ${formatBytes(maxBytes)}.`);
        const sealed = await readUpTo(response, maxBytes + MAX_PADDING);
        const bytes = sealed && key ? decryptFile(sealed, key) : sealed;
        if (!bytes || bytes.length > maxBytes) throw tooLarge;
        file.name = name || [stem, mediaTypeOf(bytes)?.replace("image/", "")].filter(Boolean).join(".");
        return bytes;
      }),
  };
  return file;
}

async function readUpTo({ body }: Response, maxBytes: number): Promise<Buffer | undefined> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of body ?? []) {
    size += piece.length;
    if (size > maxBytes) return undefined;
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

function nameIn(disposition: string): string {
  const found = /filename\*=UTF-8''([^;\s]+)/i.exec(disposition) ?? /filename="?([^";]+)/i.exec(disposition);
  const name = unescapeUrl(Buffer.from(found?.[1] ?? "", "latin1").toString());
  return posix.basename(name.replaceAll("\\", "/")).replace(/^\.+$|\p{Cc}/gu, "");
}
