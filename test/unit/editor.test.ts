import { chmodSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { TaskFiles } from "../../src/computer/task-files.js";
import { strReplaceEditor } from "../../src/tools/str-replace-editor.js";
import { tempDir } from "../support/tenax.js";

const tasksDir = tempDir();
let machine: TaskFiles;
let turn = 0;
beforeEach(async () => {
  machine = new TaskFiles(tasksDir, `task-${++turn}`);
  await machine.create();
});
afterAll(() => rmSync(tasksDir, { recursive: true }));

const file = () => join(machine.dirs.workspace, "f");
const edit = async (args, call = { thread: "root", turn: ++turn }) =>
  (await strReplaceEditor.run({ path: "f", ...args }, { machine, maxChars: 16_000, call: { ...call, position: 0 } }))
    .text;
const replace = (old_str, new_str, call) => edit({ command: "str_replace", old_str, new_str }, call);

describe("an edit changes only its own bytes", () => {
  const western = "name\tcafé\nZoë\tcrème brûlée\nold\tend";
  const chinese = "名称\t数量\n苹果和香蕉\t十二\nold\tend";
  test.each([
    ["UTF-8", chinese, "utf8", false, "\n"],
    ["UTF-8 with a mark and CRLF", chinese, "utf8", true, "\r\n"],
    ["UTF-16 LE", chinese, "utf16le", true, "\r\n"],
    ["UTF-16 BE", western, "utf16be", true, "\n"],
    ["UTF-16 with no mark", western, "utf16le", false, "\n"],
    ["Windows-1252", western, "windows-1252", false, "\r\n"],
    ["GBK", chinese, "gbk", false, "\r\n"],
    ["lone CR", western, "utf8", false, "\r"],
  ])("in %s", async (_, text, encoding, addBOM, eol) => {
    const saved = (content) => iconv.encode(content.replaceAll("\n", eol), encoding, { addBOM });
    writeFileSync(file(), saved(text));
    expect(await edit({ command: "view" })).toBe(
      text
        .split("\n")
        .map((line, index) => `${index + 1}\t${line}`)
        .join("\n"),
    );
    await replace("\nold\t", "\nnew $&\n\t");
    await edit({ command: "insert", insert_line: 0, new_str: "top" });
    expect(readFileSync(file())).toEqual(saved(`top\n${text.split("old").join("new $&\n")}`));
  });

  test("with mixed line ends, and in a program", async () => {
    writeFileSync(file(), "a\r\nb\nc\r\n");
    chmodSync(file(), 0o755);
    await replace("b", "B");
    expect([readFileSync(file(), "utf8"), statSync(file()).mode & 0o777]).toEqual(["a\r\nB\nc\r\n", 0o755]);
  });
});

test.each([
  ["text that is not there", "a\n", "z", "b", /not in the file/],
  ["text that is there twice", "a\nb\na\n", "a", "b", /lines 1 and 3/],
  ["a binary file", Buffer.from([0x89, 0x50, 0, 0, 0, 13, 0x61]), "a", "b", /not a text file/],
  ["text that the encoding cannot hold", Buffer.from("caf\xe9 a la cr\xe8me!", "latin1"), "!", "好", /cannot hold/],
])("%s is refused, and the file is left alone", async (_, content, from, to, cause) => {
  writeFileSync(file(), content);
  await expect(replace(from, to)).rejects.toThrow(cause);
  expect(readFileSync(file())).toEqual(Buffer.from(content));
});

test("an edit that is tried again after a crash is made once", async () => {
  writeFileSync(file(), "a");
  const call = { thread: "root", turn: 1 };
  expect(await replace("a", "aa", call)).toBe(await replace("a", "aa", call));
  expect(readFileSync(file(), "utf8")).toBe("aa");
});

test("undo goes back edit by edit, and never over another thread's work", async () => {
  await edit({ command: "create", file_text: "one" });
  await replace("one", "two");
  await replace("two", "three", { thread: "other", turn: 1 });
  await expect(edit({ command: "undo_edit" })).rejects.toThrow(/has changed/);
  await edit({ command: "undo_edit" }, { thread: "other", turn: 2 });
  await edit({ command: "undo_edit" });
  expect(readFileSync(file(), "utf8")).toBe("one");
  await edit({ command: "undo_edit" });
  expect(existsSync(file())).toBe(false);
});

test("edits of one file by parallel steps all stay", async () => {
  writeFileSync(file(), "a b c d");
  await Promise.all([..."abcd"].map((letter) => replace(letter, letter.toUpperCase(), { thread: letter, turn: 1 })));
  expect(readFileSync(file(), "utf8")).toBe("A B C D");
});

test("replace_all changes every place, across line ends, and takes its texts as they stand", async () => {
  writeFileSync(file(), "head\r\n(a.b)\r\nx (aXb)\r\n(a.b)\r\nx");
  const args = { command: "str_replace", old_str: "(a.b)\nx", new_str: "$&\ny" };
  await expect(edit(args)).rejects.toThrow(/more than once.*replace_all/);
  expect(await edit({ ...args, replace_all: true })).toMatch(/in 2 places.*2\t\$&/s);
  expect(readFileSync(file(), "utf8")).toBe("head\r\n$&\r\ny (aXb)\r\n$&\r\ny");
  await expect(edit({ ...args, replace_all: true })).rejects.toThrow("not in the file. View");
  await expect(replace("gone", "head")).rejects.toThrow("may be done already");
});

test("a view with arguments that it has no use for shows the file, and says that nothing changed", async () => {
  writeFileSync(file(), "one\ntwo\n");
  expect(await edit({ command: "view", view_range: [0, 0], new_str: "x" })).toMatch(
    /^1\tone\n2\ttwo\n\[view changed nothing/,
  );
  await expect(edit({ command: "view", view_range: [-5, -2] })).rejects.toThrow("holds no line");
});
