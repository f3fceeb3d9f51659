import { createHash, randomBytes } from "node:crypto";
import { type Selectable, sql } from "kysely";
import { Refusal } from "../core/errors.js";
import type { Memory, MemoryDraft, MemoryEdit, MemoryPage, MemoryQuery } from "../core/memory.js";
import { subjectsAfterEdit, tidySubjects } from "../core/memory-subjects.js";
import { indexTermsOf, termsOf } from "../core/search-terms.js";
import { clip } from "../core/text.js";
import type { Access } from "./access.js";
import type { Schema } from "./schema.js";

const PAGE = 100;
const MAX_QUERY_CHARS = 20_000;
const MAX_QUERY_TERMS = 500;

/** The memories of all tasks, and their index. */
export class Memories {
  constructor(private readonly access: Access) {}

  async get(id: string): Promise<Memory> {
    const row = await this.rows.where("id", "=", id).executeTakeFirst();
    if (!row) throw new Refusal("not_found", `There is no memory with the id ${JSON.stringify(clip(id, 100))}.`);
    return toMemory(row);
  }

  async withText(text: string): Promise<Memory | undefined> {
    const row = await this.rows.where("digest", "=", this.digestOf(text)).executeTakeFirst();
    return row && toMemory(row);
  }

  async list({ q, about, task, accepted, always, limit = PAGE, next }: MemoryQuery): Promise<MemoryPage> {
    let query = this.rows.limit(limit + 1);
    if (task) query = query.where("source_task", "=", task);
    if (accepted !== undefined) query = query.where("accepted", "=", Number(accepted));
    if (always !== undefined) query = query.where("always", "=", Number(always));
    if (next) query = query.where("seq", "<", Number(next));
    const wanted = [q && matching("OR", q), about && `about_terms : ${matching("AND", about)}`].filter(Boolean);
    if (wanted.length > 0) {
      query = query
        .innerJoin("memory_index", "memory_index.rowid", "seq")
        .where(sql<boolean>`memory_index match ${wanted.join(" AND ")}`);
    }
    // A word of a subject counts for three of the text.
    if (q) query = query.orderBy(sql`bm25(memory_index, 1, 3)`);
    const rows = await query.orderBy("seq", "desc").execute();
    const hasMore = !q && rows.length > limit;
    return { memories: rows.slice(0, limit).map(toMemory), next: hasMore ? String(rows[limit - 1]?.seq) : undefined };
  }

  /** The same text twice is one memory: the first, unchanged. */
  add({ origin, ...content }: MemoryDraft, sourceTask?: string): Promise<{ memory: Memory; isNew: boolean }> {
    return this.write(async (memories) => {
      const known = await memories.withText(content.text);
      if (known) return { memory: known, isNew: false };
      const id = randomBytes(5).toString("hex");
      const columns = this.columnsOf({ ...content, accepted: origin === "person", always: false });
      await memories.access.db
        .insertInto("memories")
        .values({ ...columns, id, origin, source_task: sourceTask ?? null, created_at: columns.updated_at })
        .execute();
      return { memory: await memories.get(id), isNew: true };
    });
  }

  /** Only an accepted memory can apply always, so to ask for that accepts it. */
  edit(id: string, edit: MemoryEdit): Promise<Memory> {
    return this.write(async (memories) => {
      const old = await memories.get(id);
      const { text = old.text, accepted = old.accepted || edit.always === true } = edit;
      const about = edit.about ?? subjectsAfterEdit(old.about, old.text, this.masked(text));
      const twin = await memories.withText(text);
      if (twin && twin.id !== id) throw new Refusal("conflict", `The memory ${twin.id} already has this text.`);
      const columns = this.columnsOf({ text, about, accepted, always: accepted && (edit.always ?? old.always) });
      await memories.access.db.updateTable("memories").set(columns).where("id", "=", id).execute();
      return memories.get(id);
    });
  }

  remove(id: string): Promise<void> {
    return this.write(async (memories) => {
      await memories.get(id);
      const { db } = memories.access;
      // Otherwise its text stays in the file until the room is used again.
      await sql`pragma secure_delete = on`.execute(db);
      await db.deleteFrom("memories").where("id", "=", id).execute();
      await sql`pragma secure_delete = off`.execute(db);
    });
  }

  /** Runs `make` in one transaction. */
  write<T>(make: (memories: Memories) => Promise<T>): Promise<T> {
    return this.access.write((db) => make(new Memories({ ...this.access, db, write: (inner) => inner(db) })));
  }

  digestOf(text: string): string {
    const plain = this.masked(text).normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
    return createHash("sha256")
      .update(plain.replace(/[.。]$/, ""))
      .digest("hex");
  }

  private get rows() {
    return this.access.db.selectFrom("memories").selectAll("memories");
  }

  private masked<T>(value: T): T {
    return JSON.parse(this.access.encode(value));
  }

  private columnsOf({ text, about, accepted, always }: Required<MemoryEdit>) {
    const subjects = tidySubjects(this.masked(about));
    return {
      digest: this.digestOf(text),
      text: this.access.encode(text),
      about: JSON.stringify(subjects),
      text_terms: indexTermsOf(this.masked(text)).join(" "),
      about_terms: subjects.flatMap(indexTermsOf).join(" "),
      accepted: Number(accepted),
      always: Number(always),
      updated_at: new Date().toISOString(),
    };
  }
}

function matching(operator: "AND" | "OR", text: string): string {
  const terms = [...new Set(termsOf(text.slice(0, MAX_QUERY_CHARS)))].slice(0, MAX_QUERY_TERMS);
  return `("${terms.join(`" ${operator} "`)}")`;
}

function toMemory(row: Selectable<Schema["memories"]>): Memory {
  return {
    id: row.id,
    text: JSON.parse(row.text),
    about: JSON.parse(row.about),
    origin: row.origin,
    sourceTask: row.source_task ?? undefined,
    accepted: row.accepted === 1,
    always: row.always === 1,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}
