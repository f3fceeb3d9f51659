// Whether a passage is about a request. BM25 can only say which is best, and something always is.
import { labelOf } from "../core/knowledge.js";
import { indexTermsOf, isStopWord, termsOf, tokensOf } from "../core/search-terms.js";
import { estimateTokens } from "../core/tokens.js";
import type { FoundPassage } from "../store/knowledge-store.js";

/** What one match is worth. */
const WORTH = { code: 2, word: 1, character: 0.4, everyday: 0.3 };
const IN_HEADING = 1.6;
/** ORA-00942, db-03, 0x8007, an address, ERR_CONN_RESET, TimeoutError. Not utf-8, python3 or a date. */
const CODE =
  /^(?=.*[a-zA-Z])(?=.*(\d{3}|[-_][a-zA-Z]*\d\d))|^\d+(\.\d+){3}$|^[A-Z]+_[A-Z_\d]+$|[a-z](Error|Exception)$/;
/** The bar rises with the sentences that could match by chance, but never above what a rare code is worth. */
const BAR = { least: 1, rise: 0.5, most: 1.9 };
/** Requests of every kind have these words, and a small collection cannot show that they are common. */
const EVERYDAY = new Set(
  termsOf(`add answer ask back call change check code create data day deal describe done down end explain file find first
  fix follow get give go good handle happen help investigate issue keep know last let like line list look make many mean
  more morning much name need new next number ok one open out over problem put read reply result right run same save say
  see seem send set show something start step still take task tell text thing three time today try two up use using want
  way work write wrong md txt csv json py js
  文件 数据 创建 生成 保存 检查 查看 看看 处理 问题 使用 运行 执行 今天 告诉 结果 内容 回答 进行 早上 任务 出现 步骤 每个 排查 意思
  写 做 看 用 好 一 先 让 人 里 上 下 中`),
);
const CLAUSE_WORDS = 12;
/** A longer passage has more words by chance, so each counts less. */
const SHORT_PASSAGE_TOKENS = 150;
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
export function relevanceTo(request: string, corpus: Corpus): (passage: FoundPassage) => number {
  // Each part is judged alone. Else a pasted log would drown the one sentence that says what is wrong, and a long
  // specification would match everything a little.
  const sentences = [...new Set(request.split(SENTENCE_END))].map(wordsOf);
  const all = distinct(sentences.flat());
  const clauses = sentences.flatMap(clausesOf);
  const codes = all.filter(({ worth }) => worth === WORTH.code).map((code) => [code]);
  const bar = Math.min(BAR.least + BAR.rise * Math.log(Math.max(clauses.length / 2, 1)), BAR.most);
  const parts = [...clauses, ...codes, ...clausesOf(all).slice(0, 1)];
  return ({ document, headings, text }) => {
    const [inTitle, inHeadings, inText] = [termsIn(labelOf(document)), termsIn(headings), termsIn(text)];
    const inBody = Math.min(1, Math.sqrt(SHORT_PASSAGE_TOKENS / estimateTokens(text)));
    // A title is indexed with each passage of its document, which does not make its words common.
    const countOf = (term: string) => (corpus.counts.get(term) ?? 1) - (inTitle.has(term) ? document.passages - 1 : 0);
    const scores = parts.map((words) => {
      let [total, matched, evidence] = [0, 0, 0];
      for (const { terms, worth } of words) {
        const weight = worth * rarityOf(Math.min(...terms.map(countOf)), corpus.passages);
        const isHeading = terms.every((term) => inTitle.has(term) || inHeadings.has(term));
        total += weight;
        if (!isHeading && !terms.every((term) => inText.has(term))) continue;
        matched += weight;
        evidence += weight * (isHeading ? IN_HEADING : worth === WORTH.code ? 1 : inBody);
      }
      return evidence * Math.sqrt(matched / total);
    });
    return Math.max(0, ...scores) / bar;
  };
}

/** How many words of a request could tell one document from another. */
export const tellingWordsIn = (request: string) => wordsOf(request).filter(({ worth }) => worth >= WORTH.word).length;

/** 1, unless the term is in more than a twentieth of the passages. A few passages say little, so 20 are added. */
function rarityOf(count: number, passages: number): number {
  return Math.min(1, Math.log(1 + (passages + 20) / Math.max(count, 1)) / Math.log(22));
}

const termsIn = (text: string) => new Set(indexTermsOf(text));
const distinct = (words: Word[]) => [...new Map(words.map((word) => [word.terms.join(), word])).values()];

function clausesOf(words: Word[]): Word[][] {
  const length = Math.ceil(words.length / CLAUSE_WORDS);
  const end = (index: number) => Math.round((index * words.length) / length);
  return Array.from({ length }, (_, index) => words.slice(end(index), end(index + 1)));
}

function wordsOf(text: string): Word[] {
  const words = tokensOf(text).flatMap((token) =>
    token.isUnspaced ? wordsOfRun(token.text) : wordsOfName(token.text),
  );
  return distinct(words.filter(({ terms }) => terms.length > 0));
}

function wordsOfName(name: string): Word[] {
  // A host is known by its own name, and an exception by its class.
  const code = [...name.split("."), name].find((each) => each.length >= 5 && CODE.test(each));
  if (code) return [{ terms: termsOf(code).slice(0, 1), worth: WORTH.code }];
  return name.split(/[-_.]+/).map((part) => wordOf(termsOf(part).slice(0, 1), WORTH.word));
}

/** By ICU's dictionary. It gives a word that it does not know as single characters, so those are read in pairs. */
function wordsOfRun(run: string): Word[] {
  segmenter ??= new Intl.Segmenter("zh", { granularity: "word" });
  const segments = Array.from(segmenter.segment(run), ({ segment }) => segment);
  const isSingle = (segment = "") => [...segment].length === 1 && !isStopWord(segment) && !EVERYDAY.has(segment);
  return segments.flatMap((segment, index) => {
    if (!isSingle(segment)) return wordOf(termsOf(segment), WORTH.word);
    if (isSingle(segments[index + 1])) return wordOf(termsOf(segment + segments[index + 1]), WORTH.word);
    return isSingle(segments[index - 1]) ? [] : wordOf([segment], WORTH.character);
  });
}

function wordOf(terms: string[], worth: number): Word {
  const isEveryday = terms.every((term) => EVERYDAY.has(term) || /^(\d{1,2}|[a-z])$/.test(term));
  return { terms, worth: isEveryday ? WORTH.everyday : worth };
}
