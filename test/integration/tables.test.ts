// Files as people save them. These run in the test's own process, which spares each the start of an isolated one.
import iconv from "iconv-lite";
import { describe, expect, onTestFinished, test } from "vitest";
import { FileTables } from "../../src/tools/data/file-tables.js";
import { showResult } from "../../src/tools/data/output.js";
import { documentText } from "../../src/tools/documents/index.js";
import { workspaceWith } from "../support/data.js";
import { styled, workbook } from "../support/workbook.js";

async function query(files, sql = "FROM t", read = undefined) {
  const [root, scratch] = [files, {}].map((each) => workspaceWith(each, onTestFinished));
  return (await FileTables.open({ root, scratch, seconds: 60, read: read && { t: read } })).query(sql, 100);
}
const csv = (text, sql?, read?) => query({ "t.csv": text }, sql, read);
const shown = async (result) => showResult(await result, 16_000);
const column = (values, separator = ",") =>
  ["k", ...values].map((v, i) => `${i ? "a" : v}${separator}${i ? v : "v"}`).join("\n");
const values = async (result) => (await result).rows.map((row) => row.at(-1));

describe("gives the clean file's result", () => {
  const clean = "城市,day,amount\n北京市,2024-01-05,1234.5\n上海市,2024-02-17,-0.25\n";
  const german = "城市;day;amount\n北京市;05.01.2024;1.234,50 €\n上海市;17.02.2024;-0,25 €\n";
  const rest = clean.replace(/.*\n/, "");
  test.each([
    ["semicolons and decimal commas", german],
    ["GBK", iconv.encode(clean, "gbk")],
    [
      "UTF-16 with tabs",
      iconv.encode(clean.replaceAll(",", "\t").replaceAll("\n", "\r\n"), "utf16le", { addBOM: true }),
    ],
    ["a mark and sep=", `\ufeffsep=|\n${clean.replaceAll(",", "|")}`],
    ["titles and details", `Sales, by city\nExported:,2024-03-01\nAuthor,Li\n\n${clean}`],
    [
      "empty rows, a total and a footnote",
      `\n${clean.replace("\n上", "\n,,\n\n上")}合计,,1234.25\nSource: the ledger\n`,
    ],
    ["a total with no label", `${clean},,1234.25\n`],
    ["groups and units", `Where,Sales,\n城市,day,amount\n,,(元)\n${rest}`],
    ["a repeated header", clean.replace("\n上", "\n城市,day,amount\n上")],
    [
      "spaces and accountants' numbers",
      '城市 , day, amount\n北京市, 2024年1月5日, "$1,234.50" \n上海市 , "Feb 17, 2024", ($0.25)\n',
    ],
  ])("%s", async (_, content) => {
    const { columns, rows } = await csv(content);
    expect(columns.map(({ name, kind }) => `${name} ${kind}`)).toEqual(["城市 text", "day time", "amount number"]);
    expect(rows).toEqual([
      ["北京市", "2024-01-05", "1234.5"],
      ["上海市", "2024-02-17", "-0.25"],
    ]);
  });
});

test.each([
  [
    ["007", "12"],
    ["007", "12"],
  ],
  [
    ["+4915112345678", "+8613812345678"],
    ["+4915112345678", "+8613812345678"],
  ],
  [
    ["192.168.100.200", "10.100.200.123"],
    ["192.168.100.200", "10.100.200.123"],
  ],
  [
    ["9007199254740993", "123456789012345678901234"],
    ["9007199254740993", "123456789012345678901234"],
  ],
  [
    ["1.5e3", "2E-2", "N/A"],
    ["1500", "0.02", null],
  ],
  [
    ["12%", "7.5%", "0"],
    ["12", "7.5", "0"],
  ],
  [
    ["1/2/24 3:04 PM", "12/31/24 12:00 AM"],
    ["2024-01-02 15:04:00", "2024-12-31 00:00:00"],
  ],
  [
    ["2024-01-05T10:00+08:00", "2024-01-05T10:00:30.5Z"],
    ["2024-01-05 02:00:00", "2024-01-05 10:00:30.5"],
  ],
  [
    ["1st March 2024", "05-Sep-24", "2024/1/5 9:30"],
    ["2024-03-01 00:00:00", "2024-09-05 00:00:00", "2024-01-05 09:30:00"],
  ],
  [
    ["1.2.10", "1.3.11"],
    ["1.2.10", "1.3.11"],
  ],
])("reads %j", async (given, expected) => {
  expect(await values(csv(column(given)))).toEqual(expected);
});

test.each([
  ["rare characters in GBK", iconv.encode("姓名,金额\n朱镕,1\n王堃,2\n", "gbk"), "朱镕 | 1\n王堃 | 2"],
  ["Windows-1252", iconv.encode("Name;Größe\nMüller;1\n", "win1252"), "Name | Größe\nMüller | 1"],
  ["no header", "a,1\nb,2\n", "column1 | column2\na | 1\nb | 2"],
  ["years as names", "land,2023,2024\na,1,2\n", "land | 2023 | 2024\na | 1 | 2"],
  ["an unnamed index", ",v\n0,5\n1,6\n", "column1 | v\n0 | 5\n1 | 6"],
  ["one column of decimal commas", "v\n1,5\n2,25\n", "v\n1.5\n2.25"],
  [
    "names under groups",
    ",2023,,2024,\nk,in,out,in,out\na,1,2,3,4\n",
    "k | 2023 in | 2023 out | 2024 in | 2024 out\na",
  ],
  ["only text", "a,b\nx,y\n\nz,w\nq,r\n", "a | b\nx | y\nz | w\nq | r\n(3 rows)"],
  ["a company named Total", "k,v\nShell,1\nTotal,7\nBP,2\n", "Total | 7\nBP | 2\n(3 rows)\n[t.csv: Kept, though"],
  ["a last row that is mostly empty", "k,v,w\na,1,2\nb,,\n", "b | NULL | NULL\n(2 rows)"],
  ["a category in two spellings", "k,v\nNorth,1\nNORTH.,2\n", '"NORTH." and "North" count as different values'],
  ["a short line", "k,v,w\na,1,2\nb,3\nc,4,5\n", "1 line had too few cells, first line 3"],
])("%s", async (_, content, expected) => {
  expect(await shown(csv(content))).toContain(expected);
});

test("sums and products of decimals are exact", async () => {
  const { rows } = await csv(column(["0.1", "0.2", "99999999999.99"]), "SELECT sum(v), max(v * v) FROM t");
  expect(rows).toEqual([["100000000000.29", "9999999999998000000000.0001"]]);
});

test.each([
  [
    column(["01/02/2024", "03/04/2024"]),
    '"01/02/2024" in line 2 can be read in two ways',
    "month first",
    ["2024-01-02", "2024-03-04"],
  ],
  [column(["7", "1.234"], ";"), '"1.234" in line 3 can be read in two ways', "decimal comma", ["7", "1234"]],
  [column(["1", "2", "about 3"]), '"about 3" in line 4 is not a number', "number", ["1", "2", null]],
  [column(["2024-02-28", "2024-02-30"]), '"2024-02-30" in line 3 is not a date', "text", ["2024-02-28", "2024-02-30"]],
  [column(["$5", "€6"]), "mixes units ($, €)", "number", ["5", "6"]],
])(
  "a doubt stops only a query that uses the column, until it is settled: %j",
  async (content, doubt, choice, expected) => {
    const { message } = await csv(content, "SELECT max(v) FROM t").catch((error) => error);
    expect(message).toContain(doubt);
    expect(message).toContain(JSON.stringify({ t: { columns: { v: choice } } }));
    expect((await csv(content, "SELECT DISTINCT k FROM t")).notes).toEqual([]);
    expect(await shown(csv(content))).toContain("Left as text");
    expect(await values(csv(content, "SELECT v FROM t", { columns: { v: choice } }))).toEqual(expected);
  },
);

test("a column that the query does not use settles a doubt", async () => {
  const content = "a;b;c;d\n1.234;0,5;01/02/2024;31/01/2024\n";
  expect((await csv(content, "SELECT a, c FROM t")).rows).toEqual([["1234", "2024-02-01"]]);
});

test("two tables in one file are read one at a time", async () => {
  const content = "k,v\na,1\nb,2\nc,3\n\ncity,people\nX,100\nY,200\n";
  await expect(csv(content, "SELECT count(*) FROM t")).rejects.toThrow("A second table seems to begin in line 6");
  expect(await values(csv(content, "FROM t", { last: 4 }))).toEqual(["1", "2", "3"]);
  expect(await values(csv(content, "FROM t", { header: 6 }))).toEqual(["100", "200"]);
});

test("header and last overrule what was found", async () => {
  expect(await values(csv("k,1\na,2\nTotal,2\nx,y,z\n", 'SELECT "1" FROM t', { header: 1, last: 3 }))).toEqual([
    "2",
    "2",
  ]);
});

test.each([
  "SELECT #2 FROM t",
  "SELECT b FROM t AS x(a, b)",
  "SELECT to_json(t).v FROM t",
  "SELECT v.abs() FROM t",
  "SELECT max(COLUMNS('v')) FROM t",
  "SELECT 5 FROM t NATURAL JOIN 't.csv' AS u",
  "SELECT 5 FROM t JOIN 't.csv' AS u USING (v)",
  "WITH t AS (SELECT v FROM t) SELECT v FROM t",
  "SELECT V FROM read_csv_auto('t.csv');",
])("a column is read however the query reaches it: %s", async (sql) => {
  expect(await values(csv("k,v\na,5\n", sql))).toEqual(["5"]);
});

test.each([
  ["t.csv", "k,v\na,1\nb, and c,2\nd,3\n", "Line 3 has 3 cells, and the header in line 1 has 2"],
  ["t.csv", 'k,v\na,1\n"b,2\nc,3\n', "A quote in line 3 is not closed"],
  ["t.csv", "<!DOCTYPE html><p>Not found", "holds HTML"],
  ["t.csv", "", "It is empty"],
  ["t.jsonl", '{"a":1}\n{"a":2\n', "not valid JSON in line 2"],
  ["t.xlsx", "a,b", "not an xlsx workbook"],
  ["t.parquet", "a,b", "not a Parquet file"],
])("refuses %s with %j", async (name, content, message) => {
  await expect(query({ [name]: content })).rejects.toThrow(message);
});

describe("a large file", () => {
  const lines = Array.from({ length: 20_000 }, (_, index) => `"row; ${index} ";${index},5`).join("\r\n");
  test.each([
    ["that is even", ""],
    ["with a total and a footnote", "\r\nTotal;1\r\n\r\nSource: us"],
    ["with mixed line ends", "\n\r\n\r"],
  ])("%s", async (_, end) => {
    const { rows } = await csv(`Title\r\n\r\nk;v\r\n${lines}${end}`, "SELECT count(*), sum(v), min(k) FROM t");
    expect(rows).toEqual([["20000", "200000000", "row; 0"]]);
  });

  test("has every value looked at", async () => {
    await expect(csv(`k;v\r\n${lines}\r\nz;soon`, "SELECT sum(v) FROM t")).rejects.toThrow(
      '"soon" in about line 20002',
    );
    await expect(csv(`k;v\r\n${lines}\r\nz;1;2`)).rejects.toThrow("Line 20002 has 3 cells");
  });
});

describe("a workbook", () => {
  const sheets = {
    "Read me": [["Made for the board"]],
    "Q1 销售": [
      ["Report"],
      [],
      ["region", "day", "at", "cost", "twice"],
      [
        "North",
        styled(1, 45296),
        styled(2, 45296.5),
        styled(3, 1.234),
        { xml: "><f>D4*2</f><v>0.30000000000000004</v>" },
      ],
      [null, styled(1, 45297), styled(2, 45297.75), "2,5", { xml: 't="e"><f>1/0</f><v>#DIV/0!</v>' }],
    ],
  };
  const after = '<mergeCells><mergeCell ref="A1:E1"/><mergeCell ref="A4:A5"/></mergeCells>';

  test.each(["t", "t_q1_销售", 't."Q1 销售"'])("has dates, merged cells and formulas' values, as %s", async (table) => {
    expect((await query({ "t.xlsx": workbook(sheets, { after }) }, `FROM ${table}`)).rows).toEqual([
      ["North", "2024-01-05", "2024-01-05 12:00:00", "1.234", "0.3"],
      ["North", "2024-01-06", "2024-01-06 18:00:00", "2.5", null],
    ]);
  });

  test("is viewed as text, with its own numbers and letters", async () => {
    const text = await documentText("t.xlsx", workbook(sheets, { after }));
    expect(text).toContain("## Sheet: Q1 销售\n\n|  | A | B | C | D | E |");
    expect(text).toContain("| 5 | North | 2024-01-06 | 2024-01-06 18:00:00 | 2,5 | #DIV/0! |");
  });

  test("may count its days from 1904", async () => {
    const book = workbook({ a: [["day"], [styled(1, 43834)]] }, { is1904: true });
    expect(await values(query({ "t.xlsx": book }))).toEqual(["2024-01-05"]);
  });

  test("says so where a formula was never calculated", async () => {
    const book = workbook({
      a: [
        ["a", "b"],
        [1, { xml: "><f>A2*2</f><v></v>" }],
      ],
    });
    expect(await shown(query({ "t.xlsx": book }))).toMatch(/1 \| =A2\*2[\s\S]*1 formula had no stored value/);
  });
});

test.each([
  [
    '[{"a": 9007199254740993, "b": NaN,}, // why\n{"a": 1, "b": 2}]',
    "FROM t",
    [
      ["9007199254740993", null],
      ["1", "2"],
    ],
  ],
  ['{"code": 0, "data": {"items": [{"a": {"b": [1, 2]}}]}}', "SELECT a.b[2] + 1 FROM t", [["3"]]],
  ['{"lat": 40, "daily": {"time": ["2024-01-05"], "max": [3.5]}}', "FROM t_daily", [["2024-01-05", "3.5"]]],
  [
    '{"x": {"v": 1}, "y": {"v": 2}}',
    "FROM t",
    [
      ["x", "1"],
      ["y", "2"],
    ],
  ],
  ['[["k", "v"], ["a", 1]]', "SELECT v FROM t", [["1"]]],
  [
    '{"a": 1}\r\n\r\n{"b": "x // y"}\r\n',
    "FROM t",
    [
      ["1", null],
      [null, "x // y"],
    ],
  ],
])("JSON %s", async (content, sql, rows) => {
  expect((await query({ "t.json": content }, sql)).rows).toEqual(rows);
});

test("a name that could be two files is refused, and the nearer file wins over one in a folder", async () => {
  const files = {
    "a/t.csv": "v\n1",
    "b/t.csv": "v\n2",
    "u.csv": "v\n3",
    "a/u.csv": "v\n4",
    "a/My Sales-24.CSV": "v\n5",
  };
  await expect(query(files)).rejects.toThrow("FROM 'a/t.csv' or 'b/t.csv'");
  const sql = "FROM 'b/t.csv' UNION ALL FROM u UNION ALL FROM a_u UNION ALL FROM my_sales_24";
  expect(await values(query(files, sql))).toEqual(["2", "3", "4", "5"]);
});
