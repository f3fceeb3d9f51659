import { describe, expect, test } from "vitest";
import { docxText } from "../../../src/tools/documents/docx.js";
import { isDocument } from "../../../src/tools/documents/index.js";
import { OfficeFile } from "../../../src/tools/documents/office-file.js";
import { layOut } from "../../../src/tools/documents/pdf-layout.js";
import { pptxText } from "../../../src/tools/documents/pptx.js";
import { docx, links, paragraph, pdf, run, zip } from "../../support/documents.js";

describe("docx", () => {
  const read = async (...given) => docxText(await OfficeFile.open(docx(...given)));
  const val = (name, value) => `<w:${name} w:val="${value}"/>`;

  test("headings are known by their style's name, in any language", async () => {
    const styles = `<w:style w:styleId="2">${val("name", "heading 2")}</w:style>
      <w:style w:styleId="Loop">${val("basedOn", "Loop")}<w:pPr>${val("outlineLvl", 2)}</w:pPr></w:style>`;
    const body =
      paragraph("概述", val("pStyle", 2)) +
      paragraph("Own", val("pStyle", "Loop")) +
      paragraph("a &amp; b", val("outlineLvl", 9));
    expect(await read(body, { styles })).toBe("## 概述\n\n### Own\n\na & b");
  });

  test("lists have the numbers that Word shows", async () => {
    const level = (index, format, text) =>
      `<w:lvl w:ilvl="${index}">${val("start", 1)}${val("numFmt", format)}${val("lvlText", text)}</w:lvl>`;
    const numbering = `<w:abstractNum w:abstractNumId="0">${level(0, "decimal", "%1.")}${level(1, "lowerLetter", "%1.%2")}${level(2, "upperRoman", "(%3)")}</w:abstractNum>
      <w:abstractNum w:abstractNumId="1">${level(0, "chineseCounting", "第%1条")}</w:abstractNum>
      <w:num w:numId="1">${val("abstractNumId", 0)}</w:num>
      <w:num w:numId="2">${val("abstractNumId", 1)}<w:lvlOverride w:ilvl="0">${val("startOverride", 19)}</w:lvlOverride></w:num>`;
    const item = ([id, depth]) => paragraph("x", `<w:numPr>${val("ilvl", depth)}${val("numId", id)}</w:numPr>`);
    const items = [
      [1, 0],
      [1, 1],
      [1, 1],
      [0, 0],
      [1, 0],
      [1, 1],
      [1, 2],
      [2, 0],
      [2, 0],
    ];
    expect((await read(items.map(item).join(""), { numbering })).split("\n\n")).toEqual([
      "1. x",
      "  1.a x",
      "  1.b x",
      "x",
      "2. x",
      "  2.a x",
      "    (I) x",
      "第十九条 x",
      "第二十条 x",
    ]);
  });

  test("tracked changes are shown as accepted, and that is said", async () => {
    const changes = `${run("Pay ")}<w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins>${run("20")}</w:ins><w:moveFrom>${run(" then")}</w:moveFrom><w:moveTo>${run(" now")}</w:moveTo>`;
    expect(await read(paragraph(changes))).toMatch(/^\[The document has tracked changes.*\]\n\nPay 20 now$/);
  });

  test("notes, links, fields and text boxes", async () => {
    const box = `<w:txbxContent>${paragraph("Boxed")}</w:txbxContent>`;
    const body =
      paragraph(`<w:hyperlink r:id="web">${run("See")}</w:hyperlink><w:r><w:footnoteReference w:id="2"/><w:instrText>PAGE</w:instrText></w:r>
      <w:r><mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r>`);
    const footnotes = `<w:footnote w:id="0">${paragraph("---")}</w:footnote><w:footnote w:id="2">${paragraph("Source.")}</w:footnote>`;
    expect(await read(body, { footnotes })).toBe("[See](https://example.test/a)[^2]\nBoxed\n\n[^2]: Source.");
  });

  test("merged cells keep the others in their columns", async () => {
    const cell = (text, properties = "") => `<w:tc><w:tcPr>${properties}</w:tcPr>${paragraph(text)}</w:tc>`;
    const rows = [
      cell("A", val("gridSpan", 2)) + cell("B"),
      cell("m", val("vMerge", "restart")) + cell("1") + cell("2"),
      cell("", "<w:vMerge/>") + cell("") + cell("4"),
    ];
    expect(await read(`<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`)).toBe(
      "| A | A | B |\n| --- | --- | --- |\n| m | 1 | 2 |\n| m |  | 4 |",
    );
  });

  test("one nested too deep is refused", () =>
    expect(read("<w:sdt>".repeat(5000))).rejects.toThrow(/nested more than 500/));
});

test("slides come in the order of the show, with tables, charts and notes", async () => {
  const words = (text) => `<a:p><a:r><a:t>${text}</a:t></a:r></a:p>`;
  const shape = (role, text) => `<p:sp><p:ph type="${role}"/>${words(text)}</p:sp>`;
  const point = (value) => `<c:pt idx="0"><c:v>${value}</c:v></c:pt>`;
  const file = zip({
    "_rels/.rels": links(["r", "officeDocument", "ppt/presentation.xml"]),
    "ppt/presentation.xml":
      '<p:presentation><p:sldIdLst><p:sldId id="9" r:id="b"/><p:sldId id="8" r:id="a"/></p:sldIdLst></p:presentation>',
    "ppt/_rels/presentation.xml.rels": links(["a", "slide", "slides/slide1.xml"], ["b", "slide", "slides/slide2.xml"]),
    "ppt/slides/slide1.xml": `<p:sld show="0"><p:graphicFrame><a:tbl><a:tr><a:tc>${words("a")}</a:tc><a:tc hMerge="1"/></a:tr></a:tbl></p:graphicFrame></p:sld>`,
    "ppt/slides/slide2.xml": `<p:sld><p:grpSp>${shape("subTitle", "Grouped")}</p:grpSp>${shape("ctrTitle", "开场")}${shape("sldNum", "1")}<p:graphicFrame><c:chart r:id="c"/></p:graphicFrame></p:sld>`,
    "ppt/slides/_rels/slide2.xml.rels": links(["n", "notesSlide", "../notes.xml"], ["c", "chart", "../chart.xml"]),
    "ppt/notes.xml": `<p:notes>${shape("body", "Smile.")}${shape("sldNum", "1")}</p:notes>`,
    "ppt/chart.xml": `<c:chartSpace><c:ser><c:tx>${point("Sales")}</c:tx><c:cat>${point("Q1")}</c:cat><c:val>${point(1.5)}</c:val></c:ser></c:chartSpace>`,
  });
  expect((await pptxText(await OfficeFile.open(file))).split("\n\n")).toEqual([
    "## Slide 1: 开场",
    "Grouped",
    "[Chart]\n| Series | Category | Value |\n| --- | --- | --- |\n| Sales | Q1 | 1.5 |",
    "Notes: Smile.",
    "## Slide 2 (hidden)",
    "| a | a |\n| --- | --- |",
  ]);
});

describe("a PDF's layout", () => {
  const laidOut = (...pieces) =>
    layOut(
      pieces.map(([left, baseline, text, size = 10]) => ({
        text,
        left,
        right: left + text.length * 5,
        baseline,
        size,
      })),
    );

  test("empty and wrapped cells stay in their columns, and the text after a table is not in it", () => {
    expect(
      laidOut(
        [50, 0, "Day"],
        [100, 0, "Note"],
        [200, 0, "Low"],
        [50, 14, "Mon"],
        [100, 14, "rain,"],
        [100, 26, "later sun"],
        [205, 14, "-3"],
        [50, 40, "Tue"],
        [205, 40, "-5"],
        [50, 52, "After"],
      ),
    ).toBe(
      "| Day | Note | Low |\n| --- | --- | --- |\n| Mon | rain, | -3 |\n|  | later sun |  |\n| Tue |  | -5 |\n\nAfter",
    );
  });

  test("two columns are read one after the other", () => {
    const column = (left, word) => Array.from({ length: 8 }, (_, line) => [left, line * 12, word]);
    expect(laidOut(...column(0, "left"), ...column(300, "right"))).toBe(
      `${"left\n".repeat(8)}\n${"right\n".repeat(8).trim()}`,
    );
  });

  test("a list is no table, and a power is no digit", () => {
    expect(laidOut([0, 0, "1."], [25, 0, "10"], [35, -4, "6", 6], [0, 12, "2."], [25, 12, "b"])).toBe("1. 10^6\n2. b");
  });
});

test("a text that mentions a PDF's header is no document", () => {
  expect(isDocument(Buffer.from('if data.startswith(b"%PDF-1.4"): pass\n'))).toBe(false);
  expect(isDocument(Buffer.concat([Buffer.from("Warning: junk\n"), pdf([[]])]))).toBe(true);
});
