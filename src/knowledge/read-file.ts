// A file's bytes as a title and a text.
import { stripVTControlCharacters } from "node:util";
import { Refusal } from "../core/errors.js";
import { MAX_DOCUMENT_CHARS } from "../core/knowledge.js";
import { formatBytes } from "../core/text.js";
import { documentText, isDocument } from "../tools/documents/index.js";
import { runIsolated } from "../tools/isolated.js";
import { decodePage } from "../tools/web/charset.js";
import type { Page, PageInput } from "../tools/web/page.js";
import { titleIn } from "./passages.js";

const HTML_SECONDS = 60;

/** `name` is the file's own, without its folder. */
export async function readFile(name: string, bytes: Buffer, signal: AbortSignal): Promise<Page> {
  if (bytes.length === 0) throw new Refusal("invalid", `${name} is empty.`);
  const page = await pageOf(name, bytes, signal);
  if (!page) throw new Refusal("invalid", `${name} is not text, a PDF or an Office file.`);
  if (!page.text.trim()) throw new Refusal("invalid", `${name} has no text.`);
  const own = page.title || titleIn(page.text);
  // The readers head each page, slide or sheet, which names no document.
  const isOwn = own && !/^(Page|Slide|Sheet)\b.*\d/.test(own);
  return { title: isOwn ? own : name.replace(/(?<=.)\.\w+$/, ""), text: page.text };
}

async function pageOf(name: string, bytes: Buffer, signal: AbortSignal): Promise<Page | undefined> {
  if (isDocument(bytes) || /\.(pdf|docx)$/i.test(name))
    return { title: "", text: await documentText(name, bytes, signal) };
  if (bytes.length > MAX_DOCUMENT_CHARS)
    throw new Refusal(
      "too_large",
      `${name} is over the limit of ${formatBytes(MAX_DOCUMENT_CHARS)} for text. Split it.`,
    );
  if (/\.x?html?$/i.test(name)) {
    const input = { bytes, url: `file:///${encodeURIComponent(name)}`, contentType: "text/html" };
    const limits = { subject: `Reading ${name}`, seconds: HTML_SECONDS, signal };
    return runIsolated<PageInput, Page | undefined>("web/read-page.js", input, limits);
  }
  const text = await decodePage(bytes, "");
  return text === undefined ? undefined : { title: "", text: stripVTControlCharacters(text).replace(/\r\n?/g, "\n") };
}
