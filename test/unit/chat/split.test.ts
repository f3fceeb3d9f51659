import fc from "fast-check";
import { expect, test } from "vitest";
import { fenced, splitMessage } from "../../../src/core/chat-split.js";

fc.configureGlobal({ seed: 20_261_225, numRuns: 500 });

const line = fc.string({ unit: fc.constantFrom("a", "b", " ", "é", "中", "😀"), maxLength: 120, size: "max" });
const lines = fc.array(line, { maxLength: 6 }).map((each) => each.join("\n"));
const block = fc.oneof(
  lines,
  fc.tuple(lines, fc.constantFrom("```", "~~~~"), fc.constantFrom("", "py")).map(([code, marker, language]) => {
    return `${marker}${language}\n${code}\n${marker}`;
  }),
);
const markdown = fc.array(block, { maxLength: 8 }).map((blocks) => blocks.join("\n\n"));

/** Each visible character, with the fence that it stands in. */
function read(text) {
  let open = "";
  const seen = text.split("\n").flatMap((each) => {
    if (!/^(```|~~~)/.test(each)) return [...each.replaceAll(" ", "")].map((char) => open + char);
    open = open ? "" : each;
    return [];
  });
  return { seen, open };
}

test("every message fits, has whole characters and closed fences, and together they say the same", () => {
  fc.assert(
    fc.property(markdown, fc.integer({ min: 40, max: 600 }), (text, maxBytes) => {
      const messages = splitMessage(text, maxBytes);
      for (const message of messages) {
        expect(Buffer.byteLength(message)).toBeLessThanOrEqual(maxBytes);
        expect([message.isWellFormed(), message.trim() !== "", read(message).open]).toEqual([true, true, ""]);
      }
      expect(messages.flatMap((message) => read(message).seen)).toEqual(read(text).seen);
      if (Buffer.byteLength(text) <= maxBytes - 20) expect(messages.length).toBeLessThanOrEqual(1);
    }),
  );
});

test("a cut falls between paragraphs, or else lines, or else characters", () => {
  const [a, b, c] = ["a", "b", "c"].map((letter) => letter.repeat(15));
  expect(splitMessage(`${a}\n\n${b}\n${c}`, 40)).toEqual([a, `${b}\n${c}`]);
  expect(splitMessage(`${a}\n${b}\n${c}`, 40)).toEqual([`${a}\n${b}`, c]);
  expect(splitMessage("中".repeat(20), 40)).toEqual(["中".repeat(13), "中".repeat(7)]);
});

test("a command cannot close the block that shows it", () => {
  expect(fenced("echo\n```\nrm x")).toBe("````\necho\n```\nrm x\n````");
});
