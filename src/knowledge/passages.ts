// Markdown or plain text, cut into passages at its headings and by size.
import type { Passage } from "../core/knowledge.js";
import { oneLine } from "../core/text.js";
import { estimateTokens } from "../core/tokens.js";

/** A passage ends at a heading once it has `least`, and between blocks at `aim`. A list or code stays whole up to `most`. */
const TOKENS = { least: 80, aim: 300, most: 600 };
const HEADING = /^(#{1,6})[ \t]+(\S.*)/;
const UNDERLINE = /^(?:(={3,})|-{3,})\s*$/;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;
const ITEM = /^\s*(?:[-*+•]\s|\d{1,3}[.)](?!\d)|\d{1,3}、)/;
const FRONT_MATTER = /^---\n[\s\S]{0,5000}?\n---(?:\n|$)/;
/** Where what is too large is cut, best first: after a line, a sentence, a word, or any character. */
const PIECES = [/[^\n]*\n|[^\n]+/g, /.*?(?:[.!?]\s|[。！？；]|$)/gs, /\S*\s|\S+/g, /.{1,100}/gsu];

interface Block {
  text: string;
  heading?: { level: number; title: string };
}

/** The title that a text gives itself: in its front matter, or as the heading with which it begins. */
export function titleIn(text: string): string | undefined {
  const matter = FRONT_MATTER.exec(text)?.[0] ?? "";
  const [first] = blocksOf(text.slice(matter.length, matter.length + 2000));
  const title = /^title:[ \t]*(["']?)(.+)\1[ \t]*$/m.exec(matter)?.[2] ?? first?.heading?.title;
  return title && oneLine(title, 200);
}

/** Lazy, so that a large document is cut between the writes that store it. */
export function* passagesOf(text: string): Generator<Passage> {
  let trail: NonNullable<Block["heading"]>[] = [];
  let open: { parts: string[]; tokens: number; trail?: typeof trail } = { parts: [], tokens: 0 };
  /** Headings go with the text that follows them. */
  let waiting: string[] = [];
  const close = (): Passage => {
    const passage = {
      headings: (open.trail ?? []).map(({ title }) => title).join(" > "),
      text: open.parts.join("\n\n"),
    };
    open = { parts: [], tokens: 0 };
    return passage;
  };
  for (const { text: block, heading } of blocksOf(withoutGulfs(text))) {
    if (heading) trail = [...trail.filter(({ level }) => level < heading.level), heading];
    if (heading && waiting.length < 6 && block.length < 300) {
      waiting.push(block);
      continue;
    }
    for (const piece of estimateTokens(block) > TOKENS.most ? cut(block) : [block]) {
      const part = [...waiting, piece.trimEnd()].join("\n\n");
      const tokens = estimateTokens(part);
      const isFull = open.tokens + tokens > (open.tokens < TOKENS.least ? TOKENS.most + TOKENS.least : TOKENS.aim);
      if (open.tokens > 0 && (isFull || (waiting.length > 0 && open.tokens >= TOKENS.least))) yield close();
      waiting = [];
      if (!part) continue;
      open.parts.push(part);
      open.tokens += tokens;
      // Short sections share a passage, under the headings that they have in common.
      open.trail = open.trail?.filter((each) => trail.includes(each)) ?? trail;
    }
  }
  open.parts.push(...waiting);
  if (open.parts.length > 0) yield close();
}

/** Megabytes of white space would be worked through with no passage, and so with no pause. */
const withoutGulfs = (text: string) => text.replace(/\s{8,1000}/g, (gap) => (gap.length === 1000 ? "\n\n" : gap));

/** Headings, and what blank lines set apart. Code between fences is one block, and so is a list with what it indents. */
function* blocksOf(text: string): Generator<Block> {
  const matter = FRONT_MATTER.exec(text)?.[0] ?? "";
  if (matter) yield { text: matter };
  let lines: string[] = [];
  let fence: string | undefined;
  let isList = false;
  function* flush(): Generator<Block> {
    if (lines.length > 0) yield { text: lines.join("\n") };
    [lines, isList] = [[], false];
  }
  for (const line of text.slice(matter.length).split("\n")) {
    const mark = FENCE.exec(line.slice(0, 200))?.[1];
    if (fence) {
      if (mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
      lines.push(line);
      continue;
    }
    const [, hashes, title] = HEADING.exec(line) ?? [];
    const underline = lines.length === 1 && !isList && UNDERLINE.exec(line);
    if (hashes && title) {
      yield* flush();
      yield { text: line, heading: { level: hashes.length, title: oneLine(title, 120).replace(/ #+$/, "") } };
    } else if (underline) {
      const above = lines.pop() ?? "";
      yield { text: `${above}\n${line}`, heading: { level: underline[1] ? 1 : 2, title: oneLine(above, 120) } };
    } else if (!line.trim()) {
      if (lines.at(-1)) lines.push("");
    } else {
      const isItem = ITEM.test(line);
      if (lines.at(-1) === "" && !(isList && (isItem || mark || /^\s/.test(line)))) yield* flush();
      lines.push(line);
      isList ||= isItem;
      fence = mark;
    }
  }
  yield* flush();
}

function* cut(text: string, depth = 0): Generator<string> {
  let [piece, tokens] = ["", 0];
  for (const [part] of text.matchAll(PIECES[depth] as RegExp)) {
    const size = estimateTokens(part);
    if (piece && tokens + size > TOKENS.aim) {
      yield piece;
      [piece, tokens] = ["", 0];
    }
    if (size > TOKENS.aim && depth + 1 < PIECES.length) yield* cut(part, depth + 1);
    else [piece, tokens] = [piece + part, tokens + size];
  }
  if (piece) yield piece;
}
