// What surrounds a page's content: menus, footers, banners. Only what is known to be such is left out. Picking the one
// best block instead, as reader modes do, loses a forecast's table or an index's list.
import { type AnyNode, type Document, type Element, hasChildren, isTag, isText } from "domhandler";
import { DomUtils } from "htmlparser2";

export const UNSEEN = new Set(
  "head title script style noscript template svg canvas select datalist textarea object rp".split(" "),
);

/** A page with less text than this is taken to have none of its own. */
export const LITTLE_TEXT = 200;

const word = (words: string) => new RegExp(`(^|[\\s_-])(${words})($|[\\s_-])`, "i");
const MENU = word(
  "aside|header|banner|complementary|navbar|(top|main|sub)?nav|menu|sidebar|breadcrumbs?|footer|share|social|ads?",
);
const NAVIGATION = /^(nav|footer|navigation|contentinfo|menu|menubar|search)$/;
const CONSENT = word("cookies?[_-]?(banner|notice|bar|consent|popup)|consent[_-](banner|sdk)");
const PAGER = /pagina|pager/i;

interface Size {
  text: number;
  inLinks: number;
  /** List items. */
  items: number;
  /** It has a table, or the page's own heading or main part. */
  hasContent: boolean;
}

export function sizeOf(node: AnyNode): Size {
  const name = isTag(node) ? node.name : "";
  const size = {
    text: isText(node) ? node.data.trim().length : 0,
    inLinks: 0,
    items: Number(name === "li" || name === "dd"),
    hasContent: name === "main" || name === "table",
  };
  for (const child of hasChildren(node) && !UNSEEN.has(name) ? node.children : []) {
    const inner = sizeOf(child);
    size.text += inner.text;
    size.inLinks += name === "a" ? inner.text : inner.inLinks;
    size.items += inner.items;
    size.hasContent ||= inner.hasContent;
  }
  size.hasContent ||= name === "h1" && size.inLinks === 0;
  return size;
}

const isMain = ({ name, attribs }: Element) => name === "main" || name === "article" || attribs.role === "main";

/** What to leave out, and how much text the page has beside its furniture. */
export function contentOf(document: Document): { leftOut: Set<Element>; ownText: number } {
  const { text } = sizeOf(document);
  const furniture = [...furnitureIn(document, false, Math.max(text / 2, LITTLE_TEXT * 2))];
  const ownText = furniture.reduce((left, element) => left - sizeOf(element).text, text);
  // A page that is all navigation is an index, and the navigation is its content.
  const isIndex = ownText < Math.min(LITTLE_TEXT, text / 2) && !(ownText > 0 && DomUtils.existsOne(isMain, document));
  return { leftOut: new Set(isIndex ? furniture.filter(isHidden) : furniture), ownText };
}

function* furnitureIn(node: Document | Element, isInMain: boolean, most: number): Generator<Element> {
  for (const child of node.children.filter(isTag).filter(({ name }) => !UNSEEN.has(name))) {
    if (isFurniture(child, isInMain, most)) yield child;
    else yield* furnitureIn(child, isInMain || isMain(child), most);
  }
}

/** More prose than `most` is content, even in an unclosed menu or hidden until a script has run. */
function isFurniture(element: Element, isInMain: boolean, most: number): boolean {
  const confirms = element.name !== "html" && element.name !== "body" && testFor(element, isInMain);
  if (!confirms) return false;
  const size = sizeOf(element);
  return !size.hasContent && size.text - size.inLinks <= most && confirms(size);
}

const isMostlyLinks = ({ text, inLinks }: Size) => inLinks > text / 2;

/** If its markup suggests furniture, what must hold of its content as well. */
function testFor(element: Element, isInMain: boolean): ((size: Size) => boolean) | undefined {
  const { name, attribs } = element;
  const labels = [name, attribs.role, attribs.id, attribs.class, attribs["aria-label"]].join(" ");
  // A tab that is not in front is hidden too, and may hold next week's figures.
  if (isHidden(element))
    return (size) => isMostlyLinks(size) || (size.items === 0 && !/tab|pane|collapse/i.test(labels));
  if (CONSENT.test(labels)) return () => true;
  if (isInMain || PAGER.test(labels)) return undefined;
  if (NAVIGATION.test(name) || NAVIGATION.test(attribs.role ?? "")) return () => true;
  return MENU.test(labels) ? isMostlyLinks : undefined;
}

function isHidden({ name, attribs }: Element): boolean {
  // Leaving out a cell would move the others under the wrong heading.
  if (name === "td" || name === "th") return false;
  return (attribs.hidden ?? "until-found") !== "until-found" || /display:\s*none/i.test(attribs.style ?? "");
}
