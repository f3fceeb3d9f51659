import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { strReplaceEditor } from "../../src/tools/str-replace-editor.js";
import { docx, paragraph, pdf, zip } from "../support/documents.js";
import { caller, failure } from "../support/tool-calls.js";

async function editorOf(bytes, options) {
  const { call, workspace } = await caller(strReplaceEditor, options);
  await workspace.write("f", bytes);
  return { workspace, call, view: (view_range) => call({ command: "view", path: "f", view_range }) };
}
const unnumbered = (text) => text.replace(/^\d+\t/gm, "");

/** A docx whose zip states this size for its text. */
function statingSize(size, body = paragraph("a".repeat(5000))) {
  const bytes = docx(body);
  bytes.writeUInt32LE(size, bytes.lastIndexOf("word/document.xml") - 46 + 24);
  return bytes;
}
const compound = (stream) =>
  Buffer.concat([Buffer.from("d0cf11e0a1b11ae1", "hex"), Buffer.from(`${stream}\0`, "utf16le")]);
const PASSWORD = `/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <${"ab".repeat(32)}> /U <${"cd".repeat(32)}> >>`;

test("a PDF is shown page by page, with Chinese and tables, whatever its name", async () => {
  const table = [
    [50, 80, "日期"],
    [150, 80, "High"],
    [50, 95, "周一"],
    [150, 95, "12"],
  ];
  const { view } = await editorOf(pdf([[[50, 50, "北京本周天气"], ...table], []]));
  expect(unnumbered((await view()).text)).toBe(
    "## Page 1 of 2\n\n北京本周天气\n\n| 日期 | High |\n| --- | --- |\n| 周一 | 12 |\n\n## Page 2 of 2\n\n[No text: this page is empty or a scan.]",
  );
});

test("a long document is read whole in ranges, from one parse, and a changed one anew", async () => {
  const words = Array.from({ length: 1500 }, (_, index) => `w${index}`);
  const { view, workspace } = await editorOf(docx(paragraph(words.join(" "))), { maxChars: 1500 });
  const seen = [];
  let text = "";
  for (let line = 1; line; line = Number(/view_range \[(\d+)/.exec(text)?.[1])) {
    ({ text } = await view([line, -1]));
    expect(text.length).toBeLessThanOrEqual(1500);
    seen.push(...text.match(/\bw\d+/g));
  }
  expect(seen).toEqual(words);
  await workspace.write(/\.tenax\S+\.md/.exec(text)[0], "From the copy");
  expect((await view()).text).toContain("From the copy");
  await workspace.write("f", docx(paragraph("New")));
  expect((await view()).text).toBe("1\tNew");
});

test.each([
  ["a scan", pdf([[]]), /^f has no text: it is probably a scan/],
  ["an encrypted PDF", pdf([[[50, 50, "a"]]], PASSWORD), /^f is encrypted/],
  ["half a PDF", pdf([[[50, 50, "a"]]]).subarray(0, 40), /^f is damaged/],
  ["too many pages", pdf(Array(3001).fill([])), /3001 pages, over the limit of 3000/],
  ["an encrypted docx", compound("EncryptedPackage"), /^f is encrypted/],
  ["a doc", compound("WordDocument"), /old \.doc format.*--convert-to docx/],
  ["a ppt", compound("PowerPoint Document"), /old \.ppt format/],
  ["half a docx", docx(paragraph("a")).subarray(0, 200), /^f is damaged/],
  ["a zip", zip({ "a.txt": "a" }), /is a zip archive/],
  ["a zip bomb", statingSize(2 ** 31), /unpacks to 2 GiB, over the limit of 512 MiB/],
  ["too much XML", statingSize(2 ** 27), /over the limit of 64 MiB of XML/],
  ["a zip that understates its size", statingSize(100), /^f is damaged.*too many bytes/],
])("%s gets a message that says so", async (_, bytes, cause) => {
  expect(await (await editorOf(bytes)).view()).toEqual(failure(cause));
});

test("a file over the limit is refused", async () => {
  const { view, workspace } = await editorOf(pdf([[]]));
  truncateSync(join(workspace.root, "f"), 2 ** 30);
  expect(await view()).toEqual(failure(/1 GiB, over the limit of 16 MiB for text and 50 MiB for a document/));
});

test("a document is not written as text", async () => {
  const bytes = pdf([[[50, 50, "old"]]]);
  const { call, workspace } = await editorOf(bytes);
  const refused = failure(/cannot be written as text/);
  expect(await call({ command: "str_replace", path: "f", old_str: "(old)", new_str: "(newer)" })).toEqual(refused);
  expect(await call({ command: "create", path: "report.docx", file_text: "# Report" })).toEqual(refused);
  expect(await workspace.read("f", 10_000)).toEqual(bytes);
});
