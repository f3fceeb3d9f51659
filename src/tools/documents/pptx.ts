// A presentation as Markdown, slide by slide in the order in which it is shown.
import { paragraphs } from "../../core/text.js";
import { describeDrawing, figuresOf } from "./drawings.js";
import type { OfficeFile, Part } from "./office-file.js";
import { markdownTable } from "./table.js";
import { attribute, childAt, childrenOf, findAll, type XmlNode } from "./xml.js";

const REPEATED_ON_EVERY_SLIDE = ["sldNum", "dt", "ftr", "hdr"];

export async function pptxText(file: OfficeFile): Promise<string> {
  const slides: string[] = [];
  for (const [index, listed] of childrenOf(childAt(file.main.root, "sldIdLst"), "sldId").entries()) {
    const slide = await file.linked(file.main, attribute(listed, "id"));
    if (!slide) throw new Error(`slide ${index + 1} is missing`);
    slides.push(await slideText(file, slide, index + 1));
  }
  return slides.join("\n\n");
}

async function slideText(file: OfficeFile, slide: Part, number: number): Promise<string> {
  const figures = await figuresOf(file, slide);
  const shapes = findAll(slide.root, "sp", "pic", "graphicFrame");
  const title = shapes.find((shape) => /title/i.test(roleOf(shape)) && roleOf(shape) !== "subTitle");
  const heading = title ? textIn(title).replace(/\s+/g, " ") : "";
  const body = shapes
    .filter((shape) => shape !== title && !REPEATED_ON_EVERY_SLIDE.includes(roleOf(shape)))
    .map((shape) => {
      const [table] = findAll(shape, "tbl");
      return table ? tableText(table) : textIn(shape) || describeDrawing(shape, figures);
    });
  const notes = findAll((await file.linked(slide, "notesSlide"))?.root, "sp")
    .filter((shape) => roleOf(shape) === "body")
    .map(textIn)
    .join("\n");
  const isHidden = /^(0|false)$/.test(attribute(slide.root, "show") ?? "");
  return paragraphs(
    `## Slide ${number}${isHidden ? " (hidden)" : ""}${heading && `: ${heading}`}`,
    ...body,
    notes && `Notes: ${notes}`,
  );
}

const roleOf = (shape: XmlNode) => attribute(findAll(shape, "ph")[0], "type") ?? "";

function textIn(shape: XmlNode): string {
  return findAll(shape, "p")
    .map((paragraph) => {
      const text = findAll(paragraph, "t", "br").map((each) => (each.name === "t" ? each.text : "\n"));
      const level = Math.min(Math.max(Number(attribute(childAt(paragraph, "pPr"), "lvl")) || 0, 0), 8);
      return (level > 0 ? `${"  ".repeat(level)}- ` : "") + text.join("").trim();
    })
    .filter((line) => !/^( +- )?$/.test(line))
    .join("\n");
}

/** A merged cell's text stands in each cell that it covers. */
function tableText(table: XmlNode): string {
  const rows: string[][] = [];
  for (const row of childrenOf(table, "tr")) {
    const cells: string[] = [];
    for (const cell of childrenOf(row, "tc")) {
      const is = (name: string) => /^(1|true)$/.test(attribute(cell, name) ?? "");
      cells.push((is("hMerge") ? cells.at(-1) : is("vMerge") ? rows.at(-1)?.[cells.length] : textIn(cell)) ?? "");
    }
    rows.push(cells);
  }
  return markdownTable(rows);
}
