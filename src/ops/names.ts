// Things as people name them, in English or Chinese.
import { oneLine } from "../core/text.js";

export const plain = (name: string) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "");

export const wordsOf = (name: string): string[] =>
  name.toLowerCase().match(/\p{sc=Han}+|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu) ?? [];

/** What passes the first test that anything passes. */
export function closest<T>(items: T[], ...tests: ((item: T) => boolean)[]): T[] {
  return tests.map((test) => items.filter(test)).find(({ length }) => length > 0) ?? [];
}

export function listed(names: string[], max = 20): string {
  const shown = names.slice(0, max).map((name) => oneLine(name, 200));
  return shown.join(", ") + (names.length > max ? `, and ${names.length - max} more` : "");
}

/** Such as `cpu (CPU Info / CPU 信息)`. */
export function withLabels(name: string, labels: string[]): string {
  const others = [...new Set(labels)].filter((label) => label && plain(label) !== plain(name));
  return others.length > 0 ? `${name} (${others.join(" / ")})` : name;
}

export const pairsOf = (labels: object) =>
  Object.entries(labels)
    .map(([name, value]) => `${name}=${value}`)
    .sort()
    .join(", ");
