// Knowledge in a file, with FTS5 and libsql's vector functions.
import { sql } from "kysely";
import {
  bytesOf,
  CANDIDATES,
  HEADING_WEIGHT,
  type KnowledgeDatabase,
  type KnowledgeSchema,
  migrateKnowledge,
  type Similar,
} from "./knowledge-tables.js";
import { openSqlite } from "./sqlite.js";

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

const listOf = <T extends string | number>(values: T[]) =>
  sql<T>`(select value from json_each(${JSON.stringify(values)}))`;

const signsOf = (vector: Float32Array) => sql`vector1bit(${bytesOf(vector)})`;

export async function openKnowledgeFile(path: string): Promise<KnowledgeDatabase> {
  const db = await openSqlite<KnowledgeSchema>(path);
  const database: KnowledgeDatabase = {
    db,
    listOf,
    signsOf,
    write: (work) => db.transaction().execute(work),

    async index(tx, _version, passages) {
      const rows = passages.map(({ id, heading, body }) => sql`(${id}, ${heading.join(" ")}, ${body.join(" ")})`);
      await sql`insert into terms (rowid, heading, body) values ${sql.join(rows)}`.execute(tx);
    },

    async unindex(tx, ids) {
      await sql`delete from terms where rowid in ${listOf(ids)}`.execute(tx);
    },

    async countsOf(terms) {
      const { rows } = await sql<{ term: string; doc: number }>`
        select term, doc from term_counts where term in ${listOf(terms)}`.execute(db);
      return new Map(rows.map(({ term, doc }) => [term, doc]));
    },

    async matching(terms, limit, versions) {
      const anyTerm = terms.map((term) => `"${term.replaceAll('"', '""')}"`).join(" OR ");
      const isSeen = versions ? sql`(select version from passages where id = terms.rowid) in ${versions}` : sql`1`;
      const { rows } = await sql<{ id: number }>`
        select rowid as id from terms where terms match ${anyTerm} and ${isSeen}
        order by bm25(terms, ${HEADING_WEIGHT}, 1) limit ${limit}`.execute(db);
      return rows.map(({ id }) => id);
    },

    // Between bit vectors, libsql's cosine distance is Hamming's.
    async nearest(vector, limit, among) {
      const { rows } = await sql<Similar>`
        select passage as id, 1 - vector_distance_cos(vector, ${bytesOf(vector)}) as similarity
        from (
          select passage from signs where ${among}
          order by vector_distance_cos(bits, (select ${signsOf(vector)})) limit ${CANDIDATES})
        cross join vectors using (passage)
        order by similarity desc limit ${limit}`.execute(db);
      return rows;
    },
  };
  await migrateKnowledge(database, {
    migrations: MIGRATIONS,
    read: async (reader) =>
      (await sql<{ user_version: number }>`pragma user_version`.execute(reader)).rows[0]?.user_version ?? 0,
    note: (format) => `pragma user_version = ${format}`,
  });
  return database;
}
