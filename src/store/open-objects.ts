import { randomBytes } from "node:crypto";
import type { Kysely } from "kysely";
import { SetupError, Unavailable } from "../core/errors.js";
import type { S3Settings } from "../core/s3.js";
import { metaOf, offerMeta } from "./meta.js";
import type { Objects } from "./objects.js";
import { TableObjects } from "./objects-table.js";
import type { Schema } from "./schema.js";

const IN_DATABASE = "database";

/**
 * A machine that looked elsewhere for the files would find none, so the journal notes where they are: in itself, or in
 * the bucket that has a certain object. A copy of that bucket will do as well. A store that is down is only told of.
 */
export async function openObjects(
  db: Kysely<Schema>,
  s3: S3Settings | undefined,
  warn: (text: string) => void,
): Promise<Objects> {
  const note = (value: string) => offerMeta(db, "objects", value);
  let place = await metaOf(db, "objects");
  if (!s3) {
    if ((place ?? (await note(IN_DATABASE))) === IN_DATABASE) return new TableObjects(db);
    throw new SetupError("This cluster keeps its files on S3. Set TENAX_S3_URL as on its other machines.");
  }
  const { S3Objects, StoreRefusal } = await import("./objects-s3.js");
  const objects = new S3Objects(s3);
  try {
    if (place === undefined) {
      const mark = `clusters/${randomBytes(8).toString("hex")}`;
      await objects.put(mark, Buffer.from("Tenax knows its bucket by this object.\n"));
      place = await note(mark);
    }
    if (place === IN_DATABASE)
      throw new SetupError("This cluster keeps its files in its database. Unset TENAX_S3_URL.");
    if ((await objects.list(place)).length === 0)
      throw new SetupError(`${s3.url} lacks this cluster's files. Set TENAX_S3_URL as on its other machines.`);
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    if (error instanceof StoreRefusal || place === undefined) throw new SetupError(error.message);
    warn(error.message);
  }
  return objects;
}
