// Passages' vectors. Passages are embedded in the order of their ids, so one number says how far that has come.
import { sql } from "kysely";
import type { Passage } from "../core/knowledge.js";
import { type KnowledgeDb, listOf, versionsIn } from "./knowledge-tables.js";

/** How many of the nearest by their signs are ranked again exactly. */
const CANDIDATES = 400;

/** What vectors must share to be compared. */
export interface Space {
  model: string;
  /** Its vectors of two fixed texts, as JSON. They tell it from another model with the same name. */
  samples: string;
  /** The similarity that this model gives to texts that have nothing in common. */
  baseline: number;
}

export interface Similar {
  id: number;
  similarity: number;
}

const bytesOf = (vector: Float32Array) => Buffer.from(vector.buffer, vector.byteOffset, vector.byteLength);

/** Read in the statement that uses it, so that another process's change of model can never come between. */
const embeddedIn = ({ model, samples }: Space) =>
  sql<number>`(select embedded_to from space where model = ${model} and samples = ${samples})`;

export class VectorStore {
  constructor(private readonly db: KnowledgeDb) {}

  /** Undefined if the stored vectors are another model's. */
  space(model: string): Promise<Space | undefined> {
    const spaces = this.db.selectFrom("space").select(["model", "samples", "baseline"]);
    return spaces.where("model", "=", model).executeTakeFirst();
  }

  /** From this moment no earlier vector is used. Each is overwritten in its turn. */
  async startOver(space: Space): Promise<void> {
    await this.db.transaction().execute((tx) =>
      tx
        .updateTable("space")
        .set({ ...space, embedded_to: 0 })
        .where((row) => row.or([row("model", "!=", space.model), row("samples", "!=", space.samples)]))
        .execute(),
    );
  }

  async pendingCount(space: Space): Promise<number> {
    const pending = this.db.selectFrom("passages").where("id", ">", embeddedIn(space));
    return (await pending.select(sql<number>`count(*)`.as("count")).executeTakeFirstOrThrow()).count;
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
    await this.db.transaction().execute(async (tx) => {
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
        const bytes = bytesOf(vector);
        await sql`insert into vectors select id, ${bytes} from passages where id = ${id}`.execute(tx);
        await sql`insert into signs select id, version, vector1bit(${bytes}) from passages where id = ${id}`.execute(
          tx,
        );
      }
    });
  }

  /** Nearest first. Between bit vectors, libsql's cosine distance is Hamming's. */
  async nearest(space: Space, vector: Float32Array, limit: number, collections?: string[]): Promise<Similar[]> {
    const bytes = bytesOf(vector);
    const isSeen = collections ? sql`version in ${versionsIn(collections)}` : sql`1`;
    const { rows } = await sql<Similar>`
      select passage as id, 1 - vector_distance_cos(vector, ${bytes}) as similarity
      from (
        select passage from signs where passage <= ${embeddedIn(space)} and ${isSeen}
        order by vector_distance_cos(bits, (select vector1bit(${bytes}))) limit ${CANDIDATES})
      cross join vectors using (passage)
      order by similarity desc limit ${limit}`.execute(this.db);
    return rows;
  }
}
