import { links, zip } from "./documents.js";

/**
 * An xlsx file. A cell is a number, a text, or `{ xml }` for the attributes and content of its element. The styles
 * are 1 for a date, 2 for a date with a time, and 3 for money. `after` is XML that follows each sheet's cells.
 */
export function workbook(sheets, { is1904 = false, after = "" } = {}) {
  const strings = [];
  const cell = (value, column, line) => {
    if (value === null) return "";
    const stored = typeof value === "string" ? `t="s"><v>${strings.push(value) - 1}</v>` : `><v>${value}</v>`;
    return `<c r="${"ABCDEFGH"[column]}${line}" ${value.xml ?? stored}</c>`;
  };
  const row = (cells, index) =>
    `<row r="${index + 1}">${cells.map((each, at) => cell(each, at, index + 1)).join("")}</row>`;
  const names = Object.keys(sheets);
  const files = Object.fromEntries(
    names.map((name, id) => [
      `xl/s${id}.xml`,
      `<worksheet><sheetData>${sheets[name].map(row).join("")}</sheetData>${after}</worksheet>`,
    ]),
  );
  const listed = names.map((name, id) => `<sheet name="${name}" r:id="r${id}"/>`).join("");
  const parts = names.map((_, id) => [`r${id}`, "worksheet", `s${id}.xml`]);
  Object.assign(files, {
    "_rels/.rels": links(["w", "officeDocument", "xl/workbook.xml"]),
    "xl/workbook.xml": `<workbook><workbookPr date1904="${is1904}"/><sheets>${listed}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links(...parts, ["a", "sharedStrings", "/xl/t.xml"], ["b", "styles", "f.xml"]),
    "xl/t.xml": `<sst>${strings.map((text) => `<si><t>${text}</t></si>`).join("")}</sst>`,
    "xl/f.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd hh:mm"/><numFmt numFmtId="165" formatCode="[Red]0.00&quot; days&quot;"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
  });
  return zip(files);
}

export const styled = (style, value) => ({ xml: `s="${style}"><v>${value}</v>` });
