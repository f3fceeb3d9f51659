/** `*` stands for any text. No regular expression is made, because one with many stars can take for ever. */
export function matchesWildcards(pattern: string, text: string): boolean {
  if (!pattern.includes("*")) return text === pattern;
  const [head = "", ...rest] = pattern.split("*");
  const tail = rest.pop() ?? "";
  if (!text.startsWith(head)) return false;
  let at = head.length;
  for (const piece of rest) {
    at = text.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
  }
  return text.length - tail.length >= at && text.endsWith(tail);
}
