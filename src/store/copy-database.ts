import { createWriteStream, statSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import Database from "libsql";
import { shrink, whenUnlocked } from "./sqlite.js";

const LOG_HEADER_BYTES = 32;

/**
 * One moment of a database in WAL mode that other processes go on writing to. `vacuum into` would be shorter, but
 * libsql refuses the quoting in Temporal's schema.
 *
 * While a read is open, the only pages of the file that can change are ones that the log still holds. So the file and
 * then the log are a state that a crash could have left, unless the log began anew meanwhile, which it can do once.
 */
export async function copyDatabase(from: string, to: string): Promise<void> {
  const reader = new Database(from);
  const held: FileHandle[] = [];
  const hold = async (path: string) => held[held.push(await open(path)) - 1] as FileHandle;
  try {
    reader.exec("begin");
    await whenUnlocked(() => reader.exec("select count(*) from sqlite_schema"));
    // To close a file drops this process's locks on it, so these stay open to the end.
    await copy(await hold(from), to);
    const log = await hold(`${from}-wal`);
    const header = async () => (await log.read(Buffer.alloc(LOG_HEADER_BYTES), 0, LOG_HEADER_BYTES, 0)).buffer;
    for (let isSteady = false; !isSteady; ) {
      const before = await header();
      await copy(log, `${to}-wal`);
      isSteady = before.equals(await header());
    }
  } finally {
    if (reader.inTransaction) reader.exec("rollback");
    reader.close();
    await Promise.all(held.map((file) => file.close()));
  }
  // This moves the log into the file.
  await shrink(to);
  if (statSync(`${to}-wal`, { throwIfNoEntry: false })?.size) throw new Error(`The copy of ${from} is not whole.`);
}

async function copy(file: FileHandle, to: string): Promise<void> {
  const bytes = file.createReadStream({ start: 0, autoClose: false, highWaterMark: 1024 ** 2 });
  await pipeline(bytes, createWriteStream(to, { mode: 0o600 }));
}
