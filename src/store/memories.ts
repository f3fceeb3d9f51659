import { createHash, randomBytes } from "node:crypto";
import { type Selectable, sql } from "kysely";
import { Refusal } from "../core/errors.js";
import type { Memory, MemoryDraft, MemoryEdit, MemoryPage, MemoryQuery } from "../core/memory.js";
import { subjectsAfterEdit, tidySubjects } from "../core/memory-subjects.js";
import { indexTermsOf } from "../core/search-terms.js";
import { clip } from "../core/text.js";
import type { Access } from "./access.js";
import { isPostgres, lock } from "./dialect.js";
import { searchMemories } from "./memory-search.js";
import type { Schema } from "./schema.js";

const PAGE = 100;

/** Whose memories are in sight besides the team's. */
export interface Reach {
  /** What is added is this user's. With none it is the team's. */
  owner?: string;
  seesAll?: boolean;
}

/** The memories that are in someone's sight, and their index. */
export class Memories {
  constructor(
    private readonly access: Access,
    private readonly reach: Reach = {},
  ) {}

  async get(id: string): Promise<Memory> {
    const row = await this.rows.where("id", "=", id).executeTakeFirst();
    if (!row) throw new Refusal("not_found", `There is no memory with the id ${JSON.stringify(clip(id, 100))}.`);
    return toMemory(row);
  }

  /** Among the owner's own. */
  withText(text: string): Promise<Memory | undefined> {
    return this.withDigest(this.digestOf(text, this.reach.owner));
  }

  async list({ q, about, task, accepted, always, limit = PAGE, next }: MemoryQuery): Promise<MemoryPage> {
    let query = this.rows.limit(limit + 1);
    if (task) query = query.where("source_task", "=", task);
    if (accepted !== undefined) query = query.where("accepted", "=", Number(accepted));
    if (always !== undefined) query = query.where("always", "=", Number(always));
    if (next) query = query.where("seq", "<", Math.min(Number(next), Number.MAX_SAFE_INTEGER));
    query = searchMemories(this.access.db, query, { q, about });
    const rows = await query.orderBy("seq", "desc").execute();
    const hasMore = !q && rows.length > limit;
    return { memories: rows.slice(0, limit).map(toMemory), next: hasMore ? String(rows[limit - 1]?.seq) : undefined };
  }

  /** The same text twice is one memory: the first, unchanged. A task does not repeat what the team has, either. */
  add({ origin, ...content }: MemoryDraft, sourceTask?: string): Promise<{ memory: Memory; isNew: boolean }> {
    return this.write(async (memories) => {
      const { owner } = this.reach;
      const known =
        (await memories.withText(content.text)) ??
        (origin !== "person" && (await memories.withDigest(this.digestOf(content.text))));
      if (known) return { memory: known, isNew: false };
      const id = randomBytes(5).toString("hex");
      const columns = this.columnsOf({ ...content, owner, accepted: origin === "person", always: false });
      const seq = sql<number>`(select coalesce(max(seq), 0) + 1 from memories)`;
      await memories.access.db
        .insertInto("memories")
        .values({ ...columns, seq, id, origin, source_task: sourceTask ?? null, created_at: columns.updated_at })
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
      const owner = edit.team ? undefined : old.owner;
      const twin = await memories.withDigest(this.digestOf(text, owner));
      if (twin && twin.id !== id) throw new Refusal("conflict", `The memory ${twin.id} already has this text.`);
      const columns = this.columnsOf({ text, about, owner, accepted, always: accepted && (edit.always ?? old.always) });
      await memories.access.db.updateTable("memories").set(columns).where("id", "=", id).execute();
      return memories.get(id);
    });
  }

  remove(id: string): Promise<void> {
    return this.write(async (memories) => {
      await memories.get(id);
      const { db } = memories.access;
      // Otherwise its text stays in SQLite's file until the room is used again.
      const overwrite = (mode: "on" | "off") => isPostgres(db) || sql.raw(`pragma secure_delete = ${mode}`).execute(db);
      await overwrite("on");
      await db.deleteFrom("memories").where("id", "=", id).execute();
      await overwrite("off");
    });
  }

  /** Runs `make` in one transaction. */
  write<T>(make: (memories: Memories) => Promise<T>): Promise<T> {
    return this.access.write(async (db) => {
      await lock(db, "memories");
      return make(new Memories({ ...this.access, db, write: (inner) => inner(db) }, this.reach));
    });
  }

  digestOf(text: string, owner?: string): string {
    const plain = this.masked(text).normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
    // The plain text has no line break, so none can pass for another owner's.
    return createHash("sha256")
      .update(owner === undefined ? "" : `${owner}\n`)
      .update(plain.replace(/[.。]$/, ""))
      .digest("hex");
  }

  private get rows() {
    const { owner, seesAll } = this.reach;
    const all = this.access.db.selectFrom("memories").selectAll("memories");
    return seesAll ? all : all.where((eb) => eb("owner", "is", null).or("owner", "=", owner ?? null));
  }

  private async withDigest(digest: string): Promise<Memory | undefined> {
    const row = await this.rows.where("digest", "=", digest).executeTakeFirst();
    return row && toMemory(row);
  }

  private masked<T>(value: T): T {
    return JSON.parse(this.access.encode(value));
  }

  private columnsOf({
    text,
    about,
    owner,
    accepted,
    always,
  }: Pick<Memory, "text" | "about" | "owner" | "accepted" | "always">) {
    const subjects = tidySubjects(this.masked(about));
    return {
      owner: owner ?? null,
      digest: this.digestOf(text, owner),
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

function toMemory(row: Selectable<Schema["memories"]>): Memory {
  return {
    id: row.id,
    text: JSON.parse(row.text),
    about: JSON.parse(row.about),
    origin: row.origin,
    owner: row.owner ?? undefined,
    sourceTask: row.source_task ?? undefined,
    accepted: row.accepted === 1,
    always: row.always === 1,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}
