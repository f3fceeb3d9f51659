/** The terms under which a text is indexed and searched: words, and pairs of Chinese characters. */
export function termsOf(text: string): string[] {
  const plain = text.normalize("NFKC").toLowerCase();
  const words = plain.match(/(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu) ?? [];
  return [...words, ...[...plain.matchAll(/(?=(\p{sc=Han}{2}))/gu)].map(([, pair = ""]) => pair)];
}
