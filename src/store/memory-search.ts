// Memories by their words, best first: FTS5 on SQLite, and the same ranking over arrays of terms on PostgreSQL.
import { type Kysely, type Selectable, type SelectQueryBuilder, sql } from "kysely";
import { termsOf } from "../core/search-terms.js";
import { isPostgres } from "./dialect.js";
import { INDEXED_TERMS } from "./memory-tables.js";
import type { Schema } from "./schema.js";

type Rows = SelectQueryBuilder<Schema, "memories", Selectable<Schema["memories"]>>;

/** Any word of `q`, and every word of `about` among the subjects. */
interface Wanted {
  q?: string;
  about?: string;
}

const MAX_QUERY_CHARS = 20_000;
const MAX_QUERY_TERMS = 500;
/** A word of a subject counts for three of the text. */
const SUBJECT_WEIGHT = sql.lit(3);

const termsIn = (text: string) => [...new Set(termsOf(text.slice(0, MAX_QUERY_CHARS)))].slice(0, MAX_QUERY_TERMS);

export function searchMemories(db: Kysely<Schema>, rows: Rows, wanted: Wanted): Rows {
  if (!wanted.q && !wanted.about) return rows;
  return isPostgres(db) ? inArrays(rows, wanted) : inFts(rows, wanted);
}

function inFts(rows: Rows, { q, about }: Wanted): Rows {
  const matching = (operator: "AND" | "OR", text: string) => `("${termsIn(text).join(`" ${operator} "`)}")`;
  const wanted = [q && matching("OR", q), about && `about_terms : ${matching("AND", about)}`].filter(Boolean);
  const found = rows
    .innerJoin("memory_index", "memory_index.rowid", "seq")
    .where(sql<boolean>`memory_index match ${wanted.join(" AND ")}`);
  return q ? found.orderBy(sql`bm25(memory_index, 1, ${SUBJECT_WEIGHT})`) : found;
}

function inArrays(rows: Rows, { q, about }: Wanted): Rows {
  const having = (terms: string[]) =>
    sql<boolean>`${sql.raw(INDEXED_TERMS)} && ${terms} and string_to_array(about_terms, ' ') @> ${terms}`;
  const found = about ? rows.where(having(termsIn(about))) : rows;
  if (!q) return found;
  return found.innerJoin(bm25(termsIn(q)).as("ranks"), "ranks.hit", "seq").orderBy("ranks.score", "desc");
}

/** With the constants of FTS5. */
function bm25(terms: string[]) {
  const size = sql`length(text_terms || about_terms)`;
  return sql<{ hit: number; score: number }>`(
    with hits as (
      select seq, term, ${size} as size, sum(weight) as times, count(*) over (partition by term) as holders
      from memories, lateral (
        select unnest(string_to_array(text_terms, ' ')), 1
        union all select unnest(string_to_array(about_terms, ' ')), ${SUBJECT_WEIGHT}
      ) as words (term, weight)
      where ${sql.raw(INDEXED_TERMS)} && ${terms} and term = any(${terms})
      group by seq, term
    ), corpus as (select count(*)::float8 as total, avg(${size})::float8 as usual from memories)
    select seq as hit, sum(
      greatest(ln((total - holders + 0.5) / (holders + 0.5)), 1e-6) * times * 2.2 / (times + 0.3 + 0.9 * size / usual)
      order by term
    ) as score
    from hits, corpus group by seq
  )`;
}
