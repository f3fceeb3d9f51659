// A workbook's sheets, with the values that its cells showed when it was saved.
import { Parser } from "htmlparser2";
import { count } from "../../core/text.js";
import type { OfficeFile } from "../documents/office-file.js";
import { Unreadable } from "../documents/unreadable.js";
import { attribute, childAt, childrenOf } from "../documents/xml.js";
import { type Cell, type Grid, MAX_COLUMNS, type Part, type Row, tidy } from "./grid.js";
import { type DateStyle, dateStyleOf, fromSerial } from "./xlsx-dates.js";

type Attributes = Record<string, string | undefined>;

interface Book {
  strings: string[];
  styles: (DateStyle | undefined)[];
  is1904: boolean;
}

/** Hidden sheets come last. */
export async function readWorkbook(file: OfficeFile): Promise<(Part & { isHidden: boolean })[]> {
  const { root, links } = file.main;
  const styles = (await file.linked(file.main, "styles"))?.root;
  const formats = childrenOf(childAt(styles, "numFmts"), "numFmt").map(({ attributes }) => attributes);
  const book: Book = {
    strings: await readStrings(file.text(links.find(({ type }) => type === "sharedStrings")?.target)),
    styles: childrenOf(childAt(styles, "cellXfs"), "xf").map(({ attributes: { numFmtId } }) =>
      dateStyleOf(Number(numFmtId), formats.find((format) => format.numFmtId === numFmtId)?.formatCode),
    ),
    is1904: ["1", "true"].includes(attribute(childAt(root, "workbookPr"), "date1904") ?? ""),
  };
  const sheets = childrenOf(childAt(root, "sheets"), "sheet").flatMap((sheet) => {
    const link = links.find(({ id, type }) => id === attribute(sheet, "id") && type === "worksheet");
    const { name = "", state = "visible" } = sheet.attributes;
    return link ? { name, isHidden: state !== "visible", grid: () => readSheet(file.text(link.target), book) } : [];
  });
  if (sheets.length === 0) throw new Unreadable("has no worksheet.");
  return sheets.sort((a, b) => Number(a.isHidden) - Number(b.isHidden));
}

/** Calls `onEnd` for each element as it closes, with its text and its parent's name. A sheet is too large for a tree. */
async function walk(
  xml: AsyncIterable<string>,
  onEnd: (tag: string, attributes: Attributes, text: string, parent?: string) => void,
): Promise<void> {
  const open: [tag: string, attributes: Attributes][] = [];
  let text = "";
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        open.push([name.slice(name.indexOf(":") + 1), attributes]);
        text = "";
      },
      ontext(more) {
        text += more;
      },
      onclosetag() {
        const [tag, attributes] = open.pop() ?? ["", {}];
        onEnd(tag, attributes, text, open.at(-1)?.[0]);
      },
    },
    { xmlMode: true },
  );
  for await (const chunk of xml) parser.write(chunk);
  if (open.length > 0) throw new Unreadable("is damaged: a sheet ends too early.");
}

/** A `t` inside `rPh` is the pronunciation of Japanese text, and no part of it. */
const isText = (tag: string, parent?: string) => tag === "t" && parent !== "rPh";

const unescaped = (text: string) =>
  tidy(text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16))));

async function readStrings(xml: AsyncIterable<string>): Promise<string[]> {
  const strings: string[] = [];
  let runs: string[] = [];
  await walk(xml, (tag, _, text, parent) => {
    if (isText(tag, parent)) runs.push(text);
    if (tag !== "si") return;
    strings.push(unescaped(runs.join("")));
    runs = [];
  });
  return strings;
}

async function readSheet(xml: AsyncIterable<string>, book: Book): Promise<Grid> {
  const rows: Row[] = [];
  let cells: Cell[] = [];
  let inCell: { value?: string; formula?: string } = {};
  let [line, column, uncalculated] = [0, -1, 0];
  await walk(xml, (tag, { r, t, s, ref }, text, parent) => {
    if (tag === "v" || isText(tag, parent)) inCell.value = (inCell.value ?? "") + text;
    else if (tag === "f" && parent === "c") inCell.formula = text;
    else if (tag === "c") {
      column = r ? placeOf(r).column : column + 1;
      const { value, formula } = inCell;
      const isUncalculated = formula !== undefined && !value && !(t === "str" && value === "");
      if (isUncalculated) uncalculated++;
      const cell = isUncalculated ? `=${formula}` : value ? cellOf(value, t, Number(s ?? 0), book) : "";
      if (cell !== "") put(cells, column, cell);
      inCell = {};
    } else if (tag === "row") {
      line = r ? Number(r) : line + 1;
      if (cells.length > 0) rows.push({ line, cells });
      [cells, column] = [[], -1];
    } else if (tag === "mergeCell" && ref) fillDown(rows, ref);
  });
  const note = `${count(uncalculated, "formula")} had no stored value, and stayed text. Save the file in a spreadsheet program, or compute the values in SQL.`;
  return { rows, unit: "row", notes: uncalculated > 0 ? [note] : [] };
}

function put(cells: Cell[], column: number, cell: Cell): void {
  if (column >= MAX_COLUMNS) throw new Unreadable(`has more than ${MAX_COLUMNS} columns.`);
  while (cells.length < column) cells.push("");
  cells[column] = cell;
}

function cellOf(value: string, type: string | undefined, style: number, book: Book): Cell {
  if (type === "s") return book.strings[Number(value)] ?? "";
  if (type === "b") return String(value === "1" || value === "true");
  if (type === "d") return value.replace(/T00:00:00(\.0+)?Z?$/, "");
  const number = Number(value);
  if ((type && type !== "n") || !Number.isFinite(number) || /^-?\d{16,}$/.test(value)) return unescaped(value);
  const dateStyle = book.styles[style];
  // A spreadsheet shows 15 digits. The rest is the noise of binary fractions.
  return (dateStyle && fromSerial(number, dateStyle, book.is1904)) ?? Number(number.toPrecision(15));
}

function placeOf(reference: string): { column: number; line: number } {
  const letters = reference.replace(/[^A-Z]/g, "");
  const column = [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;
  return { column, line: Number(reference.replace(/\D/g, "")) };
}

/** A label that is merged over several rows belongs to each. A number is not repeated, or sums would count it twice. */
function fillDown(rows: Row[], range: string): void {
  const [from, to] = range.split(":").map(placeOf);
  if (!from || !to) return;
  // Rows are in order and none has an index above its line, so the search starts close by.
  let index = Math.min(from.line, rows.length) - 1;
  while ((rows[index]?.line ?? 0) > from.line) index--;
  const label = rows[index]?.line === from.line ? rows[index]?.cells[from.column] : undefined;
  if (typeof label !== "string") return;
  for (let row = rows[++index]; row && row.line <= to.line; row = rows[++index]) put(row.cells, from.column, label);
}
