// From a single machine's databases to a cluster's. Whatever the tables held there is replaced.
import { type Kysely, sql } from "kysely";
import { labelOf } from "../core/knowledge.js";
import { termsOfPassage } from "./knowledge-store.js";
import { type KnowledgeDatabase, vectorIn } from "./knowledge-tables.js";
import type { Schema } from "./schema.js";

type Row = Record<string, unknown>;

/** What only SQLite has, and what is the cluster's own. */
const NOT_COPIED = /^(sqlite_.*|memory_index.*|meta|objects|leases|host_leases)$/;
const ROWS_A_PAGE = 200;
/** A row of these may have megabytes. */
const LARGE = ["images", "texts", "evaluation_cases"];
const LARGE_ROWS_A_PAGE = 5;

export async function copyJournal(from: Kysely<Schema>, to: Kysely<Schema>): Promise<void> {
  // A table was made after those that it refers to.
  const { rows } = await sql<{ name: string }>`
    select name from sqlite_schema where type = 'table' order by name != 'tasks', rowid`.execute(from);
  const tables = rows.map(({ name }) => name).filter((name) => !NOT_COPIED.test(name));
  await empty(to, tables);
  for (const table of tables) await copyTable(from, to, table);
}

/** With the vectors, so that nothing is embedded again. Without `from`, it is left empty. */
export async function copyKnowledge(from: KnowledgeDatabase | undefined, to: KnowledgeDatabase): Promise<void> {
  const { db } = to;
  await empty(db, ["postings", "signs", "vectors", "passages", "texts", "versions"]);
  await db.updateTable("space").set({ model: "", embedded_to: 0 }).execute();
  if (!from) return;
  await empty(db, ["space"]);
  for (const table of ["space", "versions", "texts", "passages"]) await copyTable(from.db, db, table);
  await copyTable(from.db, db, "vectors", (row) => ({ ...row, vector: Buffer.from(row.vector as ArrayBuffer) }));

  for (const { version, title, source } of await from.db.selectFrom("versions").selectAll().execute()) {
    const passages = await from.db.selectFrom("passages").selectAll().where("version", "=", version).execute();
    const label = labelOf({ title, source: source ?? undefined });
    while (passages.length > 0) {
      const some = passages.splice(0, ROWS_A_PAGE);
      await to.index(
        db,
        version,
        some.map((passage) => termsOfPassage(label, passage)),
      );
      const ids = from.listOf(some.map(({ id }) => id));
      const vectors = await from.db.selectFrom("vectors").selectAll().where("passage", "in", ids).execute();
      const signs = vectors.map(({ passage, vector }) => ({ passage, version, bits: to.signsOf(vectorIn(vector)) }));
      if (signs.length > 0) await db.insertInto("signs").values(signs).execute();
    }
  }
  // SQLite's counters, because an id that was deleted there may still lie below `embedded_to`.
  const counters = await sql<{ name: string; seq: number }>`select name, seq from sqlite_sequence`.execute(from.db);
  for (const { name, seq } of counters.rows) {
    const column = name === "versions" ? "version" : "id";
    await sql`select setval(pg_get_serial_sequence(${name}, ${column}), ${seq + 1}, false)`.execute(db);
  }
}

async function empty<Tables>(db: Kysely<Tables>, tables: string[]): Promise<void> {
  await sql`truncate ${sql.join(tables.map((table) => sql.table(table)))} cascade`.execute(db);
}

/** In the order in which the rows were added. */
async function copyTable<Tables>(from: Kysely<Tables>, to: Kysely<Tables>, name: string, adapt = (row: Row) => row) {
  const table = sql.table(name);
  const limit = LARGE.includes(name) ? LARGE_ROWS_A_PAGE : ROWS_A_PAGE;
  for (let after: unknown = 0; ; ) {
    const page = await sql<Row>`
      select rowid as _place, * from ${table} where rowid > ${after} order by rowid limit ${limit}`.execute(from);
    const rows = page.rows.map(({ _place, ...row }) => adapt(row));
    if (!rows[0]) break;
    const columns = sql.join(Object.keys(rows[0]).map((column) => sql.ref(column)));
    const values = sql.join(rows.map((row) => sql`(${sql.join(Object.values(row))})`));
    await sql`insert into ${table} (${columns}) values ${values}`.execute(to);
    after = page.rows.at(-1)?._place;
  }
  const countIn = async (db: Kysely<Tables>) =>
    (await sql<{ count: number }>`select count(*) as count from ${table}`.execute(db)).rows[0]?.count;
  const [had, has] = [await countIn(from), await countIn(to)];
  if (had !== has) throw new Error(`The table ${name} has ${had} rows, and its copy has ${has}.`);
}
