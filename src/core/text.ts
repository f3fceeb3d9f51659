const HALF_PAIR_AT_EDGE = /^[\udc00-\udfff]|[\ud800-\udbff]$/g;

/** `slice` that never leaves half of a surrogate pair, which strict JSON parsers refuse. */
export function sliceText(text: string, start: number, end?: number): string {
  return text.slice(start, end).replace(HALF_PAIR_AT_EDGE, "");
}

export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${sliceText(text, 0, max - 1)}…`;
}

export function clipMiddle(text: string, max: number): string {
  if (text.length <= max) return text;
  const half = Math.floor(max / 2);
  return `${sliceText(text, 0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${sliceText(text, -half)}`;
}

export function oneLine(text: string, max: number): string {
  return clip(
    text
      .slice(0, max * 8)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
    max,
  );
}

export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>|~&]/g, "\\$&");
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 3);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${"KMG"[power - 1]}iB`;
}

/** Joins the parts that are there, with a blank line between them. */
export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
