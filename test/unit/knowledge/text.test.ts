import fc from "fast-check";
import { expect, test } from "vitest";
import { indexTermsOf, termsOf } from "../../../src/core/search-terms.js";
import { estimateTokens } from "../../../src/core/tokens.js";
import { passagesOf, titleIn } from "../../../src/knowledge/passages.js";

const prose = (sentences: number) => "The job reads its input and writes it out again. ".repeat(sentences).trim();

test.each([
  ["lag lags lagging lagged"],
  ["rotate rotation rotating"],
  ["fail failed failures"],
  ["query queries"],
  ["cache caching cached"],
  ["café Cafe ＣＡＦＥ"],
])("%s are one term", (forms) => {
  expect(new Set(termsOf(forms)).size).toBe(1);
});

test("terms have nothing that the index would read as syntax or split again", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), fc.string(), (odd, plain) => {
      for (const term of indexTermsOf(odd + plain)) expect(term).toMatch(/^([a-z\d_.-]|\P{ASCII})+$/u);
    }),
  );
});

test("passages keep their headings, and a procedure with its code stays whole", () => {
  const procedure = `1. ${prose(8)}\n\n   \`\`\`sh\n# not a heading\n\nrestart\n   \`\`\`\n\n2. ${prose(8)}\n\n3. ${prose(8)}`;
  const text = `# Job\n\n${prose(10)}\n\n## Look\n\n### Deeper\n\n${procedure}\n\nFix\n---\n${prose(10)}`;
  const passages = [...passagesOf(text)];
  expect(passages.map(({ headings }) => headings)).toEqual(["Job", "Job > Look > Deeper", "Job > Fix"]);
  expect(passages[1]?.text).toBe(`## Look\n\n### Deeper\n\n${procedure}`);
});

test("no text is lost, and no passage is large", () => {
  const line = fc.constantFrom(
    "",
    "# A",
    "### B",
    "```",
    "- item",
    "---",
    "1. one",
    prose(3),
    prose(90),
    "字".repeat(900),
  );
  const bare = (text: string) => text.replace(/\s/g, "");
  fc.assert(
    fc.property(fc.array(line, { maxLength: 40 }), (lines) => {
      const texts = [...passagesOf(lines.join("\n"))].map(({ text }) => text);
      expect(bare(texts.join(""))).toBe(bare(lines.join("")));
      for (const text of texts) expect(estimateTokens(text)).toBeLessThan(800);
    }),
  );
});

test("a title comes from the front matter or the opening heading", () => {
  const texts = ['---\ntitle: "Lag"\n---\n# Other', "\n# Lag #\ntext", "Lag\n===", "text\n\n# Lag"];
  expect(texts.map(titleIn)).toEqual(["Lag", "Lag", "Lag", undefined]);
});
