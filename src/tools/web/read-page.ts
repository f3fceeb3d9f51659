// The isolated process that turns a response's bytes into text.
import { tryParseJson } from "../../core/json.js";
import { Unreadable } from "../documents/unreadable.js";
import { serveIsolated } from "../serve-isolated.js";
import { decodePage } from "./charset.js";
import type { Page, PageInput } from "./page.js";

const BEGINS_AS_HTML = /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)\b/i;
const ESCAPE = /\\\\|\\u(?!00[0-9]|202[89])([0-9a-f]{4})/gi;

/** Many servers escape all but ASCII. Nothing else is rewritten, because parsing would round long numbers. */
const readableJson = (text: string) =>
  text.replace(ESCAPE, (whole, code?: string) => (code ? String.fromCharCode(Number.parseInt(code, 16)) : whole));

serveIsolated(async ({ bytes, url, contentType }: PageInput): Promise<Page | undefined> => {
  const text = await decodePage(bytes, contentType);
  if (text === undefined) return undefined;
  // Scripts often send JSON or CSV under the default type, which is HTML.
  if (/^\s*[[{]/.test(text) && tryParseJson(text) !== undefined)
    return { title: "", text: String(Buffer.from(readableJson(text))) };
  const isHtml = /html/i.test(contentType)
    ? /<[a-z!]/i.test(text)
    : !/^text\/plain/i.test(contentType) && BEGINS_AS_HTML.test(text);
  if (!isHtml) return { title: "", text: text.replace(/\r\n?/g, "\n") };
  const { readHtml } = await import("./html.js");
  try {
    return readHtml(text, url);
  } catch (error) {
    throw error instanceof Unreadable ? new Error(`The page ${error.message} Download it with saveAs.`) : error;
  }
});
