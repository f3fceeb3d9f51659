// Takes out of `cells` the rows that are not data: totals, footnotes and repeats of the header.
import { count } from "../../core/text.js";
import type { Cells } from "./cells.js";
import type { Engine } from "./engine.js";
import { filled, type Row } from "./grid.js";
import { preview } from "./layout.js";
import { matcher, matches, STORED } from "./readings.js";
import { quoteText } from "./source.js";

const SUBTOTAL = "(?:sub[- ]?total|grand total|zwischensumme|[小合总總] *[计計])[:：]?";
const TOTAL = `${SUBTOTAL}|(?:totals?|totale|sum|summe|gesamt|gesamtsumme|insgesamt|итого|汇总|합계)[:：]?`;
const PERHAPS_TOTAL = `${TOTAL}|totals?[ :(].*|.* totals?|.*[小合总]计|average|mean|平均值?`;
const FOOTNOTE =
  /^([*#©]|```|\(?\d+ (rows|records)|(source|notes?|quelle|generated|exported)\b|(数据)?来源|备?注|说明|制表)/i;
const TAIL_ROWS = 20;
const MAX_TOTALS = 10_000;

export async function dropExtraRows(engine: Engine, { columns, unit }: Cells, header?: Row): Promise<string[]> {
  const rowsWhere = async (clause: string): Promise<Row[]> =>
    (await engine.all<[number, ...(string | null)[]]>(`FROM cells ${clause}`)).map(([line, ...cells]) => ({
      line,
      cells: cells.map((cell) => cell?.replace(STORED, "") ?? ""),
    }));
  const tail = (await rowsWhere(`ORDER BY line DESC LIMIT ${TAIL_ROWS}`)).reverse();
  const footnotes = columns.length > 1 ? footnotesIn(tail) : [];
  const last = tail.at(-1 - footnotes.length);
  const labelled =
    columns.length > 1
      ? await rowsWhere(`WHERE ${matches(`coalesce(${columns})`, PERHAPS_TOTAL)} ORDER BY line LIMIT ${MAX_TOTALS}`)
      : [];
  const totals = labelled.filter((row) => isTotal(row, last));
  if (last && totals.at(-1)?.line !== last.line && (await isSumOfTheRest(engine, last, labelled))) totals.push(last);
  const sameAsHeader = header?.cells.map((cell, index) => `coalesce(c${index}, '') = ${quoteText(`${cell}`)}`);
  const repeats = sameAsHeader && columns.length > 1 ? await rowsWhere(`WHERE ${sameAsHeader.join(" AND ")}`) : [];

  const dropped = new Set([...totals, ...footnotes, ...repeats].map(({ line }) => line));
  if (dropped.size > 0) await engine.run(`DELETE FROM cells WHERE line IN (${[...dropped]})`);
  const say = (rows: Row[], what: string) =>
    rows[0]
      ? [
          `${what}: ${rows.length > 1 ? `${count(rows.length, "row")}, first ` : ""}${unit} ${rows[0].line}, ${preview(rows[0])}.`,
        ]
      : [];
  return [
    ...say(totals, 'Left out as a total (set "last" to keep it)'),
    ...say(footnotes, "Left out as a footnote"),
    ...say(repeats, "Left out as a repeat of the header"),
    ...say(
      labelled.filter(({ line }) => !dropped.has(line)),
      "Kept, though it may sum up other rows",
    ),
  ];
}

const [IS_TOTAL, IS_SUBTOTAL] = [matcher(TOTAL), matcher(SUBTOTAL)];
const labelOf = (row: Row) => `${filled(row)[0]}`;

/** "Total" is also a company. As one it has a full row, somewhere among the others. */
function isTotal(row: Row, last?: Row): boolean {
  if (IS_SUBTOTAL.test(labelOf(row))) return true;
  const words = filled(row).filter((cell) => !/\d/.test(`${cell}`));
  return IS_TOTAL.test(labelOf(row)) && words.length === 1 && (row.line === last?.line || row.cells.includes(""));
}

/** Rows of one cell at the end, from the first that a gap, a total or its wording sets apart. */
function footnotesIn(tail: Row[]): Row[] {
  const isLone = (row: Row) => filled(row).length === 1 && /\p{L}|`/u.test(labelOf(row));
  const end = tail.findLastIndex((row) => !isLone(row));
  const first = tail.findIndex((row, index) => {
    const before = tail[index - 1];
    if (index <= end || !before) return false;
    return row.line > before.line + 1 || IS_TOTAL.test(labelOf(before)) || FOOTNOTE.test(labelOf(row));
  });
  return end >= 0 && first >= 0 ? tail.slice(first) : [];
}

/** For a last row with no label, or with one that only may mean a total. */
async function isSumOfTheRest(engine: Engine, last: Row, labelled: Row[]): Promise<boolean> {
  if (last.cells[0] !== "" && labelled.at(-1)?.line !== last.line) return false;
  const checks = last.cells.flatMap((cell, index) => {
    const value = `try_cast(ltrim(c${index}, '${STORED}') AS DOUBLE)`;
    return Number(cell) ? `count(${value}) > 1 AND abs(sum(${value}) - ${Number(cell)}::DOUBLE) < 0.005` : [];
  });
  if (checks.length === 0 || last.cells.some((cell) => /^-?Infinity$/.test(`${Number(cell)}`))) return false;
  const [sums = []] = await engine.all<boolean[]>(`SELECT ${checks} FROM cells WHERE line < ${last.line}`);
  return sums.filter(Boolean).length * 2 > sums.length;
}
