// Objects in the journal's database, for a cluster that has no S3. An object is rows of a megabyte. Its first row is
// written last and names the others, so it appears whole, and no transaction stays open while bytes are awaited.
import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import type { Kysely } from "kysely";
import { Unavailable } from "../core/errors.js";
import type { Objects } from "./objects.js";
import type { Schema } from "./schema.js";
import { transact } from "./transaction.js";

const PART_BYTES = 1024 ** 2;
const ROWS_A_DELETE = 200;
const LAST_CHARACTER = "\u{10ffff}";

export class TableObjects implements Objects {
  constructor(private readonly db: Kysely<Schema>) {}

  async put(key: string, source: Readable | Uint8Array): Promise<void> {
    const version = randomUUID();
    let first: Buffer = Buffer.alloc(0);
    let part = 0;
    for await (const bytes of partsOf(source instanceof Readable ? source : Readable.from([source]))) {
      if (part === 0) first = bytes;
      else
        await this.db
          .insertInto("objects")
          .values({ key, slot: `${version}/${part}`, version, bytes })
          .execute();
      part++;
    }
    const row = { key, slot: "", version, bytes: first };
    const added = this.db.insertInto("objects").values(row);
    if ((await added.onConflict((conflict) => conflict.doNothing()).executeTakeFirst()).numInsertedOrUpdatedRows)
      return;
    await transact(this.db, async (db) => {
      const head = db.selectFrom("objects").select("version").where("key", "=", key).where("slot", "=", "");
      const old = await head.forUpdate().executeTakeFirst();
      if (old)
        await db
          .deleteFrom("objects")
          .where("key", "=", key)
          .where("version", "=", old.version)
          .where("slot", "!=", "")
          .execute();
      await db
        .insertInto("objects")
        .values(row)
        .onConflict((conflict) => conflict.columns(["key", "slot"]).doUpdateSet(row))
        .execute();
    });
  }

  async get(key: string): Promise<Readable | undefined> {
    const rows = this.db.selectFrom("objects").select(["version", "bytes"]).where("key", "=", key);
    const read = (slot: string) => rows.where("slot", "=", slot).executeTakeFirst();
    const first = await read("");
    if (!first) return undefined;
    async function* parts() {
      for (let part = 1, row = first; ; row = await read(`${row.version}/${part++}`)) {
        if (!row) throw new Unavailable(`${key} changed while it was read.`);
        yield row.bytes;
        if (row.bytes.length < PART_BYTES) return;
      }
    }
    return Readable.from(parts(), { objectMode: false });
  }

  async list(prefix: string): Promise<string[]> {
    const rows = await this.under(prefix).select("key").where("slot", "=", "").orderBy("key").execute();
    return rows.map(({ key }) => key);
  }

  async removeAll(prefix: string): Promise<void> {
    const batch = this.under(prefix).select(["key", "slot"]).orderBy("key").orderBy("slot").limit(ROWS_A_DELETE);
    const removal = this.db
      .deleteFrom("objects")
      .where((eb) => eb(eb.refTuple("key", "slot"), "in", batch.$asTuple("key", "slot")));
    while ((await removal.executeTakeFirst()).numDeletedRows > 0);
  }

  private under(prefix: string) {
    return this.db.selectFrom("objects").where((eb) => eb.between("key", prefix, prefix + LAST_CHARACTER));
  }
}

/** The last is short, or empty, which is how a reader knows it. */
async function* partsOf(source: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  let held: Uint8Array[] = [];
  let length = 0;
  for await (const piece of source) {
    held.push(piece);
    length += piece.length;
    if (length < PART_BYTES) continue;
    let rest = Buffer.concat(held);
    for (; rest.length >= PART_BYTES; rest = rest.subarray(PART_BYTES)) yield rest.subarray(0, PART_BYTES);
    held = [rest];
    length = rest.length;
  }
  yield Buffer.concat(held);
}
