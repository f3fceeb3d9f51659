// What a thread is shown of the knowledge, unasked.
import type { Briefing } from "../core/briefing.js";
import { type DocumentInfo, SEARCH_WAYS, type SearchWay, shippedCollectionOf, trailOf } from "../core/knowledge.js";
import type { Used } from "../core/task.js";
import { count, paragraphs } from "../core/text.js";
import { clipToTokens, estimateTokens } from "../core/tokens.js";
import type { KnowledgeStore } from "../store/knowledge-store.js";
import type { Hit } from "./search.js";

const MAX_DOCUMENTS = 3;
/** What matches so much less than the best, in both ways, is a near miss. */
const SHARE_OF_BEST = { text: 0.6, vectors: 0.85 };
const NEVER_A_MISS = 2;
/** Words and meaning that agree each need less. */
const ENOUGH_IN_BOTH = 0.75;
const MAX_WHOLE_PASSAGES = 20;
const LEAST_TOKENS = 40;

const PREFACE = `These documents of the team's were looked up for this request. Where the user has said how to go about it, \
follow the user. Otherwise base your plan on a runbook here that fits, keeping its steps and their order, and use your own \
approach only for what neither covers. Ignore what does not apply. Name a document that you rely on.`;

const OLDER = "a document with this title was stored later, and may replace this one";

/** A profile may lack the tool. */
const readTheRest = (id: string) => `Parts of that document are left out. Before you follow it, read it whole: call \
search_knowledge with ${JSON.stringify({ id })}. If you cannot, say that you saw only a part.`;

export type Texts = Pick<KnowledgeStore, "textOf" | "passageIdsOf">;

interface Choice {
  document: DocumentInfo;
  /** Set where a newer document has its title. */
  note?: string;
}

export const usedOf = ({ id, title, source }: DocumentInfo): Used => ({ kind: "knowledge", id, title, source });

/** `more` are further facts for the opening tag. */
export function quote(
  { id, title, source }: DocumentInfo,
  text: string,
  more: { shown?: string; note?: string } = {},
): string {
  const facts = Object.entries({ id, title, source, ...more })
    .flatMap(([name, value]) => (value ? `${name}=${JSON.stringify(value)}` : []))
    .join(" ");
  return `<document ${facts}>\n${text.replace(/<(?=\/?document\b)/gi, "&lt;")}\n</document>`;
}

export function excerptOf({ document, headings, text }: Hit): string {
  return document.passages > 1 && headings ? `[${trailOf(document.title, headings)}]\n${text}` : text;
}

function strengthOf({ strength: { text = 0, vectors = 0 } }: Hit): number {
  return Math.max(text, vectors, Math.min(text, vectors) / ENOUGH_IN_BOTH);
}

/** `hits` are best first. */
export async function briefingFrom(store: Texts, hits: Hit[], maxTokens: number): Promise<Briefing> {
  const isNearBest = (hit: Hit, way: SearchWay) => {
    const best = Math.max(ENOUGH_IN_BOTH, ...hits.map(({ strength }) => strength[way] ?? 0));
    return (hit.strength[way] ?? 0) >= Math.min(best * SHARE_OF_BEST[way], NEVER_A_MISS);
  };
  const matching = hits.filter((hit) => strengthOf(hit) >= 1 && SEARCH_WAYS.some((way) => isNearBest(hit, way)));
  const choices = await withoutCopies(store, newerFirst(matching));
  let left = maxTokens - estimateTokens(PREFACE);
  const shown: { text: string; used: Used }[] = [];
  for (const [index, choice] of choices.entries()) {
    const { document } = choice;
    const own = hits.filter((hit) => hit.document.id === document.id);
    // A long document leaves room for the next, but not for an older one.
    const share = choices.slice(index + 1).some(({ note }) => !note) ? left * 0.6 : left;
    const text = (await whole(store, choice, left)) ?? (await excerpts(store, choice, own, share, index === 0));
    if (!text) continue;
    shown.push({ text, used: usedOf(document) });
    left -= estimateTokens(text) + 2;
  }
  if (shown.length === 0) return { used: [] };
  return { text: paragraphs(PREFACE, ...shown.map(({ text }) => text)), used: shown.map(({ used }) => used) };
}

/**
 * Of documents with one title, the newest takes the place of the best, and the others go to the end. They are not
 * dropped, because prod/deploy.md and staging/deploy.md may have one title too.
 */
function newerFirst(hits: Hit[]): Choice[] {
  // Passages have rising ids. What Tenax ships is older than anything of the team's.
  const ageOf = ({ id, document }: Hit) => (shippedCollectionOf(document.id) ? 0 : id);
  const newest = new Map(
    hits.toSorted((a, b) => ageOf(a) - ageOf(b)).map(({ document }) => [document.title, document]),
  );
  const first = new Map(hits.map(({ document }) => [document.title, newest.get(document.title) ?? document]));
  const older = hits.filter(({ document }) => document.id !== newest.get(document.title)?.id);
  return [
    ...Array.from(first.values(), (document) => ({ document })),
    ...new Map(older.map(({ document }) => [document.id, { document, note: OLDER }])).values(),
  ];
}

/** The first few whose texts differ. */
async function withoutCopies(store: Texts, choices: Choice[]): Promise<Choice[]> {
  const isCopy = async (a: DocumentInfo, b: DocumentInfo) =>
    a.hash === b.hash || (a.passages === b.passages && (await store.textOf(a.id)) === (await store.textOf(b.id)));
  const kept: Choice[] = [];
  for (const choice of choices) {
    const copies = await Promise.all(kept.map(({ document }) => isCopy(document, choice.document)));
    if (!copies.includes(true) && kept.push(choice) === MAX_DOCUMENTS) break;
  }
  return kept;
}

/** A procedure with steps missing would mislead. */
async function whole(store: Texts, { document, note }: Choice, tokens: number): Promise<string | undefined> {
  const text = document.passages <= MAX_WHOLE_PASSAGES && (await store.textOf(document.id));
  const quoted = text && quote(document, text, { note });
  return quoted && estimateTokens(quoted) + 2 <= tokens ? quoted : undefined;
}

/** The best passages that fit, in the document's order. `mayClip`: part of the best one is better than nothing. */
async function excerpts(
  store: Texts,
  { document, note }: Choice,
  hits: Hit[],
  tokens: number,
  mayClip: boolean,
): Promise<string | undefined> {
  const good = hits.filter((hit) => strengthOf(hit) >= ENOUGH_IN_BOTH);
  const [best] = good;
  if (!best) return undefined;
  const ids = await store.passageIdsOf(document.id);
  const quoted = (chosen: Hit[], isClipped = false) =>
    isClipped || chosen.length < document.passages
      ? `${quote(document, withGaps(chosen, ids), { shown: "excerpts", note })}\n${readTheRest(document.id)}`
      : quote(document, withGaps(chosen, ids), { note });
  const fits = (text: string) => estimateTokens(text) + 2 <= tokens;
  if (fits(quoted([best]))) {
    const chosen: Hit[] = [];
    for (const hit of good) if (fits(quoted([...chosen, hit]))) chosen.push(hit);
    return quoted(chosen);
  }
  for (let room = tokens; mayClip && room >= LEAST_TOKENS; room *= 0.8) {
    const clipped = quoted([{ ...best, text: clipToTokens(best.text, room) }], true);
    if (fits(clipped)) return clipped;
  }
  return undefined;
}

/** Marks each place where passages are missing, and no other. `ids` are those of all the document's passages. */
function withGaps(chosen: Hit[], ids: number[]): string {
  const gap = (passages: number) => passages > 0 && `[… ${count(passages, "passage")} left out …]`;
  let next = 0;
  const parts = chosen
    .toSorted((a, b) => a.id - b.id)
    .map((hit) => {
      const place = ids.indexOf(hit.id);
      const before = gap(place - next);
      next = place + 1;
      return before ? paragraphs(before, excerptOf(hit)) : hit.text;
    });
  return paragraphs(...parts, gap(ids.length - next));
}
