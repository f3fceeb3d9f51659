import fc from "fast-check";
import { expect, test } from "vitest";
import { condense, inParts, wallIn } from "../../src/tools/browser/snapshot.js";

test("a snapshot keeps its text and the refs of what can be acted on", () => {
  const outline = `\`\`\`yaml
- generic [active] [ref=e1]:
  - 'heading "It''s: news" [level=1] [ref=e2]'
  - generic [ref=e3]:
    - paragraph [ref=e4]: Some text
    - generic [ref=e5] [cursor=pointer]: More
    - link "Next" [ref=e6] [cursor=pointer]:
      - /url: /2
  - table [ref=e7]:
    - rowgroup [ref=e8]:
      - row [ref=e9]:
        - cell "1" [ref=e10]
        - cell [ref=e11]
        - cell "3" [ref=e12]
      - row [ref=e13]:
        - cell "4" [ref=e14]
        - cell [ref=e15]:
          - button "Edit" [ref=e16]
        - cell "6" [ref=e17]
\`\`\``;
  expect(condense(outline).split("\n")).toEqual([
    `heading "It's: news" [level=1]`,
    "Some text",
    "generic [ref=e5]: More",
    'link "Next" [ref=e6] → /2',
    "table:",
    " | 1 |  | 3 |",
    " | 4 |",
    "  cell:",
    '   button "Edit" [ref=e16]',
    '  cell "6"',
  ]);
});

test("parts fit, and lose nothing", () => {
  const holds = (lines, size) => {
    const parts = inParts(lines.join("\n"), size);
    expect(parts.join("").replaceAll("\n", "")).toBe(lines.join(""));
    for (const part of parts) expect(part.length).toBeLessThanOrEqual(size);
  };
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "grapheme", maxLength: 40 })), fc.integer({ min: 5, max: 60 }), holds),
    { seed: 4 },
  );
});

test.each([
  ['checkbox "Verify you are human"', "https://a.test/", "a CAPTCHA"],
  ["请完成安全验证", "https://a.test/", "a CAPTCHA"],
  ['textbox "密码" [ref=e1]', "https://a.test/", "a login"],
  [`textbox "Password"\n${"footer\n".repeat(900)}`, "https://a.test/signin", "a login"],
  [`textbox "Password"\n${"article\n".repeat(900)}`, "https://a.test/news", undefined],
  ['link "Forgot password?"', "https://a.test/", undefined],
])("a wall is told from a page (%#)", (snapshot, url, wall) => {
  expect(wallIn(snapshot, url)).toBe(wall);
});
