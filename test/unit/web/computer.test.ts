// What the page's computer makes of the texts that it is given.

import { expect, test } from "vitest";
import { webAddress } from "../../../web/src/base/addresses.js";
import { spansOf } from "../../../web/src/computer/ansi.js";
import { exitIn, tableIn } from "../../../web/src/computer/results.js";
import { filesIn } from "../../../web/src/parts/patch.js";

test.each([
  ["a shorter line over a longer", "12345\rab", "ab345"],
  ["CRLF", "a\r\nb\r\n", "a\nb"],
  ["an erased line", "loading\r\x1b[Kok\nwait\x1b[2K\x1b[1Gdone", "ok\ndone"],
  ["a bar of two lines", "a 1\nb 1\n\x1b[2Aa 2\nb 2", "a 2\nb 2"],
  ["a link and a title", "\x1b]8;;https://a.test\x1b\\link\x1b]8;;\x1b\\\x1b]0;title\x07", "link"],
  ["other escapes", "\x1b[?25l\x1b(B\x1b[38:5:20ma\x07\x1b[2J", "a"],
])("a terminal shows %s", (_, output, screen) => {
  expect(spansOf(output).reduce((all, { text }) => all + text, "")).toBe(screen);
});

test("no part of an escape shows, wherever a chunk ends", () => {
  const escapes = "\x1b[38;2;1;2;3m\x1b]0;title\x1b\\";
  for (let end = 0; end <= escapes.length; end++) expect(spansOf(`a${escapes.slice(0, end)}`)).toEqual([{ text: "a" }]);
});

test("results are read by their last lines, and only web addresses are links", () => {
  expect(exitIn("[exit code 0]\n[exit code 2]\n[note]")).toEqual({ output: "[exit code 0]\n[note]", code: "2" });
  expect(tableIn("The helper wrote: x\na | b\n1 | 2\n(1 row)")).toBeUndefined();
  expect(["javascript:alert(1)", "//a.test", "http://"].map(webAddress)).toEqual([undefined, undefined, undefined]);
});

const GIT = String.raw`diff --git "a/\344\273\267.sql" "b/\344\273\267.sql"
index 1a..2b 100644
--- "a/\344\273\267.sql"
+++ "b/\344\273\267.sql"
@@ -9,2 +9,2 @@
--- old
+++ new
 same
diff --git a/old name b/new name
rename from old name
rename to new name
diff --git a/x.png b/x.png
GIT binary patch
literal 3
Kc+abc
`;

test.each(["\n", "\r\n"])("git's patch of several files is read, with %j", (eol) => {
  expect(filesIn(GIT.replaceAll("\n", eol))).toMatchObject([
    {
      to: "价.sql",
      rows: [{}, { text: "-- old", before: 9 }, { text: "++ new", after: 9 }, { text: "same", before: 10, after: 10 }],
    },
    { from: "old name", to: "new name", rows: [] },
    { to: "x.png", added: 0, rows: [{ kind: "note" }] },
  ]);
});

test("a change of line ends shows, and no line of a malformed patch is lost", () => {
  const texts = (patch: string) => filesIn(patch).flatMap(({ rows }) => rows.map(({ text }) => text));
  expect(texts("@@ -1 +1 @@\n-a\r\n+a\n")).toEqual(["a\r", "a"]);
  expect(texts("@@ -1 +1 @@\n-a\r\n+b\r\n")).toEqual(["a", "b"]);
  expect(texts("hello\n@@ -1 +1 @@\n-a\n+b\n+c\n@@ x")).toEqual(["hello", "a", "b", "c", "@@ x"]);
});
