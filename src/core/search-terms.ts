// Text as search terms. Stored indexes hold them, so a change here needs a migration that indexes again.

/** Scripts that put no space between words, or that join particles to them. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const WORD = String.raw`(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}]){1,200}`;
const TOKEN = new RegExp(`([${UNSPACED}]{1,200})|${WORD}(?:[-_.]{1,2}${WORD}){0,20}`, "gu");
const ACCENT = /(?<=[a-z])\p{M}+/giu;
const CONTRACTION = /(?<=[a-z])['’](?:s|t|re|ve|ll|d|m)\b/gi;
const HUMP = /(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;

const STOP_WORDS = new Set(
  `a about after again all also am an and any are aren as at be because been before being both but by can cannot could
  couldn did didn do does doesn doing don each for from had has hasn have haven having he hello her here hey hi him his
  how i if in into is isn it its just me might must my no nor not now of on once only or other our please shall she
  should so some such than thank thanks that the their them then there these they this those to too until us very was
  wasn we were what when where which while who whom why will with won would you your
  的 了 吗 呢 吧 啊 是 在 和 与 或 把 被 我 你 他 她 它 这 那 请 就 都 也 又 很 有 不 没 要 能 会 该 给 到 从 对 个 得 地 着
  我们 你们 他们 这个 那个 这些 那些 什么 怎么 怎样 如何 为什 么办 么样 哪里 哪个 哪些 一个 一下 一些 是否 可以 应该 需要
  帮我 请问 你好 您好 谢谢 已经 还是 没有 如果 因为 所以 但是 然后 以及 我的 你的 我想 时候 现在 多少
  の は が を に で と も です ます`.split(/\s+/),
);

export const isStopWord = (word: string) => STOP_WORDS.has(word);

export interface Token {
  text: string;
  /** A run of Chinese, Japanese, Korean or Thai. Otherwise a word, or words joined by `-`, `_` or `.`. */
  isUnspaced: boolean;
}

export function tokensOf(text: string): Token[] {
  const plain = text.normalize("NFKD").replace(ACCENT, "").normalize("NFC").replace(CONTRACTION, "");
  return Array.from(plain.matchAll(TOKEN), ([token, run]) => ({ text: token, isUnspaced: run !== undefined }));
}

/**
 * The terms under which a text is indexed and searched: stems of words, names such as db-3.example.com whole and by
 * part, and pairs of characters where a script has no spaces. They hold only letters, digits, `-`, `_` and `.`.
 */
export function termsOf(text: string): string[] {
  return tokensOf(text).flatMap(termsOfToken);
}

/** `termsOf`, and each character of an unspaced script, so that a word of one character is found inside a sentence. */
export function indexTermsOf(text: string): string[] {
  return tokensOf(text).flatMap((token) => {
    const characters = token.isUnspaced ? [...token.text] : [];
    const singles = characters.length > 1 ? characters.filter((each) => !isStopWord(each)) : [];
    return [...termsOfToken(token), ...singles];
  });
}

export function termsOfToken({ text, isUnspaced }: Token): string[] {
  if (isUnspaced) {
    const characters = [...text];
    const pairs = characters.slice(1).map((second, index) => characters[index] + second);
    return (pairs.length > 0 ? pairs : characters).filter((each) => !isStopWord(each));
  }
  if (/^[A-Z]?[a-z]*$/.test(text)) return termsOfWord(text);
  const words = text.split(/[-_.]+/).flatMap((word) => [word, ...word.split(HUMP)]);
  return [...new Set([...namesIn(text.toLowerCase()), ...words.flatMap(termsOfWord)])];
}

/**
 * A joined name, each label between its dots, and how it begins: an address's network, or a host without its domain.
 * People leave out the dash before a number, so ORA-00942 and ora00942 are one term.
 */
function namesIn(name: string): string[] {
  const labels = name.split(".");
  const beginnings = labels.map((_, index) => labels.slice(0, labels.length - index).join("."));
  return [...beginnings, ...labels]
    .filter((each) => /[-_.]/.test(each))
    .map((each) => each.replace(/(?<=[a-z])[-_](?=\d)/g, ""));
}

function termsOfWord(word: string): string[] {
  const lower = word.toLowerCase();
  return isStopWord(lower) ? [] : [/^[a-z]{4,}$/.test(lower) ? stemOf(lower) : lower];
}

/** Each takes one kind of English ending off. A stem need not be a word: it must only be the same for a word's forms. */
const ENDINGS: [RegExp, string][] = [
  [/(?<=..)ie[sd]$/, "y"],
  [/(?<=[^sui])s$|(?<=[cg]pu|api|uri)s$/, ""],
  [/(?<=[aeiouy].*)(?<=...)(?:ing|(?<!e)ed)$/, ""],
  [/(?<=.{4})(?:ment|ly)$/, ""],
  [/(?<=.{3}[ts])ion$|(?<=fail)ure$/, ""],
  [/(?<=...)e$/, ""],
  [/(?<=.{5})at$/, ""],
  [/(?<=..)([bdgmnprt])\1$/, "$1"],
];

const stemOf = (word: string) => ENDINGS.reduce((stem, [ending, rest]) => stem.replace(ending, rest), word);
