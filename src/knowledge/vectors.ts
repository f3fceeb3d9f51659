// Keeps the stored vectors in step with the passages and the configured model, and searches them.
import { setTimeout as sleep } from "node:timers/promises";
import { withDeadline } from "../core/deadline.js";
import { messageOf } from "../core/errors.js";
import { type IndexStatus, trailOf } from "../core/knowledge.js";
import type { Redact } from "../core/secrets.js";
import { count } from "../core/text.js";
import type { Embedder } from "../model/embeddings.js";
import type { Space, VectorStore } from "../store/knowledge-vectors.js";

const BATCH = 15;
/** One model's vectors of one text differ a little from call to call. */
const SAME_MODEL = 0.98;
const BATCH_MS = 180_000;
/** How long to leave another server to its batch. */
const YIELD_MS = 250;
const QUERY_MS = 15_000;
/** After a search has waited in vain, the next ones do not. */
const REST_MS = 30_000;

/** No query here has to do with any passage. How alike a model finds them is its zero, which for some is 0.75. */
const UNRELATED = {
  query: [
    "How do I prune a rose bush?",
    "the build server is out of memory",
    "明天的火车几点出发",
    "refund an invoice",
  ],
  passage: [
    "Whales migrate to warmer water in winter, where they give birth to their calves.",
    "Knead the dough for ten minutes, cover it, and leave it to rise for an hour.",
    "唐代的诗歌以五言和七言为主，讲究平仄与对仗。",
    "The referee stops the match when a player is injured, and adds the lost time at the end.",
  ],
};

type Kind = keyof typeof UNRELATED;

/** Does the work, unless another server of the cluster is at it. */
export type IfFree = <T>(work: () => Promise<T>) => Promise<{ result: T } | undefined>;

export interface Close {
  id: number;
  /** 0 for what is unrelated and 1 for the same text, whatever the model. */
  closeness: number;
}

export class Vectors {
  private readonly closing = new AbortController();
  private batch?: Promise<boolean>;
  private problem?: string;
  private resting?: { until: number; cause: string };

  constructor(
    private readonly store: VectorStore,
    private readonly embedder: Pick<Embedder, "identity" | "description" | "embed" | "close">,
    private readonly redact: Redact,
    private readonly ifFree: IfFree,
  ) {}

  async status(passages: number): Promise<IndexStatus> {
    const space = await this.store.space(this.embedder.identity);
    const pending = space ? Math.min(await this.store.pendingCount(space), passages) : passages;
    return { model: this.embedder.description, passages, pending, problem: pending > 0 ? this.problem : undefined };
  }

  /** Embeds the next few passages, and says whether there were any. Callers at the same time share one batch. */
  embedNext(): Promise<boolean> {
    this.batch ??= this.embedInTurn()
      .then(
        (wereAny) => {
          this.problem = undefined;
          return wereAny;
        },
        (error) => {
          this.problem = this.redact(messageOf(error));
          throw new Error(this.problem);
        },
      )
      .finally(() => {
        this.batch = undefined;
      });
    return this.batch;
  }

  /** A list for each query, nearest first. What goes wrong gives no lists and a notice. */
  async nearest(
    queries: string[],
    limit: number,
    collections: string[] | undefined,
    signal: AbortSignal,
  ): Promise<{ lists: Close[][]; notice?: string }> {
    const without = (cause: string) => ({ lists: [], notice: `Knowledge was searched by full text alone: ${cause}` });
    const space = await this.store.space(this.embedder.identity);
    if (!space) return without(this.problem ?? `it has no vectors of ${this.embedder.description} yet.`);
    if (this.resting && Date.now() < this.resting.until) return without(this.resting.cause);
    try {
      const vectors = await this.embedIn(space, "query", queries, signal);
      if (!vectors) return without("the embedding model has changed.");
      const lists: Close[][] = [];
      for (const vector of vectors) {
        const found = vector ? await this.store.nearest(space, vector, limit, collections) : [];
        const { baseline } = space;
        lists.push(found.map(({ id, similarity }) => ({ id, closeness: (similarity - baseline) / (1 - baseline) })));
      }
      const pending = await this.store.pendingCount(space);
      const notice = `Only full text can find ${count(pending, "passage")} of the knowledge, until embedding is done.`;
      return { lists, notice: pending > 0 ? notice : undefined };
    } catch (error) {
      signal.throwIfAborted();
      this.resting = { until: Date.now() + REST_MS, cause: this.redact(messageOf(error)) };
      return without(this.resting.cause);
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.batch?.catch(() => {});
    await this.embedder.close();
  }

  private async embedInTurn(): Promise<boolean> {
    const space = await this.store.space(this.embedder.identity);
    if (space && (await this.store.pending(space, 1)).length === 0) return false;
    const done = await this.ifFree(() => this.embedBatch());
    return done ? done.result : sleep(YIELD_MS, true);
  }

  private async embedBatch(): Promise<boolean> {
    const space = (await this.store.space(this.embedder.identity)) ?? (await this.startOver());
    const passages = await this.store.pending(space, BATCH);
    if (passages.length === 0) return false;
    const texts = passages.map(({ title, headings, text }) => `${trailOf(title, headings)}\n${text}`);
    const vectors = await this.embedIn(space, "passage", texts);
    this.resting = undefined;
    if (!vectors) return true;
    await this.store.add(
      space,
      passages.map(({ id }, index) => ({ id, vector: vectors[index] })),
    );
    return true;
  }

  /**
   * An endpoint may serve another model under the same name, so a sample goes with each request. If its vector is not
   * the stored one, embedding starts over, and this gives nothing.
   */
  private async embedIn(space: Space, kind: Kind, texts: string[], signal?: AbortSignal) {
    const ms = kind === "query" ? QUERY_MS : BATCH_MS;
    const [sample, ...vectors] = await this.embed(kind, [...UNRELATED[kind].slice(0, 1), ...texts], ms, signal);
    const fits = ({ samples }: Space) => {
      const stored = Float32Array.from(JSON.parse(samples)[kind]);
      return sample?.length === stored.length && dot(sample, stored) >= SAME_MODEL;
    };
    if (fits(space) && vectors.every((each) => !each || each.length === sample?.length)) return vectors;
    if (!fits(space) && fits(await this.startOver(ms, signal))) return undefined;
    throw new Error(`${this.embedder.description} answers as if it were several models.`);
  }

  private async startOver(ms = BATCH_MS, signal?: AbortSignal): Promise<Space> {
    const probe = async (kind: Kind) =>
      (await this.embed(kind, UNRELATED[kind], ms, signal)).filter((vector) => vector !== undefined);
    const [queries, passages] = [await probe("query"), await probe("passage")];
    const similarities = queries.flatMap((query) => passages.map((passage) => dot(query, passage)));
    const mean = similarities.reduce((sum, each) => sum + each, 0) / similarities.length;
    if (!queries[0] || !passages[0]) throw new Error(`${this.embedder.description} gives only empty vectors.`);
    const samples = JSON.stringify({ query: [...queries[0]], passage: [...passages[0]] }, (_, value) =>
      typeof value === "number" ? Number(value.toFixed(4)) : value,
    );
    const space = { model: this.embedder.identity, samples, baseline: Math.min(mean, 0.9) };
    await this.store.startOver(space);
    return space;
  }

  private embed(kind: Kind, texts: string[], ms: number, signal?: AbortSignal) {
    return withDeadline(ms, [this.closing.signal, signal], (stop) => this.embedder.embed(kind, texts, stop));
  }
}

const dot = (a: Float32Array, b: Float32Array) => a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);
