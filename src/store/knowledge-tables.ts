// The tables of knowledge.db, which has a format version of its own.
import { type Generated, type Kysely, sql } from "kysely";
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
  terms: { rowid: number; heading: string; body: string };
  term_counts: { term: string; doc: number };
  /** One row. Only passages up to `embedded_to` have vectors of this model. Later ones may have an earlier model's. */
  space: { model: string; samples: string; baseline: number; embedded_to: number };
  vectors: { passage: number; vector: Buffer };
  /** A bit for each dimension. Kept apart and small, because every search reads them all. */
  signs: { passage: number; version: number; bits: Buffer };
}

export type KnowledgeDb = Kysely<KnowledgeSchema>;

/** Add to the end; never change a released one. */
const MIGRATIONS: string[][] = [
  [
    `create table versions (version integer primary key autoincrement, id text not null, state text not null,
      collection text not null, title text not null, source text, hash text not null, passages integer not null,
      updated_at text not null)`,
    "create unique index live_ids on versions (id) where state = 'live'",
    "create index versions_by_state on versions (state, collection, passages)",
    "create table texts (version integer primary key references versions on delete cascade, text text not null)",
    `create table passages (id integer primary key autoincrement, version integer not null references versions,
      headings text not null, text text not null)`,
    "create index passages_by_version on passages (version)",
    `create virtual table terms using fts5 (heading, body, content = '', contentless_delete = 1,
      tokenize = "ascii tokenchars '-_.'")`,
    "create virtual table term_counts using fts5vocab (terms, row)",
    `create table space (model text not null, samples text not null, baseline real not null,
      embedded_to integer not null)`,
    "insert into space values ('', '', 0, 0)",
    "create table vectors (passage integer primary key references passages on delete cascade, vector blob not null)",
    `create table signs (passage integer primary key references passages on delete cascade, version integer not null,
      bits blob not null)`,
  ],
];

export async function migrateKnowledge(db: KnowledgeDb): Promise<void> {
  const formatIn = async (reader: KnowledgeDb) =>
    (await sql<{ user_version: number }>`pragma user_version`.execute(reader)).rows[0]?.user_version ?? 0;
  if ((await formatIn(db)) === MIGRATIONS.length) return;
  await db.transaction().execute(async (tx) => {
    const format = await formatIn(tx);
    if (format > MIGRATIONS.length)
      throw new Refusal(
        "conflict",
        `The knowledge has format ${format}, and this Tenax reads up to ${MIGRATIONS.length}. Upgrade Tenax.`,
      );
    for (const statement of [...MIGRATIONS.slice(format).flat(), `pragma user_version = ${MIGRATIONS.length}`])
      await sql.raw(statement).execute(tx);
  });
}

/** For `in`, with one parameter however long the list is. */
export const listOf = <T extends string | number>(values: T[]) =>
  sql<T>`(select value from json_each(${JSON.stringify(values)}))`;

export const versionsIn = (collections: string[]) =>
  sql`(select version from versions where state = 'live' and collection in ${listOf(collections)})`;
