// The knowledge's tables, which have a format version of their own, and what each database does in its own way.
import { type Generated, type Kysely, type RawBuilder, sql } from "kysely";
import { Refusal } from "../core/errors.js";

export interface KnowledgeSchema {
  /** A large document is written and deleted in many transactions, so each has a state, and only `live` ones are seen. */
  versions: {
    version: Generated<number>;
    id: string;
    state: "draft" | "live" | "retired";
    collection: string;
    title: string;
    source: string | null;
    hash: string;
    passages: number;
    updated_at: string;
  };
  texts: { version: number; text: string };
  passages: { id: Generated<number>; version: number; headings: string; text: string };
  /** One row. Only passages up to `embedded_to` have vectors of this model. Later ones may have an earlier model's. */
  space: { model: string; samples: string; baseline: number; embedded_to: number };
  vectors: { passage: number; vector: Buffer };
  /** A bit for each dimension. Kept apart and small, because every search reads them all. */
  signs: { passage: number; version: number; bits: unknown };
}

export type KnowledgeDb = Kysely<KnowledgeSchema>;

/** A term in a heading counts as so many in the text. */
export const HEADING_WEIGHT = 3;
/** How many of the nearest by their signs are ranked again exactly. */
export const CANDIDATES = 400;

export interface PassageTerms {
  id: number;
  heading: string[];
  body: string[];
}

export interface Similar {
  id: number;
  similarity: number;
}

export interface KnowledgeDatabase {
  db: KnowledgeDb;
  /** One transaction at a time, so that passages appear in the order of their ids. */
  write<T>(work: (tx: KnowledgeDb) => Promise<T>): Promise<T>;
  /** For `in`, with one parameter however long the list is. */
  listOf<T extends string | number>(values: T[]): RawBuilder<T>;
  index(tx: KnowledgeDb, version: number, passages: PassageTerms[]): Promise<void>;
  unindex(tx: KnowledgeDb, ids: number[]): Promise<void>;
  /** In how many passages each term is. One that is in none is left out. */
  countsOf(terms: string[]): Promise<Map<string, number>>;
  /** The passages with any of the terms, best first by BM25. `versions` is a query for those to look in. */
  matching(terms: string[], limit: number, versions?: RawBuilder<unknown>): Promise<number[]>;
  signsOf(vector: Float32Array): RawBuilder<unknown>;
  /** Nearest first, among the rows of `signs` that meet the condition. */
  nearest(vector: Float32Array, limit: number, among: RawBuilder<unknown>): Promise<Similar[]>;
}

export const versionsIn = ({ listOf }: KnowledgeDatabase, collections: string[]) =>
  sql`(select version from versions where state = 'live' and collection in ${listOf(collections)})`;

export const bytesOf = (vector: Float32Array) => Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);

export const vectorIn = (bytes: Uint8Array | ArrayBuffer) => new Float32Array(new Uint8Array(bytes).slice().buffer);

export interface Formats {
  /** Add to the end; never change a released one. */
  migrations: string[][];
  read(db: KnowledgeDb): Promise<number>;
  /** The statement that notes a format. */
  note(format: number): string;
}

/** Brings the tables up to date, or else closes the database. */
export async function migrateKnowledge({ db, write }: KnowledgeDatabase, { migrations, read, note }: Formats) {
  try {
    if ((await read(db)) === migrations.length) return;
    await write(async (tx) => {
      const format = await read(tx);
      if (format > migrations.length)
        throw new Refusal(
          "conflict",
          `The knowledge has format ${format}, and this Tenax reads up to ${migrations.length}. Upgrade Tenax.`,
        );
      for (const statement of [...migrations.slice(format).flat(), note(migrations.length)])
        await sql.raw(statement).execute(tx);
    });
  } catch (error) {
    await db.destroy();
    throw error;
  }
}
