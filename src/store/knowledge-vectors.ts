// Passages' vectors. Passages are embedded in the order of their ids, so one number says how far that has come.
import { sql } from "kysely";
import type { Passage } from "../core/knowledge.js";
import { bytesOf, type KnowledgeDatabase, type KnowledgeDb, type Similar, versionsIn } from "./knowledge-tables.js";

/** What vectors must share to be compared. */
export interface Space {
  model: string;
  /** Its vectors of two fixed texts, as JSON. They tell it from another model with the same name. */
  samples: string;
  /** The similarity that this model gives to texts that have nothing in common. */
  baseline: number;
}

/** Read in the statement that uses it, so that another process's change of model can never come between. */
const embeddedIn = ({ model, samples }: Space) =>
  sql<number>`(select embedded_to from space where model = ${model} and samples = ${samples})`;

export class VectorStore {
  private readonly db: KnowledgeDb;

  constructor(private readonly database: KnowledgeDatabase) {
    this.db = database.db;
  }

  /** Undefined if the stored vectors are another model's. */
  space(model: string): Promise<Space | undefined> {
    const spaces = this.db.selectFrom("space").select(["model", "samples", "baseline"]);
    return spaces.where("model", "=", model).executeTakeFirst();
  }

  /** From this moment no earlier vector is used. Each is overwritten in its turn. */
  async startOver(space: Space): Promise<void> {
    await this.database.write((tx) =>
      tx
        .updateTable("space")
        .set({ ...space, embedded_to: 0 })
        .where((row) => row.or([row("model", "!=", space.model), row("samples", "!=", space.samples)]))
        .execute(),
    );
  }

  async pendingCount(space: Space): Promise<number> {
    const pending = this.db.selectFrom("passages").where("id", ">", embeddedIn(space));
    return (await pending.select(sql<number>`cast(count(*) as integer)`.as("count")).executeTakeFirstOrThrow()).count;
  }

  async pending(space: Space, limit: number): Promise<(Passage & { id: number; title: string })[]> {
    return this.db
      .selectFrom("passages")
      .innerJoin("versions", "versions.version", "passages.version")
      .select(["passages.id", "title", "headings", "text"])
      .where("passages.id", ">", embeddedIn(space))
      .orderBy("passages.id")
      .limit(limit)
      .execute();
  }

  /** `vectors` are those of one answer of `pending`. A passage that the model refused has none. */
  async add(space: Space, vectors: { id: number; vector?: Float32Array }[]): Promise<void> {
    const ids = vectors.map(({ id }) => id);
    const last = Math.max(...ids);
    const { write, listOf, signsOf } = this.database;
    await write(async (tx) => {
      const { numUpdatedRows } = await tx
        .updateTable("space")
        .set({ embedded_to: last })
        .where(embeddedIn(space), "<", last)
        .executeTakeFirst();
      if (!numUpdatedRows) return;
      for (const table of ["vectors", "signs"] as const)
        await tx.deleteFrom(table).where("passage", "in", listOf(ids)).execute();
      for (const { id, vector } of vectors) {
        if (!vector) continue;
        await sql`insert into vectors select id, ${bytesOf(vector)} from passages where id = ${id}`.execute(tx);
        await sql`insert into signs select id, version, ${signsOf(vector)} from passages where id = ${id}`.execute(tx);
      }
    });
  }

  /** Nearest first. */
  nearest(space: Space, vector: Float32Array, limit: number, collections?: string[]): Promise<Similar[]> {
    const isSeen = collections ? sql`version in ${versionsIn(this.database, collections)}` : sql`true`;
    return this.database.nearest(vector, limit, sql`passage <= ${embeddedIn(space)} and ${isSeen}`);
  }
}
