// What a thread is shown of the knowledge, unasked.
import type { Briefing } from "../core/briefing.js";
import { type DocumentInfo, SEARCH_WAYS, type SearchWay, trailOf } from "../core/knowledge.js";
import type { Used } from "../core/task.js";
import { paragraphs } from "../core/text.js";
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

export const usedOf = ({ id, title, source }: DocumentInfo): Used => ({ kind: "knowledge", id, title, source });

export function quote({ id, title, source }: DocumentInfo, text: string, isWhole: boolean): string {
  const facts = Object.entries({ id, title, source, shown: isWhole ? undefined : "excerpts" })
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
export async function briefingFrom(store: KnowledgeStore, hits: Hit[], maxTokens: number): Promise<Briefing> {
  const isNearBest = (hit: Hit, way: SearchWay) => {
    const best = Math.max(ENOUGH_IN_BOTH, ...hits.map(({ strength }) => strength[way] ?? 0));
    return (hit.strength[way] ?? 0) >= Math.min(best * SHARE_OF_BEST[way], NEVER_A_MISS);
  };
  const matching = hits
    .filter((hit) => strengthOf(hit) >= 1 && SEARCH_WAYS.some((way) => isNearBest(hit, way)))
    .map(({ document }) => [document.id, document] as const);
  const documents = [...new Map(matching).values()].slice(0, MAX_DOCUMENTS);
  let left = maxTokens - estimateTokens(PREFACE);
  const shown: { text: string; used: Used }[] = [];
  for (const [index, document] of documents.entries()) {
    const own = hits.filter((hit) => hit.document.id === document.id);
    // A long document leaves room for the next.
    const share = index + 1 < documents.length ? left * 0.6 : left;
    const text = (await whole(store, document, left)) ?? excerpts(document, own, share, index === 0);
    if (!text) continue;
    shown.push({ text, used: usedOf(document) });
    left -= estimateTokens(text) + 2;
  }
  if (shown.length === 0) return { used: [] };
  return { text: paragraphs(PREFACE, ...shown.map(({ text }) => text)), used: shown.map(({ used }) => used) };
}

/** A procedure with steps missing would mislead. */
async function whole(store: KnowledgeStore, document: DocumentInfo, tokens: number): Promise<string | undefined> {
  const text = document.passages <= MAX_WHOLE_PASSAGES && (await store.textOf(document.id));
  const quoted = text && quote(document, text, true);
  return quoted && estimateTokens(quoted) + 2 <= tokens ? quoted : undefined;
}

/** The best passages that fit, in the document's order. `mayClip`: part of the best one is better than nothing. */
function excerpts(document: DocumentInfo, hits: Hit[], tokens: number, mayClip: boolean): string | undefined {
  const quoted = (texts: string[]) => quote(document, texts.join("\n\n[…]\n\n"), false);
  const inOrder = (chosen: Hit[]) => quoted(chosen.toSorted((a, b) => a.id - b.id).map(excerptOf));
  const fits = (text: string) => estimateTokens(text) + 2 <= tokens;
  const good = hits.filter((hit) => strengthOf(hit) >= ENOUGH_IN_BOTH);
  const [best] = good;
  if (!best) return undefined;
  if (fits(inOrder([best]))) {
    const chosen: Hit[] = [];
    for (const hit of good) if (fits(inOrder([...chosen, hit]))) chosen.push(hit);
    return inOrder(chosen);
  }
  for (let room = tokens; mayClip && room >= LEAST_TOKENS; room *= 0.8) {
    const clipped = quoted([clipToTokens(excerptOf(best), room)]);
    if (fits(clipped)) return clipped;
  }
  return undefined;
}
