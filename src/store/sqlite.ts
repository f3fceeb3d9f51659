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

const LOCK_PATIENCE_MS = 30_000;
const CACHED_STATEMENTS = 500;

/** Waits for another process's lock between tries. A wait inside SQLite would stop this thread's heartbeats. */
async function whenUnlocked<T>(attempt: () => T | Promise<T>): Promise<T> {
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

export async function openSqlite<Schema>(path: string): Promise<Kysely<Schema>> {
  const file = new Database(path);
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

/** `tryLock`, again and again for up to `ms`. */
export async function lockWithin(path: string, ms: number): Promise<(() => void) | undefined> {
  const deadline = Date.now() + ms;
  for (;;) {
    const release = tryLock(path);
    if (release || Date.now() >= deadline) return release;
    await sleep(50 + Math.random() * 50);
  }
}
