// Whether a memory has to do with a request. The index finds whatever shares a word; this is the threshold.
import type { Memory } from "./memory.js";
import { termsOf, termsOfToken, tokensOf } from "./search-terms.js";

const READ_CHARS = 20_000;
const LEAST_SHARED_TERMS = 2;
const LEAST_SHARE_OF_SHORTER = 0.5;
const LEAST_COSINE = 0.2;

/** Words that any request may have, and those in which lessons are phrased. */
const COMMON = new Set(
  termsOf(
    `get give let make new one out same tell up use used whole job task file request person said agent failed worked
    任务 文件 问题 使用 进行 不是 不要`,
  ),
);
/** A small number, or a pair of Chinese characters with a particle or a pronoun in it. */
const NO_WORD = /^\d{1,2}$|[的了吗呢吧把我你他她它这那]/;

/** A name with dots counts only whole: two hosts have nothing in common for being in one domain. */
export function contentTermsOf(text: string): Set<string> {
  const terms = tokensOf(text.slice(0, READ_CHARS)).flatMap((token) =>
    token.text.includes(".") ? token.text.toLowerCase() : termsOfToken(token),
  );
  return new Set(terms.filter((term) => !COMMON.has(term) && !NO_WORD.test(term)));
}

/** Those that have to do with the request, best first. One whose subject is named comes before any other. */
export function relevantTo(request: string, memories: Memory[]): Memory[] {
  const asked = contentTermsOf(request);
  const words = spaced(request.slice(0, READ_CHARS));
  return memories
    .map((memory) => {
      const isNamed = memory.about.some((subject) => words.includes(spaced(subject.replace(/^\w+:(?=\s*\D)/, ""))));
      return {
        memory,
        score: Number(isNamed) + likeness(asked, contentTermsOf([memory.text, ...memory.about].join("\n"))),
      };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ memory }) => memory);
}

function likeness(a: Set<string>, b: Set<string>): number {
  const shared = [...a].filter((term) => b.has(term)).length;
  if (shared < LEAST_SHARED_TERMS) return 0;
  const cosine = shared / Math.sqrt(a.size * b.size);
  return cosine >= LEAST_COSINE || shared >= Math.min(a.size, b.size) * LEAST_SHARE_OF_SHORTER ? cosine : 0;
}

/** With a space around each word and each Chinese character, so that "orders job" names orders-job, and db-12 not db-1. */
function spaced(text: string): string {
  const words = text
    .normalize("NFKC")
    .toLowerCase()
    .match(/\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu);
  return ` ${words?.join(" ") ?? ""} `;
}
