// A page of HTML: its title, its content as Markdown, and signs that the content is somewhere else.
import { type Document, type Element, isTag } from "domhandler";
import { DomUtils } from "htmlparser2";
import { parse } from "parse5";
import { adapter } from "parse5-htmlparser2-tree-adapter";
import { oneLine } from "../../core/text.js";
import { Unreadable } from "../documents/unreadable.js";
import { contentOf, LITTLE_TEXT, sizeOf } from "./furniture.js";
import { markdownOf, webAddress } from "./markdown.js";
import type { Page } from "./page.js";

const MAX_DEPTH = 500;
const MAX_REFRESH_SECONDS = 10;
const ASKS_FOR_SCRIPTS =
  /(enable|requires?|turn on|need|启用|开启|支持).{0,30}javascript|javascript.{0,30}(required|disabled|enabled)/i;

export function readHtml(html: string, url: string): Page {
  const document = parseHtml(html);
  const elements = DomUtils.findAll(() => true, document);
  const all = (name: string) => elements.filter((each) => each.name === name);
  const base = webAddress(all("base")[0]?.attribs.href, url) ?? url;
  const title = all("title").find(({ parent }) => parent && isTag(parent) && parent.name !== "svg");
  const size = sizeOf(document).text;
  const { leftOut, ownText } = contentOf(document);
  const hasLittle = ownText < LITTLE_TEXT;
  // Forums and the like keep a whole copy for readers who run no scripts.
  if (
    hasLittle &&
    all("noscript").some(
      (each) =>
        DomUtils.textContent(each)
          .replace(/<[^<>]*>/g, "")
          .trim().length >
        LITTLE_TEXT * 2,
    )
  )
    return readHtml(html.replace(/(?<=<\/?)noscript/gi, "div"), url);
  const asks = () =>
    [...all("noscript"), ...all("body")].some((each) => ASKS_FOR_SCRIPTS.test(DomUtils.innerText(each.children)));
  const hasScripts = all("script").some(({ attribs }) => !attribs.type?.includes("json"));
  return {
    title: oneLine(title ? DomUtils.textContent(title) : "", 200),
    text: markdownOf(document, base, leftOut),
    refresh: size < LITTLE_TEXT * 5 ? refreshOf(all("meta"), base, url) : undefined,
    needsScripts: hasLittle && (asks() || (hasScripts && all("td").length === 0)),
  };
}

/** As a browser parses it, which is what broken pages were tried with. Its time grows with the square of the depth. */
function parseHtml(html: string): Document {
  let depth = 0;
  const onItemPush = () => {
    if (++depth > MAX_DEPTH) throw new Unreadable(`is nested more than ${MAX_DEPTH} levels deep.`);
  };
  return parse(html, { treeAdapter: { ...adapter, onItemPush, onItemPop: () => depth-- } });
}

function refreshOf(metas: Element[], base: string, url: string): string | undefined {
  const content = metas.find(({ attribs }) => attribs["http-equiv"]?.toLowerCase() === "refresh")?.attribs.content;
  const [, seconds, target] = /^\s*([\d.]+)[\s;,]+(?:url\s*=\s*)?["']?([^"']+)/i.exec(content ?? "") ?? [];
  const address = Number(seconds) <= MAX_REFRESH_SECONDS ? webAddress(target, base) : undefined;
  return address?.startsWith("http") && address.split("#")[0] !== url.split("#")[0] ? address : undefined;
}
