import { type Generated, type Kysely, sql } from "kysely";
import type { Memory } from "../core/memory.js";
import { isPostgres } from "./dialect.js";

export interface MemoryTables {
  /** A row outlives its task, so `source_task` is no foreign key. `text` and `about` are JSON. */
  memories: {
    seq: Generated<number>;
    id: string;
    /** None for the team's. */
    owner: string | null;
    /** Of the owner, and of the text whatever its case and spacing. */
    digest: string;
    text: string;
    about: string;
    origin: Memory["origin"];
    source_task: string | null;
    accepted: number;
    always: number;
    created_at: string;
    updated_at: string;
    text_terms: string;
    about_terms: string;
  };
  /** On SQLite. Triggers keep it, so that one statement changes both a memory and its index. */
  memory_index: { rowid: number };
}

const ADD =
  "insert into memory_index (rowid, text_terms, about_terms) values (new.seq, new.text_terms, new.about_terms);";
const DROP = `insert into memory_index (memory_index, rowid, text_terms, about_terms)
  values ('delete', old.seq, old.text_terms, old.about_terms);`;

/** PostgreSQL indexes this, so queries must spell it the same. An entry of an index has no room for a very long term. */
export const INDEXED_TERMS =
  "string_to_array(regexp_replace(text_terms || ' ' || about_terms, '[^ ]{250,}', '', 'g'), ' ')";

export async function createMemoryTables<Schema>(db: Kysely<Schema>): Promise<void> {
  const [text, integer] = isPostgres(db) ? ['text collate "C"', "bigint"] : ["text", "integer"];
  const table = [
    `create table memories (
      seq ${integer} primary key, id ${text} not null unique, digest ${text} not null unique, origin ${text} not null,
      source_task ${text}, accepted ${integer} not null, always ${integer} not null,
      created_at ${text} not null, updated_at ${text} not null,
      text ${text} not null, about ${text} not null, text_terms ${text} not null, about_terms ${text} not null)`,
    "create index memories_by_task on memories (source_task)",
    "create index memories_for_all on memories (always)",
  ];
  const gin = [`create index memories_by_terms on memories using gin ((${INDEXED_TERMS}))`];
  const fts = [
    `create virtual table memory_index using fts5 (
      text_terms, about_terms, content = 'memories', content_rowid = 'seq',
      tokenize = "unicode61 tokenchars '-_.'")`,
    // Otherwise a deleted memory's words stay in the index until it is next merged.
    "insert into memory_index (memory_index, rank) values ('secure-delete', 1)",
    `create trigger memory_added after insert on memories begin ${ADD} end`,
    `create trigger memory_deleted after delete on memories begin ${DROP} end`,
    `create trigger memory_edited after update on memories begin ${DROP} ${ADD} end`,
  ];
  for (const statement of [...table, ...(isPostgres(db) ? gin : fts)]) await sql.raw(statement).execute(db);
}
