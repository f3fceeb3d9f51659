// Whether a passage is about a request. BM25 can only say which is best, and something always is.
import { indexTermsOf, isStopWord, termsOf, termsOfToken, tokensOf } from "../core/search-terms.js";

/** What one match is worth. */
const WORTH = { code: 2, word: 1, character: 0.5, everyday: 0.3 };
const IN_HEADING = 1.5;
/** Requests of every kind have these words, and a small collection cannot show that they are common. */
const EVERYDAY = new Set(
  termsOf(`add answer ask back call change check code create data day done down end file find first fix get give go good
  help keep know last let like line list look make many more morning much name need new next number ok one open out over
  put read reply result right run same save say see send set show start step still take task tell text thing three time
  today try two up use using want way work write md txt csv json py js
  文件 数据 创建 生成 保存 检查 查看 看看 处理 问题 使用 运行 执行 今天 告诉 结果 内容 回答 进行 早上 任务 写 做 看 用 好 一`),
);
const SENTENCE_END = /\n|[.!?;](?:\s|$)|[。！？；]/;

let segmenter: Intl.Segmenter | undefined;

/** A word of the request, as the terms that it is made of. */
interface Word {
  terms: string[];
  worth: number;
}

/** `counts`: in how many of all `passages` each term is. */
export interface Corpus {
  passages: number;
  counts: Map<string, number>;
}

/** Gives a measure of how much of `request` a passage holds. From 1 up, it is worth showing unasked. */
export function relevanceTo(request: string, corpus: Corpus): (heading: string, text: string) => number {
  // A pasted log or a long specification must not drown the one sentence that says what is wrong.
  const sentences = [...new Set(request.split(SENTENCE_END))].map(wordsOf).filter(({ length }) => length > 0);
  // But the more sentences there are, the likelier one matches by chance.
  const bar = 1 + 0.25 * Math.log(Math.max(sentences.length, 1));
  const whole = sentences.length > 1 ? [distinct(sentences.flat())] : [];
  const parts = [...sentences, ...whole].map((words) =>
    words.map(({ terms, worth }) => ({
      terms,
      worth: worth * Math.max(...terms.map((term) => rarityOf(term, corpus))),
    })),
  );
  return (heading, text) => {
    const [inHeading, inText] = [new Set(indexTermsOf(heading)), new Set(indexTermsOf(text))];
    const scores = parts.map((words) => {
      let [total, matched, evidence] = [0, 0, 0];
      for (const { terms, worth } of words) {
        total += worth;
        if (!terms.every((term) => inHeading.has(term) || inText.has(term))) continue;
        matched += worth;
        evidence += terms.every((term) => inHeading.has(term)) ? worth * IN_HEADING : worth;
      }
      return evidence * Math.sqrt(matched / total);
    });
    return Math.max(0, ...scores) / bar;
  };
}

/** How many words of a request could tell one document from another. */
export const tellingWordsIn = (request: string) => wordsOf(request).filter(({ worth }) => worth >= WORTH.word).length;

/** 1, unless the term is in more than a twentieth of the passages. A few passages say little, so 20 are added. */
function rarityOf(term: string, { passages, counts }: Corpus): number {
  return Math.min(1, Math.log(1 + (passages + 20) / (counts.get(term) ?? 1)) / Math.log(22));
}

const distinct = (words: Word[]) => [...new Map(words.map((word) => [word.terms.join(), word])).values()];

function wordsOf(text: string): Word[] {
  const words = tokensOf(text).flatMap((token): Word[] => {
    if (token.isUnspaced) return segmentsOf(token.text).map((each) => wordOf(termsOf(each), [...each].length === 1));
    const terms = termsOfToken(token);
    const [whole] = terms;
    if (!whole) return [];
    const isCode = whole.length >= 5 && /[a-z].*\d|\d.*[a-z]|_|\..*\.|^\d{5,}$|.(error|exception)$/.test(whole);
    if (isCode) return [{ terms: [whole], worth: WORTH.code }];
    return token.text.split(/[-_.]+/).map((part) => wordOf(termsOf(part).slice(0, 1), false));
  });
  return distinct(words.filter(({ terms }) => terms.length > 0));
}

function wordOf(terms: string[], isCharacter: boolean): Word {
  const isEveryday = terms.every((term) => EVERYDAY.has(term) || /^(\d{1,2}|[a-z])$/.test(term));
  return { terms, worth: isEveryday ? WORTH.everyday : isCharacter ? WORTH.character : WORTH.word };
}

/** By ICU's dictionary, which gives a word that it does not know as single characters. */
function segmentsOf(run: string): string[] {
  segmenter ??= new Intl.Segmenter("zh", { granularity: "word" });
  return Array.from(segmenter.segment(run), ({ segment }) => segment).filter((each) => !isStopWord(each));
}
