import { applyPatch } from "diff";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { TaskFiles } from "../../src/computer/task-files.js";
import { diffOf } from "../../src/tools/edit-diff.js";
import { strReplaceEditor } from "../../src/tools/str-replace-editor.js";
import { settingsOf } from "../support/tool-calls.js";

async function editing() {
  const machine = new TaskFiles(settingsOf().home.file("tasks"), "task");
  await machine.create();
  const contextOf = (turn: number) => ({ machine, call: { thread: "root", turn, position: 0 } });
  return {
    workspace: machine.workspace,
    preview: async (args, turn = 0) => (await strReplaceEditor.preview({ path: "f", ...args }, contextOf(turn))).diff,
    run: (args, turn = 0) => strReplaceEditor.run({ path: "f", ...args }, contextOf(turn)),
  };
}

test("each edit's diff is the one that was previewed, leads to the new file, and is the same after a crash", async () => {
  const { workspace, preview, run } = await editing();
  const read = () => workspace.read("f", 1000).then(String, () => "");
  const edits = [
    { command: "create", file_text: "one\ntwo\none" },
    { command: "undo_edit" },
    { command: "create", file_text: "one\ntwo\none\n" },
    { command: "insert", insert_line: 1, new_str: "-- between" },
    { command: "str_replace", old_str: "one", new_str: "1", replace_all: true },
    { command: "create", file_text: "1\r\ntwo\r\n" },
    { command: "undo_edit" },
  ];
  for (const [turn, args] of edits.entries()) {
    const before = await read();
    const previewed = await preview(args, turn);
    expect(await read()).toBe(before);
    const done = await run(args, turn);
    expect(done.diff).toBe(previewed);
    expect(applyPatch(before, done.diff, { autoConvertLineEndings: false })).toBe(await read());
    expect(await run(args, turn)).toEqual(done);
  }
});

test("a file is compared as the text that it holds", async () => {
  const [before, after] = ["苹果\n", "香蕉\n"].map((text) => iconv.encode(text, "utf16le", { addBOM: true }));
  expect((await diffOf("f", before, after)).text).toMatch(/^--- a\/f\n\+\+\+ b\/f\n@@ .* @@\n-苹果\n\+香蕉\n$/);
});

test.each([
  ["a long change", "", "line\n".repeat(50_000), /\n\+line\n\\ The diff is cut here, with \d+ lines left out\.\n$/],
  ["a change with no end of searching", "a\n".repeat(200_000), "b\n".repeat(200_000), /\n-a\n\\ The diff is cut/],
  ["a huge file", "x".repeat(2_000_000), "small", /\\ The change is not shown: the file has more than 1 MiB/],
  ["a file that is no text", "\0\0\0\x01", "text", /\\ The change is not shown: the file is not text/],
])("the diff of %s says that it is not whole, and no approval has it", async (_, before, file_text, note) => {
  const { workspace, preview, run } = await editing();
  await workspace.write("f", before);
  expect(await preview({ command: "create", file_text })).toBeUndefined();
  const { diff } = await run({ command: "create", file_text });
  expect(diff).toMatch(note);
  expect(diff.length).toBeLessThan(65_000);
});
