import { setTimeout as sleep } from "node:timers/promises";
import {
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  SqliteDialect,
  SqliteDriver,
  type SqliteStatement,
} from "kysely";
import Database from "libsql";
import { codeOf, messageOf } from "../core/errors.js";
import { isDiskFull } from "./disk.js";

const LOCK_PATIENCE_MS = 30_000;
const CACHED_STATEMENTS = 500;
const INCREMENTAL = 2;
const PAGES_A_STEP = 500;
const CHECKPOINT_TRIES = 40;

/** Waits for another process's lock between tries. A wait inside SQLite would stop this thread's heartbeats. */
export async function whenUnlocked<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = Date.now() + LOCK_PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!codeOf(error)?.startsWith("SQLITE_BUSY") || Date.now() > deadline) throw error;
      await sleep(1 + Math.random() * 5);
    }
  }
}

/** Every transaction here writes, so it takes the write lock first and can never fail to upgrade. */
class WritingDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await whenUnlocked(() => connection.executeQuery(CompiledQuery.raw("begin immediate")));
  }

  /** On a full disk SQLite has rolled back already, and its complaint about that would hide the cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    await super.rollbackTransaction(connection).catch((error) => {
      if (!/no transaction is active/.test(messageOf(error))) throw error;
    });
  }
}

const pragmaOf = (file: Database.Database, name: string) =>
  (file.prepare(`pragma ${name}`).raw().all([])[0] as number[])[0];

/** A file that was made without this has to be written anew, once. */
function makeShrinkable(file: Database.Database): void {
  if (pragmaOf(file, "auto_vacuum") === INCREMENTAL) return;
  try {
    file.exec("pragma auto_vacuum = incremental; vacuum");
  } catch (error) {
    // The next start tries again.
    if (!isDiskFull(error)) throw error;
  }
}

/** Gives the room of deleted rows back to the file system, in steps between which others can write. */
export async function shrink(path: string): Promise<void> {
  const file = new Database(path);
  try {
    const isShrinkable = pragmaOf(file, "auto_vacuum") === INCREMENTAL;
    // The log is emptied first and after each step, so that this works on a disk that is nearly full.
    for (;;) {
      for (let tries = 0; pragmaOf(file, "wal_checkpoint(truncate)") !== 0 && tries < CHECKPOINT_TRIES; tries++)
        await sleep(5);
      if (!isShrinkable || (await whenUnlocked(() => pragmaOf(file, "freelist_count"))) === 0) return;
      await whenUnlocked(() => file.exec(`pragma incremental_vacuum(${PAGES_A_STEP})`));
      await sleep(1);
    }
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  } finally {
    file.close();
  }
}

export async function openSqlite<Schema>(path: string): Promise<Kysely<Schema>> {
  const file = new Database(path);
  await whenUnlocked(() => makeShrinkable(file));
  await whenUnlocked(() => file.exec("pragma journal_mode = wal"));
  file.exec("pragma synchronous = full; pragma foreign_keys = on; pragma busy_timeout = 20");

  const statements = new Map<string, SqliteStatement>();
  const prepare = (sql: string): SqliteStatement => {
    if (statements.size > CACHED_STATEMENTS) statements.clear();
    const statement = statements.get(sql) ?? (file.prepare(sql) as SqliteStatement);
    statements.set(sql, statement);
    return statement;
  };
  const config = { database: { prepare, close: () => void file.close() } };
  const dialect = new SqliteDialect(config);
  dialect.createDriver = () => new WritingDriver(config);
  return new Kysely<Schema>({ dialect });
}

/** A lock that the operating system frees when its process dies, however it dies. Gives its release, if it is free. */
export function tryLock(path: string): (() => void) | undefined {
  const file = new Database(path);
  try {
    file.exec("begin exclusive");
  } catch (error) {
    file.close();
    if (codeOf(error) === "SQLITE_BUSY") return undefined;
    throw error;
  }
  return () => {
    file.exec("rollback");
    file.close();
  };
}

/** Whether any connection has this database open. In WAL mode each keeps a shared lock on it, even while idle. */
export function isOpenElsewhere(path: string): boolean {
  const file = new Database(path);
  try {
    file.exec("pragma locking_mode = exclusive; begin exclusive; rollback");
    return false;
  } catch (error) {
    if (codeOf(error)?.startsWith("SQLITE_BUSY")) return true;
    throw error;
  } finally {
    file.close();
  }
}

/** `tryLock`, again and again for up to `ms`. */
export async function lockWithin(path: string, ms: number): Promise<(() => void) | undefined> {
  const deadline = Date.now() + ms;
  for (;;) {
    const release = tryLock(path);
    if (release || Date.now() >= deadline) return release;
    await sleep(50 + Math.random() * 50);
  }
}
