import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { decodedText } from "../../src/core/encoding.js";
import { tableOf } from "../../web/src/files/previews/csv.js";

test.each([
  ["utf8", true, "Grüße, 世界"],
  ["utf8", false, "a stray\0 NUL"],
  ["utf16le", true, "世界"],
  ["utf16be", false, "city,high\nKöln,4"],
  ["gbk", false, "城市,温度\n北京,4"],
  ["gbk", false, "用Python处理数据"],
  ["gb18030", false, "姓名：𠮷田"],
  ["latin1", false, "Müller in Köln"],
  ["latin1", false, "Größe"],
  ["latin1", false, "café"],
])("text in %s (mark: %s) is read: %j", (encoding, addBOM, text) => {
  expect(decodedText(iconv.encode(text, encoding, { addBOM }))).toBe(text);
});

test("UTF-8 that was cut is still UTF-8, and a program is no text", () => {
  expect(decodedText(Buffer.from("你好世界").subarray(0, -1))).toBe("你好世\ufffd");
  expect(decodedText(Buffer.from([0x7f, 0x45, 0x4c, 0x46, 2, 1, 1, 0, 0, 0, 0, 0]))).toBeUndefined();
});

test.each([
  ["decimal commas", "a;b\n1,5;2,5\n", ["a|b", "1,5|2,5"]],
  ["quotes", 'a,b\n"x, ""y""\nz", 5" nail\n', ["a|b", 'x, "y"\nz|5" nail']],
  ["a lone quote between tabs", 'a\tb\n"x\ty\n', ["a|b", '"x|y']],
  ["ragged and empty rows", "a,b\n\n1\n,\n1,2,3\n4,5", ["a|b", "1", "1|2|3", "4|5"]],
  ["Excel's hint", "sep=;\na,b;c\n", ["a,b|c"]],
  ["a title", "Sales, 2024\na;b;c\n1;2;3\n", ["a|b|c", "1|2|3"]],
  ["one column", "price\n1,5\n2,5\n", ["price", "1,5", "2,5"]],
])("a table with %s", (_, text, lines) => {
  const { header, rows } = tableOf(text);
  expect([header, ...rows].map((cells) => cells.join("|"))).toEqual(lines);
});

test("a quote that is never closed is not passed over", () => {
  expect(tableOf('a,b\n"1,2\n3,4\n')).toBeUndefined();
});
