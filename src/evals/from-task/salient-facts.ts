// The parts of an answer that any right answer would have too. It is a guess, which a person is asked to check.
import { isStopWord } from "../../core/search-terms.js";

const MAX_FACTS = 3;
const MAX_ANSWER_CHARS = 4000;
const SHORT_ANSWER_CHARS = 200;
/** Code, addresses, citations, list numbers and masks. */
const NOISE = /```.*?```|https?:\/\/\S+|\[\^?\d+\]|^[\s#]*\d+[.)]\s|\[redacted\]/gms;
/** A number with its sign, or a code, version, date or host name that has a digit. */
const WITH_DIGIT = /(?:(?<![a-z\d%)-])[-−](?=\d))?(?:\d{1,3}(?:,\d{3})+(?!\d)|[a-z\d]+)(?:[-_.:/][a-z\d]+)*/gi;
/** Capitals in the middle of a sentence. */
const NAME = /(?<=[\p{Ll},] \**)\p{Lu}[\p{L}-]+(?: \p{Lu}[\p{L}-]+){0,3}/gu;
const EMPTY_WORDS =
  /^(done|ok|okay|yes|finished|completed?|success\w*|ready|created|saved|written|wrote|fixed|pass\w*|files?|result|answer|完成|好的|成功|文件)$/i;

/** `known` is what the agent was given, and `evidence` what its tools showed it. The likeliest come first. */
export function salientFacts(answer: string, known: string, evidence: string[]): string[] {
  const text = answer.slice(0, MAX_ANSWER_CHARS).replace(NOISE, " ");
  const isNew = (fact: string) => !mentions(known, fact) && !isStopWord(fact.toLowerCase()) && !EMPTY_WORDS.test(fact);
  const isBacked = (fact: string) => evidence.some((result) => result.includes(fact));
  const figures = (text.match(WITH_DIGIT) ?? []).filter((each) => /\d/.test(each) && each.length <= 60);
  const strong = [...new Set([...figures, ...(text.match(NAME) ?? [])])].filter(isNew).slice(0, 30);
  const weightOf = (fact: string) => 2 * Number(text.includes(`**${fact}`)) + Number(isBacked(fact));
  const weights = new Map(strong.map((fact) => [fact, weightOf(fact)]));
  const ranked = strong.sort((a, b) => (weights.get(b) ?? 0) - (weights.get(a) ?? 0));
  if (ranked.length > 0 || text.length > SHORT_ANSWER_CHARS) return ranked.slice(0, MAX_FACTS);

  const words = [...new Intl.Segmenter("und", { granularity: "word" }).segment(text)]
    .filter(({ isWordLike }) => isWordLike)
    .map(({ segment }) => segment);
  const telling = words.filter((word) => word.length > 1 && isNew(word) && (words.length === 1 || isBacked(word)));
  return telling.slice(-1);
}

function mentions(text: string, fact: string): boolean {
  const escaped = fact.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`(?<![a-z\\d]|\\d[.:])${escaped}(?![a-z\\d]|[.:]\\d)`, "i").test(text);
}
