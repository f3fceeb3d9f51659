// Cuts Markdown into messages that a chat service takes, by their size in UTF-8.

interface Fence {
  opening: string;
  marker: string;
}

/** A line, or a part of one that is too long. */
interface Piece {
  text: string;
  bytes: number;
  /** The block of code that is open after it. */
  fence?: Fence;
  /** How good a cut after it is. */
  rank: number;
}

const RANK = { insideLine: 0, atFence: 0, line: 1, paragraph: 2 };
const encoder = new TextEncoder();

export const bytesOf = (text: string): number => encoder.encode(text).length;

/** A block of code that is cut is closed, and opened again in the next message. */
export function splitMessage(text: string, maxBytes: number): string[] {
  const pieces = piecesOf(text, maxBytes);
  const messages: string[] = [];
  for (let start = 0; start < pieces.length; ) {
    const head = pieces[start - 1]?.fence?.opening ?? "";
    let [size, end, best] = [bytesOf(head), start + 1, -1];
    for (let at = start, piece = pieces[at]; piece; piece = pieces[++at]) {
      size += piece.bytes;
      if (size + closingOf(piece.fence).length > maxBytes) break;
      // A better cut is not worth a message that is mostly empty.
      const rank = at === pieces.length - 1 ? Number.POSITIVE_INFINITY : size < maxBytes / 3 ? 0 : piece.rank;
      if (rank >= best) [end, best] = [at + 1, rank];
    }
    const body = pieces.slice(start, end).reduce((all, piece) => all + piece.text, head);
    const closing = closingOf(pieces[end - 1]?.fence);
    messages.push(closing ? body.replace(/\n$/, "") + closing : body.trimEnd());
    start = end;
  }
  return messages.map((message) => message.replace(/^\n+/, "")).filter(Boolean);
}

/** Text as a block of code that nothing in it can close. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const marker = "`".repeat(longest + 1);
  return `${marker}${language}\n${text.replace(/\n$/, "")}\n${marker}`;
}

const closingOf = (fence: Fence | undefined) => (fence ? `\n${fence.marker}` : "");

function piecesOf(text: string, maxBytes: number): Piece[] {
  const pieces: Piece[] = [];
  let fence: Fence | undefined;
  for (const line of text.split(/(?<=\n)/)) {
    const before = fence;
    const [, marker = "", rest = ""] = (bytesOf(line) <= maxBytes / 4 && /^\s*(`{3,}|~{3,})(.*)/.exec(line)) || [];
    if (!before && marker && !rest.includes("`")) fence = { opening: line, marker };
    else if (before && marker.startsWith(before.marker) && !rest.trim()) fence = undefined;
    const last = pieces.at(-1);
    if (last && before && !fence) last.rank = RANK.atFence;
    const isParagraph = !fence && (before || !line.trim());
    const rank = fence && !before ? RANK.atFence : isParagraph ? RANK.paragraph : RANK.line;
    const parts = cut(line, maxBytes - bytesOf(before?.opening ?? "") - closingOf(before).length);
    for (const [at, part] of parts.entries())
      pieces.push({ text: part, bytes: bytesOf(part), fence, rank: at < parts.length - 1 ? RANK.insideLine : rank });
  }
  return pieces;
}

function cut(line: string, room: number): string[] {
  const buffer = new Uint8Array(Math.min(room, 3 * line.length));
  const parts: string[] = [];
  for (let at = 0; at < line.length; ) {
    // It never takes half a character.
    const { read } = encoder.encodeInto(line.slice(at), buffer);
    parts.push(line.slice(at, at + read));
    at += read;
  }
  return parts;
}
