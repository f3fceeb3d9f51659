// HTML as Markdown for a model. Text is not escaped, because it is read and quoted, and never rendered.
import { type AnyNode, type Element, hasChildren, isTag, isText } from "domhandler";
import { DomUtils } from "htmlparser2";
import { MAX_CELLS, markdownTable, TOO_MANY_CELLS } from "../documents/table.js";
import { Unreadable } from "../documents/unreadable.js";
import { UNSEEN } from "./furniture.js";

const BLOCKS = new Set(
  "p article section main header footer aside nav form figure dl details address center fieldset hr".split(" "),
);
const LINES = new Set("div dt dd li tr td th caption figcaption summary legend".split(" "));
const MAX_SPAN = 100;
const MAX_ADDRESS_CHARS = 2000;

/** A whole address that a tool can open. */
export function webAddress(text: string | undefined, base: string): string | undefined {
  if (!text?.trim() || !URL.canParse(text, base)) return undefined;
  const { href, protocol } = new URL(text, base);
  return /^(https?|mailto):$/.test(protocol) && href.length <= MAX_ADDRESS_CHARS ? href : undefined;
}

export function markdownOf(root: AnyNode, base: string, leftOut: Set<Element>): string {
  return new Writer(base, leftOut).inside(root).trim();
}

const flat = (text: string) => text.replace(/\s+/g, " ").trim();
const block = (text: string) => (text.trim() ? `\n\n${text.trim()}\n\n` : "");
const line = (text: string) => `${text.startsWith("\n") ? "" : "\n"}${text}${text.endsWith("\n") ? "" : "\n"}`;
/** Puts marks around the words, and leaves the space at either end outside them. */
const marked = (text: string, mark: (words: string) => string) =>
  text.trim() ? text.replace(text.trim(), () => mark(flat(text))) : text;

class Writer {
  private cells = 0;

  constructor(
    private readonly base: string,
    private readonly leftOut: Set<Element>,
  ) {}

  /** Where two children meet, the wider of their gaps stands for both. */
  inside(node: AnyNode): string {
    const parts: string[] = [];
    let gap = "";
    let wasElement = false;
    for (const child of hasChildren(node) ? node.children : []) {
      const text = isText(child) ? child.data.replace(/\s+/g, " ") : isTag(child) ? this.element(child) : "";
      const words = text.trim();
      gap = wider(gap, text.slice(0, text.length - text.trimStart().length));
      if (!words) continue;
      // Styles often part what the markup does not, and 12 beside 25 must not read as 1225.
      const joinsNumbers = wasElement && isTag(child) && /\d/.test(parts.at(-1)?.at(-1) ?? "") && /^-?\d/.test(words);
      parts.push(gap || (joinsNumbers ? " " : ""), words);
      gap = text.slice(text.trimEnd().length);
      wasElement = isTag(child);
    }
    return parts.join("") + gap;
  }

  private element(element: Element): string {
    const { name, attribs } = element;
    if (UNSEEN.has(name) || this.leftOut.has(element)) return "";
    if (name === "table") return this.table(element);
    if (name === "ul" || name === "ol") return this.list(element);
    if (name === "pre") return codeBlock(element);
    if (name === "br") return "\n";
    if (name === "img") return this.image(element);
    if (name === "math" && attribs.alttext) return `$${attribs.alttext}$`;
    if (name === "iframe" || name === "frame") {
      const address = webAddress(attribs.src, this.base);
      return address ? block(`[Frame: ${flat(attribs.title ?? attribs.name ?? "untitled")}](${address})`) : "";
    }
    const text = this.inside(element);
    if (name === "a") return this.link(element, text);
    if (/^h[1-6]$/.test(name)) return block(flat(text) && `${"#".repeat(Number(name[1]))} ${flat(text)}`);
    if (name === "blockquote") return block(text.trim().replace(/^(?=.|\n)/gm, "> "));
    if (name === "code") return marked(text, (words) => `\`${words}\``);
    if (name === "del" || name === "s" || name === "strike") return marked(text, (words) => `~~${words}~~`);
    if (name === "sup") return marked(text, (words) => (/^[-+−]?\d/.test(words) ? `^${words}` : words));
    if (name === "button" || name === "label") return ` ${text} `;
    if (BLOCKS.has(name)) return block(text) || "\n\n";
    // An icon says what it means in its title.
    const shown = text.trim() ? text : attribs.title ? ` ${flat(attribs.title)} ` : text;
    return LINES.has(name) ? line(shown) : shown;
  }

  private link({ attribs }: Element, text: string): string {
    const address = attribs.href?.startsWith("#") ? undefined : webAddress(attribs.href, this.base);
    if (!address) return /^[#¶§]$/.test(text.trim()) ? "" : text;
    const label = text.trim() ? text : (attribs["aria-label"] ?? attribs.title ?? "");
    return marked(
      label,
      (words) => `[${words.replace(/^#+ /, "")}](${address.replaceAll("(", "%28").replaceAll(")", "%29")})`,
    );
  }

  private image({ attribs }: Element): string {
    const alt = flat(attribs.alt || attribs.title || "");
    const address = webAddress(attribs["data-src"] ?? attribs.src, this.base);
    return alt && (address ? `![${alt}](${address})` : ` ${alt} `);
  }

  private list(element: Element): string {
    let number = Number.parseInt(element.attribs.start ?? "", 10) || 1;
    const items = element.children.flatMap((child) => {
      const text = isTag(child) ? this.element(child).trim() : isText(child) ? flat(child.data) : "";
      if (!text) return [];
      const indented = (text.includes("```") ? text : text.replaceAll("\n\n", "\n")).replaceAll("\n", "\n  ");
      if (!isTag(child) || child.name !== "li") return `  ${indented}`;
      return `${element.name === "ol" ? `${number++}.` : "-"} ${indented}`;
    });
    return block(items.join("\n"));
  }

  /** A merged cell's text stands in each cell that it covers, so that every row can be read alone. */
  private table(element: Element): string {
    const within = (parent: Element, names: RegExp) =>
      parent.children.filter(isTag).filter((each) => names.test(each.name) && !this.leftOut.has(each));
    const groups = [/thead/, /tbody/, /tfoot/].flatMap((name) => within(element, name));
    const rows = groups.flatMap((group) => within(group, /^tr$/)).map((row) => within(row, /^t[dh]$/));
    // Old pages are laid out with tables, which hold other tables or have a single column.
    const isLayout =
      element.attribs.role === "presentation" ||
      rows.every((cells) => cells.length < 2) ||
      (!rows.flat().some(({ name }) => name === "th") &&
        DomUtils.existsOne(({ name }) => /^(table|h1|pre)$/.test(name), element.children));
    if (isLayout) return block(this.inside(element));
    const grid = rows.map((): string[] => []);
    for (const [top, cells] of rows.entries()) {
      let left = 0;
      for (const cell of cells) {
        while (grid[top]?.[left] !== undefined) left++;
        const span = (name: string) =>
          Math.min(Math.max(Number.parseInt(cell.attribs[name] ?? "", 10) || 1, 1), MAX_SPAN);
        const [text, width] = [this.element(cell), span("colspan")];
        for (const row of grid.slice(top, top + span("rowspan"))) {
          // A cell that is alone in its row is a heading or a note, which is said once.
          for (let column = 0; column < width; column++)
            row[left + column] = column > 0 && cells.length === 1 ? "" : text;
          this.cells += width;
        }
        if (this.cells > MAX_CELLS) throw new Unreadable(TOO_MANY_CELLS);
      }
    }
    const caption = within(element, /^caption$/).map((each) => flat(this.inside(each)));
    return block([...caption, markdownTable(grid)].join("\n\n"));
  }
}

function wider(one: string, other: string): string {
  const both = [one, other];
  return ["\n\n", "\n", " "].find((gap) => both.some((each) => each.includes(gap))) ?? "";
}

/** Highlighters end lines with elements too. */
function codeIn(node: AnyNode): string {
  if (!isTag(node)) return isText(node) ? node.data : "";
  const code = UNSEEN.has(node.name) || node.name === "button" ? "" : node.children.map(codeIn).join("");
  return /^(br|div|li)$/.test(node.name) && !code.endsWith("\n") ? `${code}\n` : code;
}

function codeBlock(element: Element): string {
  const code = codeIn(element).replace(/^\n+/, "").trimEnd();
  const classes = [element, ...element.children.filter(isTag)].map(({ attribs }) => attribs.class).join(" ");
  const fence = code.includes("```") ? "`````" : "```";
  return block(code && `${fence}${/\blang(?:uage)?-([\w+#-]+)/.exec(classes)?.[1] ?? ""}\n${code}\n${fence}`);
}
