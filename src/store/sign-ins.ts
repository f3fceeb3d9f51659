// The codes in sign-in links and in browsers' cookies. Only their hashes are stored.
import type { Access } from "./access.js";
import type { SignInTables } from "./sign-in-tables.js";

type Key = Pick<SignInTables["sign_ins"], "hash" | "kind">;

/** Whom a link or a cookie stands for. */
export interface SignIn {
  /** Default: the server's own token. */
  tokenId?: string;
  isGuest?: boolean;
}

export class SignInStore {
  constructor(private readonly access: Access) {}

  add(key: Key, { tokenId, isGuest }: SignIn, expiresAt: Date): Promise<void> {
    return this.access.write(async (db) => {
      await db.deleteFrom("sign_ins").where("expires_at", "<", new Date().toISOString()).execute();
      const row = {
        ...key,
        is_admin: Number(!isGuest),
        token_id: tokenId ?? null,
        expires_at: expiresAt.toISOString(),
      };
      await db.insertInto("sign_ins").values(row).execute();
    });
  }

  async find({ hash, kind }: Key): Promise<SignIn | undefined> {
    const row = await this.access.db
      .selectFrom("sign_ins")
      .select(["is_admin", "token_id"])
      .where("hash", "=", hash)
      .where("kind", "=", kind)
      .where("expires_at", ">", new Date().toISOString())
      .executeTakeFirst();
    return row && { tokenId: row.token_id ?? undefined, isGuest: row.is_admin === 0 };
  }

  async remove(hash: string): Promise<void> {
    await this.access.write((db) => db.deleteFrom("sign_ins").where("hash", "=", hash).execute());
  }
}
