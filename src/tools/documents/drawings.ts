// What Word and PowerPoint share: pictures, charts and diagrams.
import type { OfficeFile, Part } from "./office-file.js";
import { markdownTable } from "./table.js";
import { attribute, childAt, findAll, type XmlNode } from "./xml.js";

/** The text of each chart and diagram that `part` shows, by the id of its link. */
export async function figuresOf(file: OfficeFile, part: Part): Promise<Map<string | undefined, string>> {
  const figures = new Map<string | undefined, string>();
  for (const { id, type } of part.links.filter(({ type }) => type === "chart" || type === "diagramData")) {
    const root = (await file.linked(part, id))?.root;
    figures.set(id, type === "chart" ? chartText(root) : `[Diagram: ${linesIn(root).join("; ")}]`);
  }
  return figures;
}

/** What stands for a picture, a chart or a diagram. */
export function describeDrawing(node: XmlNode, figures: Map<string | undefined, string>): string {
  const [reference] = findAll(node, "chart", "relIds");
  if (reference) return figures.get(attribute(reference, "id") ?? attribute(reference, "dm")) ?? "";
  if (findAll(node, "blip", "imagedata").length === 0) return "";
  const description = attribute(findAll(node, "docPr", "cNvPr")[0], "descr");
  return description ? `[Image: ${description}]` : "[Image]";
}

const wordsIn = (node: XmlNode | undefined) =>
  findAll(node, "t", "v")
    .map(({ text }) => text)
    .join("");
const linesIn = (node: XmlNode | undefined) => findAll(node, "p").map(wordsIn).filter(Boolean);

/** A chart keeps a copy of its numbers, which becomes a table. */
function chartText(root: XmlNode | undefined): string {
  const pointsOf = (series: XmlNode, ...names: string[]) => {
    const [data] = findAll(series, ...names);
    return new Map(
      findAll(findAll(data, "lvl")[0] ?? data, "pt").map((point) => [attribute(point, "idx"), wordsIn(point)]),
    );
  };
  const rows = findAll(root, "ser").flatMap((series) => {
    const categories = pointsOf(series, "cat", "xVal");
    const name = wordsIn(childAt(series, "tx"));
    return [...pointsOf(series, "val", "yVal")].map(([index, value]) => [name, categories.get(index) ?? "", value]);
  });
  const title = wordsIn(childAt(root, "chart", "title"));
  return `[Chart${title && `: ${title}`}]\n${markdownTable([["Series", "Category", "Value"], ...rows])}`;
}
