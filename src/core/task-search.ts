// How a search for tasks, or for their files, is read.
export const MAX_SEARCH_CHARS = 200;

export const wordsIn = (search: string): string[] => search.split(/\s+/).filter(Boolean);

/** In any case, and also inside a longer word, since Chinese has no spaces. */
export function hasWords(text: string, words: string[]): boolean {
  const folded = text.toUpperCase();
  return words.every((word) => folded.includes(word.toUpperCase()));
}
