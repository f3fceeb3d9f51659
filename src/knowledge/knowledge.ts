import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../computer/hash.js";
import { DEFAULT_COLLECTION, isAmong } from "../core/agents.js";
import type { Briefing, BriefingRequest } from "../core/briefing.js";
import { isOutage, messageOf, Refusal, SetupError, Unavailable } from "../core/errors.js";
import {
  type DocumentInfo,
  fileNameIn,
  type IndexStatus,
  type KnowledgeDocument,
  type KnowledgeQuery,
  labelOf,
  type NewDocument,
  SEARCH_WAYS,
  type SearchResults,
  type StoredDocument,
  shippedCollectionOf,
} from "../core/knowledge.js";
import type { Redact } from "../core/secrets.js";
import { oneLine } from "../core/text.js";
import type { Log } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";
import { isDiskFull } from "../store/disk.js";
import { KnowledgeStore } from "../store/knowledge-store.js";
import type { Listing, Tool, ToolContext, ToolSource } from "../tools/tool.js";
import { briefingFrom, type Texts } from "./briefing.js";
import { passagesOf } from "./passages.js";
import { rewritten } from "./rewrite.js";
import { Runbooks } from "./runbooks.js";
import { type Hit, type Search, search } from "./search.js";
import { searchKnowledge } from "./tool.js";
import { type IfFree, Vectors } from "./vectors.js";

export const KNOWLEDGE_FILE = "knowledge.db";
const ALL = ["*"];
const SWEEP_MS = { idle: 1000, most: 60_000 };

interface Opened {
  store: KnowledgeStore;
  vectors?: Vectors;
}

/** The home's documents or a folder of shipped runbooks, with those of its collections that were asked for. */
interface Shelf extends Opened {
  names: string[];
  isAll: boolean;
}

/** The team's documents. Every process has one, so it opens and loads nothing until it is used. */
export class Knowledge {
  readonly tools: ToolSource = {
    list: (_taskId, _signal, wanted) => this.listing(wanted?.knowledge ?? ALL),
    release: async () => {},
    close: async () => {},
  };
  private readonly path: string;
  private readonly toolsByPatterns = new Map<string, Tool>();
  private opening?: Promise<Opened>;

  constructor(
    private readonly settings: Settings,
    private readonly redact: Redact,
    private readonly log: Log,
    private readonly runbooks = new Runbooks(),
    private readonly ifFree: IfFree = async (work) => ({ result: await work() }),
  ) {
    this.path = settings.home.file(KNOWLEDGE_FILE);
  }

  /** `hash` is that of the file that the text was read from. */
  async add(given: NewDocument, hash?: string): Promise<StoredDocument> {
    // SQLite's driver ends a text at a NUL, and PostgreSQL refuses one.
    const clean = (text: string) => this.redact(text).replaceAll("\0", "");
    const [title, source] = [clean(given.title), given.source && clean(given.source)];
    const text = clean(given.text).replace(/\r\n?/g, "\n");
    if (!text.trim()) throw new Refusal("invalid", "The document has no text.");
    const { collection = DEFAULT_COLLECTION } = given;
    const own = hash ?? sha256(JSON.stringify([title, text]));
    const id = sha256(JSON.stringify([collection, source ?? [own]])).slice(0, 12);
    const { store } = await this.open();
    const earlier = await store.find(id);
    if (earlier?.hash === own && earlier.title === title) return { ...earlier, change: "unchanged" };
    return store.put({ id, title, source, collection, hash: own, text }, labelOf({ title, source }), passagesOf(text));
  }

  async addFile(
    { source, title, collection }: { source: string; title?: string; collection?: string },
    bytes: Buffer,
    signal: AbortSignal,
  ): Promise<StoredDocument> {
    const { readFile } = await import("./read-file.js");
    const read = await readFile(fileNameIn(source), bytes, signal);
    return this.add({ title: title ?? read.title, text: read.text, source, collection }, sha256(bytes));
  }

  /** In the order of their ids. Here and below, `*` in a collection's name stands for any text, but gives no shipped runbook. */
  async list(after: string, limit: number, collections = ALL): Promise<DocumentInfo[]> {
    const documents: DocumentInfo[] = [];
    for (const { store, names } of await this.shelves(collections))
      documents.push(...(await store.list(after, limit, names)));
    return documents.sort((a, b) => (a.id < b.id ? -1 : 1)).slice(0, limit);
  }

  /** Without `collections`, any document. */
  async read(id: string, collections = [shippedCollectionOf(id) ?? "*"]): Promise<KnowledgeDocument> {
    const store = await storeWith(id, await this.shelves(collections));
    const [info, text] = [await store?.find(id), await store?.textOf(id)];
    if (!info || text === undefined) throw noDocument(id);
    return { ...info, text };
  }

  async remove(id: string): Promise<void> {
    if (shippedCollectionOf(id)) {
      const { collection } = await this.read(id);
      const fix = `To have your own come first, add one with its title to the collection ${collection}.`;
      throw new Refusal("invalid", `${id} comes with Tenax, and cannot be removed. ${fix}`);
    }
    if (!(await (await this.existing())?.store.remove(id))) throw noDocument(id);
  }

  async hits({ collections = ALL, queries, ...rest }: Search): Promise<{ hits: Hit[]; notices: string[] }> {
    const asked = { ...rest, queries: queries.map(this.redact) };
    const found = await Promise.all(
      (await this.shelves(collections)).map(({ store, vectors, names, isAll }) =>
        search(store, vectors, { ...asked, collections: isAll ? undefined : names }),
      ),
    );
    return {
      hits: found.flatMap(({ hits }) => hits).sort((a, b) => b.score - a.score),
      notices: found.flatMap(({ notices }) => notices),
    };
  }

  async search({ q, limit = 10, collection = "*", by }: KnowledgeQuery, signal: AbortSignal): Promise<SearchResults> {
    if (by === "vectors" && !this.settings.knowledge.embeddings)
      throw new Refusal("invalid", "There are no vectors to search. Name a model in [knowledge.embeddings].");
    if (collection !== "*" && !(await this.hasAny([collection])))
      return { results: [], notices: [await this.noCollection(collection)] };
    const { hits, notices } = await this.hits({ queries: [q], collections: [collection], by, signal });
    const results = hits.slice(0, limit).map(({ document, headings, text, score, strength }) => ({
      ...{ title: document.title, text, headings, source: document.source, collection: document.collection },
      ...{ documentId: document.id, score, foundBy: SEARCH_WAYS.filter((way) => way in strength) },
    }));
    return { results, notices };
  }

  /** A task can do without its knowledge, so a failure here is only a notice. */
  async briefing(
    { prompt, step, maxTokens }: BriefingRequest,
    asker: { collections: string[]; askHelper: ToolContext["askHelper"]; signal: AbortSignal },
  ): Promise<Briefing> {
    const { collections, askHelper, signal } = asker;
    const { budgetTokens, rewriteQueries } = this.settings.knowledge;
    try {
      if (budgetTokens <= 0 || !(await this.hasAny(collections))) return { used: [] };
      const rewrite = rewriteQueries && askHelper && !step ? await rewritten(prompt, askHelper) : undefined;
      const queries = [step ?? [], prompt, rewrite?.query ?? []].flat();
      const { hits, notices } = await this.hits({ queries, collections, signal });
      const shelves = await this.shelves(collections);
      const texts: Texts = {
        textOf: async (id) => (await storeWith(id, shelves))?.textOf(id),
        passageIdsOf: async (id) => (await (await storeWith(id, shelves))?.passageIdsOf(id)) ?? [],
      };
      const briefing = await briefingFrom(texts, hits, Math.min(budgetTokens, maxTokens));
      return { ...briefing, notices: notices.concat(rewrite?.notice ?? []) };
    } catch (error) {
      signal.throwIfAborted();
      return { used: [], notices: [this.unusable(error)] };
    }
  }

  /** Whether there is any document in these collections. */
  async hasAny(collections: string[]): Promise<boolean> {
    return (await this.shelves(collections)).length > 0;
  }

  async status(): Promise<IndexStatus> {
    const { store, vectors } = (await this.existing()) ?? {};
    const passages = (await store?.passageCount()) ?? 0;
    return vectors?.status(passages) ?? { model: this.settings.knowledge.embeddings?.model, passages, pending: 0 };
  }

  /** Embeds what waits, for about so long. A failure is in the status. */
  async embedFor(ms: number): Promise<IndexStatus> {
    const vectors = (await this.existing())?.vectors;
    const deadline = Date.now() + ms;
    while ((await vectors?.embedNext().catch(() => false)) && Date.now() < deadline);
    return this.status();
  }

  /** A server's work in the background. */
  async sweepUntil(signal: AbortSignal): Promise<void> {
    if (!this.settings.knowledge.embeddings) return;
    for (let pause = SWEEP_MS.idle; !signal.aborted; ) {
      try {
        const vectors = (await this.existing())?.vectors;
        while (!signal.aborted && (await vectors?.embedNext()));
        pause = SWEEP_MS.idle;
      } catch (error) {
        if (pause === SWEEP_MS.idle && !signal.aborted) this.log.warn(`Embedding is held up. ${messageOf(error)}`);
        pause = Math.min(pause * 2, SWEEP_MS.most);
      }
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
  }

  async close(): Promise<void> {
    const opened = await this.opening?.catch(() => undefined);
    await opened?.vectors?.close();
    await opened?.store.close();
    await this.runbooks.close();
  }

  private async listing(collections: string[]): Promise<Listing> {
    const none = { tools: [], instructions: [], notices: [] };
    try {
      if (!(await this.hasAny(collections))) return none;
    } catch (error) {
      return { ...none, notices: [this.unusable(error)] };
    }
    const tool = this.toolsByPatterns.get(collections.join()) ?? searchKnowledge(this, collections);
    this.toolsByPatterns.set(collections.join(), tool);
    return { ...none, tools: [tool] };
  }

  private async noCollection(name: string): Promise<string> {
    const names = (await this.shelves(ALL)).flatMap((shelf) => shelf.names).join(", ") || "none";
    return `There is no collection ${JSON.stringify(name)}. Collections: ${oneLine(names, 400)}.`;
  }

  private unusable(error: unknown): string {
    // The journal is away too, and the turn is tried again.
    if (isOutage(error)) throw error;
    return `The task goes on without the team's knowledge. ${oneLine(messageOf(error), 400)}`;
  }

  /** Only those on which a collection with documents fits one of the patterns. The home's comes first. */
  private async shelves(patterns: string[]): Promise<Shelf[]> {
    const opened = patterns.length > 0 ? await this.existing() : undefined;
    const all = (await opened?.store.collections()) ?? [];
    const names = all.filter((name) => isAmong(patterns, name));
    const own = opened && names.length > 0 ? [{ ...opened, names, isAll: names.length === all.length }] : [];
    const shipped = await this.runbooks.open(patterns);
    return [...own, ...shipped.map(({ name, store }) => ({ store, names: [name], isAll: true }))];
  }

  private async existing(): Promise<Opened | undefined> {
    return this.opening || this.settings.databaseUrl || existsSync(this.path) ? this.open() : undefined;
  }

  private open(): Promise<Opened> {
    this.opening ??= this.openStore().catch((error) => {
      this.opening = undefined;
      if (error instanceof Refusal || isDiskFull(error) || isOutage(error)) throw error;
      if (error instanceof SetupError && this.settings.databaseUrl) throw new Unavailable(error.message);
      if (this.settings.databaseUrl)
        throw new Refusal("conflict", `Cannot open the knowledge in PostgreSQL (${this.redact(messageOf(error))}).`);
      const fix = "Restore it, or delete it and add the documents again.";
      throw new Refusal("conflict", `Cannot open ${this.path} (${messageOf(error)}). ${fix}`);
    });
    return this.opening;
  }

  private async openStore(): Promise<Opened> {
    const { databaseUrl, knowledge } = this.settings;
    const store = databaseUrl
      ? new KnowledgeStore(await (await import("../store/knowledge-postgres.js")).openSharedKnowledge(databaseUrl))
      : await KnowledgeStore.open(this.path);
    const { embeddings } = knowledge;
    if (!embeddings) return { store };
    const { Embedder } = await import("../model/embeddings.js");
    const embedder = new Embedder(embeddings, this.settings);
    return { store, vectors: new Vectors(store.vectors, embedder, this.redact, this.ifFree) };
  }
}

async function storeWith(id: string, shelves: Shelf[]): Promise<KnowledgeStore | undefined> {
  for (const { store, names } of shelves) {
    const found = await store.find(id);
    if (found && names.includes(found.collection)) return store;
  }
  return undefined;
}

const noDocument = (id: string) => new Refusal("not_found", `There is no document ${oneLine(id, 100)}.`);
