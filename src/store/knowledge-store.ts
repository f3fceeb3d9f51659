// Documents, their passages, and the full-text index.
import { setImmediate as breathe } from "node:timers/promises";
import { type Selectable, sql } from "kysely";
import { Refusal } from "../core/errors.js";
import type { DocumentInfo, Passage, StoredDocument } from "../core/knowledge.js";
import { indexTermsOf } from "../core/search-terms.js";
import { openKnowledgeFile } from "./knowledge-sqlite.js";
import {
  type KnowledgeDatabase,
  type KnowledgeDb,
  type KnowledgeSchema,
  type PassageTerms,
  versionsIn,
} from "./knowledge-tables.js";
import { VectorStore } from "./knowledge-vectors.js";

const PASSAGES_A_STEP = 100;
/** A draft that has not grown for so long was left by a process that died. */
const ABANDONED_MS = 10 * 60_000;

export interface FoundPassage extends Passage {
  id: number;
  document: DocumentInfo;
}

type Draft = Omit<DocumentInfo, "passages" | "updatedAt"> & { text: string };

export class KnowledgeStore {
  readonly vectors: VectorStore;
  private readonly db: KnowledgeDb;

  constructor(private readonly database: KnowledgeDatabase) {
    this.db = database.db;
    this.vectors = new VectorStore(database);
  }

  static async open(path: string): Promise<KnowledgeStore> {
    return new KnowledgeStore(await openKnowledgeFile(path));
  }

  close(): Promise<void> {
    return this.db.destroy();
  }

  /** Readers see the earlier version until this one is whole. `label` is searched as if it headed every passage. */
  async put({ text, ...draft }: Draft, label: string, passages: Iterable<Passage>): Promise<StoredDocument> {
    const { version } = await this.write(async (tx) => {
      const made = await tx
        .insertInto("versions")
        .values({ ...draft, source: draft.source ?? null, state: "draft", passages: 0, updated_at: now() })
        .returning("version")
        .executeTakeFirstOrThrow();
      await tx.insertInto("texts").values({ version: made.version, text }).execute();
      return made;
    });
    for (const batch of batchesOf(passages)) {
      await this.write((tx) => this.addPassages(tx, version, label, batch));
      await breathe();
    }
    const stored = await this.write(async (tx): Promise<StoredDocument> => {
      const replaced = await retire(tx, draft.id);
      const row = await changeDraft(tx, version, 0, "live");
      return { ...infoOf(row), change: replaced ? "updated" : "added" };
    });
    await this.purge();
    return stored;
  }

  async remove(id: string): Promise<DocumentInfo | undefined> {
    const removed = await this.write((tx) => retire(tx, id));
    await this.purge();
    return removed && infoOf(removed);
  }

  async find(id: string): Promise<DocumentInfo | undefined> {
    const row = await this.live().selectAll().where("id", "=", id).executeTakeFirst();
    return row && infoOf(row);
  }

  async textOf(id: string): Promise<string | undefined> {
    const texts = this.live().innerJoin("texts", "texts.version", "versions.version");
    return (await texts.select("text").where("id", "=", id).executeTakeFirst())?.text;
  }

  /** In the document's order. Another document's ids may lie between them. */
  async passageIdsOf(id: string): Promise<number[]> {
    const passages = this.live().innerJoin("passages", "passages.version", "versions.version");
    const rows = await passages.select("passages.id").where("versions.id", "=", id).orderBy("passages.id").execute();
    return rows.map((row) => row.id);
  }

  /** In the order of their ids. */
  async list(after: string, limit: number, collections: string[]): Promise<DocumentInfo[]> {
    // As an expression, the collection cannot draw the planner away from the index of ids.
    const isAmong = sql<boolean>`collection || '' in ${this.database.listOf(collections)}`;
    const rows = this.live().selectAll().where("id", ">", after).where(isAmong);
    return (await rows.orderBy("id").limit(limit).execute()).map(infoOf);
  }

  /** It hops from one to the next along the index, because every turn asks. */
  async collections(): Promise<string[]> {
    const { rows } = await sql<{ name: string }>`
      with recursive names (name) as (
        select cast('' as text) union all
        select (select min(collection) from versions where state = 'live' and collection > name)
        from names where name is not null)
      select name from names where name > ''`.execute(this.db);
    return rows.map(({ name }) => name);
  }

  async passageCount(): Promise<number> {
    const sum = sql<number>`cast(coalesce(sum(passages), 0) as integer)`.as("sum");
    return (await this.live().select(sum).executeTakeFirstOrThrow()).sum;
  }

  /** In how many passages each term is. One that is in none is left out. */
  countsOf(terms: string[]): Promise<Map<string, number>> {
    return this.database.countsOf(terms);
  }

  /** The passages with any of the terms, best first by BM25. */
  async matching(terms: string[], limit: number, collections?: string[]): Promise<number[]> {
    const { database } = this;
    return terms.length === 0 ? [] : database.matching(terms, limit, collections && versionsIn(database, collections));
  }

  /** Those of them whose documents are live. A document's passages have rising ids. */
  async passages(ids: number[]): Promise<FoundPassage[]> {
    const { listOf } = this.database;
    const { rows } = await sql<Selectable<KnowledgeSchema["versions"]> & Passage & { passage: number }>`
      select passages.id as passage, headings, text, versions.* from passages cross join versions
      where versions.version = passages.version and passages.id in ${listOf(ids)} and state = 'live'`.execute(this.db);
    return rows.map((row) => ({ id: row.passage, headings: row.headings, text: row.text, document: infoOf(row) }));
  }

  private live() {
    return this.db.selectFrom("versions").where("state", "=", sql.lit("live" as const));
  }

  private write<T>(work: (tx: KnowledgeDb) => Promise<T>): Promise<T> {
    return this.database.write(work);
  }

  private async addPassages(tx: KnowledgeDb, version: number, label: string, passages: Passage[]): Promise<void> {
    await changeDraft(tx, version, passages.length, "draft");
    const rows = await tx
      .insertInto("passages")
      .values(passages.map((passage) => ({ version, ...passage })))
      .returningAll()
      .execute();
    await this.database.index(
      tx,
      version,
      rows.map((row) => termsOfPassage(label, row)),
    );
  }

  /** Deletes retired versions, and what a crash left. */
  private async purge(): Promise<void> {
    const longAgo = new Date(Date.now() - ABANDONED_MS).toISOString();
    const dead = sql`(select version from versions where state = 'retired' or state = 'draft' and updated_at < ${longAgo})`;
    while ((await sql`select 1 from ${dead} as dead limit 1`.execute(this.db)).rows.length > 0) {
      await this.write(async (tx) => {
        await sql`update versions set state = 'retired' where version in ${dead}`.execute(tx);
        const { rows } = await sql<{ id: number }>`
          delete from passages where id in (select id from passages where version in ${dead} limit ${PASSAGES_A_STEP})
          returning id`.execute(tx);
        await this.database.unindex(
          tx,
          rows.map(({ id }) => id),
        );
        if (rows.length < PASSAGES_A_STEP) await tx.deleteFrom("versions").where("state", "=", "retired").execute();
      });
      await breathe();
    }
  }
}

const now = () => new Date().toISOString();

function infoOf(row: Selectable<KnowledgeSchema["versions"]>): DocumentInfo {
  const { id, title, source, collection, hash, passages, updated_at: updatedAt } = row;
  return { id, title, source: source ?? undefined, collection, hash, passages, updatedAt };
}

function retire(tx: KnowledgeDb, id: string) {
  return tx
    .updateTable("versions")
    .set({ state: "retired" })
    .where("id", "=", id)
    .where("state", "=", sql.lit("live" as const))
    .returningAll()
    .executeTakeFirst();
}

function changeDraft(tx: KnowledgeDb, version: number, morePassages: number, state: "draft" | "live") {
  return tx
    .updateTable("versions")
    .set({ state, passages: sql`passages + ${morePassages}`, updated_at: now() })
    .where("version", "=", version)
    .where("state", "=", "draft")
    .returningAll()
    .executeTakeFirstOrThrow(() => new Refusal("conflict", "Storing the document was interrupted. Send it again."));
}

export function termsOfPassage(label: string, { id, headings, text }: Passage & { id: number }): PassageTerms {
  return { id, heading: [...new Set(indexTermsOf(`${label}\n${headings}`))], body: indexTermsOf(text) };
}

function* batchesOf<T>(items: Iterable<T>): Generator<T[]> {
  const batch: T[] = [];
  for (const item of items) if (batch.push(item) === PASSAGES_A_STEP) yield batch.splice(0);
  if (batch.length > 0) yield batch;
}
