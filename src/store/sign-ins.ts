// The codes in sign-in links and in browsers' cookies. Only their hashes are stored.
import type { Session } from "../core/session.js";
import type { Access } from "./access.js";
import type { SignInTables } from "./sign-in-tables.js";

type Key = Pick<SignInTables["sign_ins"], "hash" | "kind">;

export class SignInStore {
  constructor(private readonly access: Access) {}

  add(key: Key, { isAdmin }: Session, expiresAt: Date): Promise<void> {
    return this.access.write(async (db) => {
      await db.deleteFrom("sign_ins").where("expires_at", "<", new Date().toISOString()).execute();
      const row = { ...key, is_admin: Number(isAdmin), expires_at: expiresAt.toISOString() };
      await db.insertInto("sign_ins").values(row).execute();
    });
  }

  async find({ hash, kind }: Key): Promise<Session | undefined> {
    const row = await this.access.db
      .selectFrom("sign_ins")
      .select("is_admin")
      .where("hash", "=", hash)
      .where("kind", "=", kind)
      .where("expires_at", ">", new Date().toISOString())
      .executeTakeFirst();
    return row && { isAdmin: row.is_admin === 1 };
  }

  async remove(hash: string): Promise<void> {
    await this.access.write((db) => db.deleteFrom("sign_ins").where("hash", "=", hash).execute());
  }
}
