// One search by full text and by vectors, fused by reciprocal rank.
import { setImmediate as breathe } from "node:timers/promises";
import { MAX_RESULTS, type SearchWay } from "../core/knowledge.js";
import { termsOf } from "../core/search-terms.js";
import { sliceText } from "../core/text.js";
import type { FoundPassage, KnowledgeStore } from "../store/knowledge-store.js";
import { type Corpus, relevanceTo } from "./relevance.js";
import type { Vectors } from "./vectors.js";

/** Of a long request so much is read at each end, and so much of each end is also searched for by itself. */
const CHARS = { read: 4000, end: 300 };
/** BM25's time grows with the passages that it scores, so the commonest terms, which count least, are left out. */
const MAX = { terms: 32, postings: 20_000 };
const RANK_OFFSET = 10;
const VOTE = { least: 0.05, most: 1.5 };
/** Below `least` a vector's neighbour is no match at all. From `sure` it is worth showing unasked. */
const CLOSENESS = { least: 0.15, sure: 0.4 };

export interface Hit extends FoundPassage {
  score: number;
  /** How well it matches, by each way that found it. From 1 up, it is worth showing unasked. */
  strength: Partial<Record<SearchWay, number>>;
}

export interface Search {
  /** Ways to say what is wanted. */
  queries: string[];
  /** Default: all. */
  collections?: string[];
  by?: SearchWay;
  signal: AbortSignal;
}

export async function search(
  store: KnowledgeStore,
  vectors: Vectors | undefined,
  { queries: given, collections, by, signal }: Search,
): Promise<{ hits: Hit[]; notices: string[] }> {
  const queries = given.map((query) => endsOf(query, CHARS.read).join("\n"));
  const hits = new Map<number, Hit>();
  /** A list's vote for a passage counts as far as it matches, or weak matches in both lists would beat a sure one. */
  const vote = async (way: SearchWay, ids: number[], strengthOf: (passage: FoundPassage, rank: number) => number) => {
    for (const passage of await store.passages(ids)) {
      const rank = ids.indexOf(passage.id);
      const strength = strengthOf(passage, rank);
      const hit = hits.get(passage.id) ?? { ...passage, score: 0, strength: {} };
      hit.score += Math.min(Math.max(strength, VOTE.least), VOTE.most) / (RANK_OFFSET + rank);
      hit.strength[way] = Math.max(hit.strength[way] ?? 0, strength);
      hits.set(passage.id, hit);
    }
    await breathe();
  };

  for (const query of by === "vectors" ? [] : queries) {
    const corpus = await corpusFor(store, query);
    const relevance = relevanceTo(query, corpus);
    for (const part of new Set([query, ...endsOf(query, CHARS.end)])) {
      const ids = await store.matching(rarest(part, corpus), MAX_RESULTS, collections);
      await vote("text", ids, relevance);
    }
  }
  const ends = queries.flatMap((query) => endsOf(query, CHARS.end));
  const near = by === "text" ? undefined : await vectors?.nearest(ends, MAX_RESULTS, collections, signal);
  for (const list of near?.lists ?? []) {
    const ids = list.filter(({ closeness }) => closeness >= CLOSENESS.least).map(({ id }) => id);
    await vote("vectors", ids, (_, rank) => (list[rank]?.closeness ?? 0) / CLOSENESS.sure);
  }
  return { hits: [...hits.values()].sort((a, b) => b.score - a.score), notices: near?.notice ? [near.notice] : [] };
}

/** People say what they want before or after what they paste. */
function endsOf(text: string, chars: number): string[] {
  return text.length <= 2 * chars ? [text] : [sliceText(text, 0, chars), sliceText(text, -chars)];
}

async function corpusFor(store: KnowledgeStore, query: string): Promise<Corpus> {
  const terms = [...new Set(termsOf(query))];
  const counts = new Map<string, number>();
  while (terms.length > 0) {
    for (const [term, passages] of await store.countsOf(terms.splice(0, 100))) counts.set(term, passages);
    await breathe();
  }
  return { passages: await store.passageCount(), counts };
}

function rarest(query: string, { counts }: Corpus): string[] {
  const countOf = (term: string) => counts.get(term) ?? 0;
  const known = [...new Set(termsOf(query))].filter(countOf).sort((a, b) => countOf(a) - countOf(b));
  let postings = 0;
  return known.slice(0, MAX.terms).filter((term, index) => {
    postings += countOf(term);
    return index < 2 || postings <= MAX.postings;
  });
}
