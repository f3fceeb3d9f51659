// What surrounds a page's content: menus, footers, banners. Only what is known to be such is left out. Picking the one
// best block instead, as reader modes do, loses a forecast's table or an index's list.
import { type AnyNode, type Element, hasChildren, isTag, isText } from "domhandler";

export const UNSEEN = new Set(
  "head script style noscript template svg canvas select datalist textarea object rp".split(" "),
);

const word = (words: string) => new RegExp(`(^|[\\s_-])(${words})($|[\\s_-])`, "i");
const MENU = word(
  "aside|header|banner|complementary|navbar|(top|main|sub)?nav|menu|sidebar|breadcrumbs?|footer|share|social|ads?",
);
const CONSENT = word("cookies?[_-]?(banner|notice|bar|consent|popup)|consent[_-](banner|sdk)");
const PAGER = /pagina|pager/i;

interface Size {
  text: number;
  inLinks: number;
  /** Cells and list items. */
  items: number;
  /** It has a table, or the page's own heading or main part. */
  hasContent: boolean;
}

const sizes = new WeakMap<AnyNode, Size>();

export function sizeOf(node: AnyNode): Size {
  const known = sizes.get(node);
  if (known) return known;
  const name = isTag(node) ? node.name : "";
  const size = {
    text: isText(node) ? node.data.trim().length : 0,
    inLinks: 0,
    items: Number(["li", "td", "dd"].includes(name)),
    hasContent: ["main", "table"].includes(name),
  };
  for (const child of hasChildren(node) && !UNSEEN.has(name) ? node.children : []) {
    const inner = sizeOf(child);
    size.text += inner.text;
    size.inLinks += name === "a" ? inner.text : inner.inLinks;
    size.items += inner.items;
    size.hasContent ||= inner.hasContent;
  }
  size.hasContent ||= name === "h1" && size.inLinks === 0;
  sizes.set(node, size);
  return size;
}

export function furnitureOf(node: AnyNode, isInMain = false, found = new Set<Element>()): Set<Element> {
  for (const child of hasChildren(node) ? node.children.filter(isTag) : []) {
    if (isFurniture(child, isInMain)) found.add(child);
    else furnitureOf(child, isInMain || /^(main|article)$/.test(child.name) || child.attribs.role === "main", found);
  }
  return found;
}

function isFurniture(element: Element, isInMain: boolean): boolean {
  const { name, attribs } = element;
  const { text, inLinks, items, hasContent } = sizeOf(element);
  if (hasContent || name === "html" || name === "body") return false;
  const isMostlyLinks = inLinks > text / 2;
  // A tab that is not in front is hidden too, and may hold next week's figures.
  if (isHidden(element))
    return isMostlyLinks || (items === 0 && !/tab|pane|collapse/i.test(`${attribs.role} ${attribs.class}`));
  const labels = [name, attribs.role, attribs.id, attribs.class, attribs["aria-label"]].join(" ");
  if (CONSENT.test(labels)) return true;
  if (isInMain || PAGER.test(labels)) return false;
  return (
    /^(nav|footer)$/.test(name) ||
    /^(navigation|contentinfo)$/.test(attribs.role ?? "") ||
    (isMostlyLinks && MENU.test(labels))
  );
}

export function isHidden({ name, attribs }: Element): boolean {
  // Leaving out a cell would move the others under the wrong heading.
  if (name === "td" || name === "th") return false;
  return (attribs.hidden ?? "until-found") !== "until-found" || /display:\s*none/i.test(attribs.style ?? "");
}
