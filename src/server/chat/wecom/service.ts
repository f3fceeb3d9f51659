// What WeCom's robot and its group webhook have in common: error codes, Markdown and kinds of file.
import { posix } from "node:path";
import { mediaTypeOf } from "../../../core/images.js";
import { formatBytes, oneLine, sliceText } from "../../../core/text.js";
import { Throttled, Undeliverable } from "../chat.js";

export const MB = 1024 * 1024;
/** Left free in a message for what `harmless` adds. */
export const SPARE_BYTES = 200;

const TOO_OFTEN = [45009, 45033, 846607];
const THROTTLED_MS = 20_000;
const MENTION = /(?<=<[\s\p{C}\\]{0,8})@|(?<![a-z\d])@(?=all\b|所有人)/giu;
const REMOTE_IMAGE = /!(?=\[[^\]\n]{0,500}\]\(\s*<?https?:)/gi;

/** WeCom answered with an error code that may pass. */
export class Rejected extends Error {}

export function errorOf(code: number, message: string): Error {
  if (TOO_OFTEN.includes(code)) return new Throttled(THROTTLED_MS);
  const text = `WeCom answered ${code}: ${oneLine(message, 200)}`;
  const isAboutTheMessage = (code >= 40_000 && code < 50_000) || (code >= 93_000 && code < 94_000);
  return isAboutTheMessage ? new Undeliverable(text) : new Rejected(text);
}

/** Markdown that mentions nobody and makes no reader's app fetch a picture. It grows to `maxBytes` at most. */
export function harmless(markdown: string, maxBytes = Number.POSITIVE_INFINITY): string {
  const whole = markdown.replace(/\p{Cs}/gu, "\ufffd");
  const swapped = (at: string, mark: string) => whole.replace(MENTION, at).replace(REMOTE_IMAGE, mark);
  const widened = swapped("＠", "！");
  return Buffer.byteLength(widened) <= maxBytes ? widened : swapped("#", "#");
}

/** A picture that is too large for an image still goes as a file. */
export function mediaOf(
  { name, bytes }: { name: string; bytes: Uint8Array },
  maxImageBytes: number,
): { type: "image" | "file"; filename: string } {
  if (bytes.length < 5 || bytes.length > 20 * MB)
    throw new Undeliverable(`WeCom takes files of 5 B to 20 MiB, and ${name} has ${formatBytes(bytes.length)}.`);
  const isPicture = ["image/png", "image/jpeg"].includes(mediaTypeOf(bytes) ?? "");
  return {
    type: isPicture && bytes.length <= maxImageBytes ? "image" : "file",
    filename: sliceText(posix.basename(name), -80),
  };
}
