// Whether a memory has to do with a request. The index finds whatever shares a word; this is the threshold.
import type { Memory } from "./memory.js";
import { termsOf } from "./search-terms.js";

const READ_CHARS = 20_000;
const LEAST_SHARED_TERMS = 2;
const LEAST_SHARE_OF_SHORTER = 0.5;
const LEAST_COSINE = 0.2;

/** Words that any request may have, and those in which lessons are phrased. */
const COMMON = new Set(
  termsOf(
    `a about after again all also an and any are as at be been before but by can could did do does for from get give had
    has have how i if in into is it its just let make me my new no not now of on one only or other our out please s same
    should so some t tell than that the their them then there these they this to up us use used was we were what when
    where which who whole why will with would you your job task file request person failed worked
    一下 一个 这个 那个 什么 怎么 如何 可以 需要 应该 任务 文件 问题 使用 进行 然后 现在 时候 已经 没有 不是 不要`,
  ),
);
/** A pair of Chinese characters with a particle or a pronoun in it is no word. */
const NO_WORD = /^\d{1,2}$|[的了吗呢吧把我你他她它这那]/;

export function contentTermsOf(text: string): Set<string> {
  return new Set(termsOf(text.slice(0, READ_CHARS)).filter((term) => !COMMON.has(term) && !NO_WORD.test(term)));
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
