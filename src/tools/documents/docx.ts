// A Word document as Markdown, as it reads once its tracked changes are accepted.
import { paragraphs } from "../../core/text.js";
import { Numbering } from "./docx-numbering.js";
import { describeDrawing, figuresOf } from "./drawings.js";
import type { OfficeFile, Part } from "./office-file.js";
import { markdownTable } from "./table.js";
import { attribute, childAt, childrenOf, findAll, valueAt, type XmlNode } from "./xml.js";

const MAX_SPAN = 63;
const CHARACTERS: Record<string, string> = { tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
const UNSEEN = ["pPr", "rPr", "sdtPr", "del", "moveFrom", "Fallback", "rt"];
const NOTES = { footnote: "", endnote: "end", comment: "comment" };
/** Without these signs, the parts of a formula would run together into another number. */
const FORMULAS: Record<string, string> = { f: "/", sSup: "^", sSub: "_" };

export async function docxText(file: OfficeFile): Promise<string> {
  const { main } = file;
  const styles = childrenOf((await file.linked(main, "styles"))?.root, "style");
  const byId = new Map(styles.map((style) => [attribute(style, "styleId"), style]));
  const numbering = new Numbering((await file.linked(main, "numbering"))?.root);
  const storyOf = async (part: Part) => new Story(part, byId, numbering, await figuresOf(file, part));
  const body = (await storyOf(main)).blocks(main.root);

  const margins = new Set<string>();
  for (const { id, type } of main.links.filter(({ type }) => type === "header" || type === "footer")) {
    const part = await file.linked(main, id);
    const text = part && (await storyOf(part)).blocks(part.root);
    if (text) margins.add(`[Page ${type}] ${text}`);
  }
  const notes: string[] = [];
  for (const [kind, prefix] of Object.entries(NOTES)) {
    const part = await file.linked(main, `${kind}s`);
    const story = part && (await storyOf(part));
    for (const note of childrenOf(part?.root, kind)) {
      const [mark, author] = [`[^${prefix}${attribute(note, "id")}]`, attribute(note, "author")];
      if (body.includes(mark)) notes.push(`${mark}: ${author ? `(${author}) ` : ""}${story?.blocks(note)}`);
    }
  }
  const isTracked = findAll(main.root, "ins", "del", "moveTo").length > 0;
  return paragraphs(
    isTracked && "[The document has tracked changes. It is shown with all of them accepted.]",
    body,
    notes.join("\n"),
    ...margins,
  );
}

/** Word's name for one flow of text: the body, a header, or the notes. */
class Story {
  constructor(
    private readonly part: Part,
    private readonly styles: Map<string | undefined, XmlNode>,
    private readonly numbering: Numbering,
    private readonly figures: Map<string | undefined, string>,
  ) {}

  blocks(node: XmlNode): string {
    return findAll(node, "p", "tbl")
      .map((block) => (block.name === "p" ? this.paragraph(block) : this.table(block)))
      .filter(Boolean)
      .join("\n\n");
  }

  private paragraph(node: XmlNode): string {
    const text = this.inside(node).trim();
    if (!text && findAll(childAt(node, "pPr"), "del", "moveFrom").length > 0) return "";
    const styles = this.stylesFrom(valueAt(node, "pPr", "pStyle"));
    const property = (...path: string[]) =>
      [node, ...styles].map((each) => valueAt(each, "pPr", ...path)).find((value) => value !== undefined);
    const level = Number(property("numPr", "ilvl") ?? 0);
    const label = this.numbering.next(property("numPr", "numId") ?? "", level);
    if (!text) return "";
    // Ids are translated, but the names of the built-in styles are not.
    const name = valueAt(styles[0], "name") ?? "";
    const rank = /^title$/i.test(name)
      ? 1
      : Number(/^heading (\d)$/i.exec(name)?.[1] ?? Number(property("outlineLvl")) + 1);
    const labelled = label ? `${label} ${text}` : text;
    if (rank >= 1 && rank <= 9) return `${"#".repeat(Math.min(rank, 6))} ${labelled}`;
    const depth = level || Number(/^list .*([2-5])$/i.exec(name)?.[1] ?? 1) - 1;
    return label ? "  ".repeat(depth) + labelled : text;
  }

  /** A style, and those that it is based on. */
  private stylesFrom(id: string | undefined, found: XmlNode[] = []): XmlNode[] {
    const style = this.styles.get(id);
    return style && !found.includes(style) ? this.stylesFrom(valueAt(style, "basedOn"), [...found, style]) : found;
  }

  /** A merged cell's text stands in each cell that it covers, so that every row can be read alone. */
  private table(node: XmlNode): string {
    const rows: string[][] = [];
    const span = (text: string | undefined) => Math.min(Math.max(Number.parseInt(text ?? "", 10) || 0, 0), MAX_SPAN);
    for (const row of findAll(node, "tr").filter((each) => !childAt(each, "trPr", "del"))) {
      const cells = Array<string>(span(valueAt(row, "trPr", "gridBefore"))).fill("");
      for (const cell of findAll(row, "tc")) {
        const merge = childAt(cell, "tcPr", "vMerge");
        const text = merge && attribute(merge, "val") !== "restart" ? rows.at(-1)?.[cells.length] : this.blocks(cell);
        cells.push(...Array<string>(span(valueAt(cell, "tcPr", "gridSpan")) || 1).fill(text ?? ""));
      }
      rows.push(cells);
    }
    return markdownTable(rows);
  }

  private inside(node: XmlNode): string {
    return node.children.map((child) => this.inline(child)).join("");
  }

  private inline(node: XmlNode): string {
    const { name } = node;
    if (name === "t") return node.text;
    if (UNSEEN.includes(name)) return "";
    if (name === "r") return this.run(node);
    if (name === "txbxContent") return `\n${this.blocks(node)}\n`;
    if (name === "drawing" || name === "pict") return describeDrawing(node, this.figures) + this.inside(node);
    const [, prefix] = Object.entries(NOTES).find(([kind]) => name === `${kind}Reference`) ?? [];
    if (prefix !== undefined) return `[^${prefix}${attribute(node, "id")}]`;
    if (Object.hasOwn(FORMULAS, name))
      return node.children
        .flatMap((each) => (each.name.endsWith("Pr") ? [] : `(${this.inside(each)})`))
        .join(FORMULAS[name]);
    if (Object.hasOwn(CHARACTERS, name)) return CHARACTERS[name] ?? "";
    const address = name === "hyperlink" && this.part.links.find(({ id }) => id === attribute(node, "id"))?.target;
    return address ? `[${this.inside(node)}](${address})` : this.inside(node);
  }

  private run(node: XmlNode): string {
    const isOn = (name: string) =>
      childAt(node, "rPr", name) && !/^(0|false|off)$/.test(valueAt(node, "rPr", name) ?? "");
    const text = isOn("vanish") ? "" : this.inside(node);
    if (text.trim() && (isOn("strike") || isOn("dstrike"))) return `~~${text}~~`;
    return valueAt(node, "rPr", "vertAlign") === "superscript" && /^[-+−]?\d/.test(text) ? `^${text}` : text;
  }
}
