// Named tokens. Each is 192 random bits, so a plain hash is enough to keep it from whoever reads the journal.
import { createHash, randomBytes } from "node:crypto";
import {
  ANY_TOKEN,
  hasExpired,
  type IssuedToken,
  MAX_TOKENS,
  type NewToken,
  SERVER_NAME,
  TOKEN_BYTES,
  TOKEN_PREFIX,
  type Token,
} from "../core/access-tokens.js";
import { changesTasks } from "../core/callers.js";
import { Refusal } from "../core/errors.js";
import { clip } from "../core/text.js";
import type { Access } from "./access.js";
import { lock } from "./dialect.js";
import type { TokenTables } from "./token-tables.js";

export interface TokenRecord extends Token {
  id: string;
}

const hashOf = (secret: string) => createHash("sha256").update(secret).digest("hex");

export class TokenStore {
  constructor(private readonly access: Access) {}

  async add(request: NewToken): Promise<IssuedToken> {
    const { name, role = "user", user = name, expiresAt } = request;
    const { approves = changesTasks(role) ? "api" : "nowhere" } = request;
    if (name === SERVER_NAME) throw new Refusal("invalid", `name: "${name}" stands for the server's own token.`);
    if (!changesTasks(role) && approves !== "nowhere")
      throw new Refusal("invalid", `approves: a ${role} token cannot approve.`);
    if (hasExpired(request)) throw new Refusal("invalid", "expiresAt: that time has passed.");
    const token = TOKEN_PREFIX + randomBytes(TOKEN_BYTES).toString("hex");
    const row = {
      ...{ id: randomBytes(8).toString("hex"), hash: hashOf(token), name, role, user_name: user, approves },
      created_at: new Date().toISOString(),
      expires_at: expiresAt === undefined ? null : new Date(expiresAt).toISOString(),
    };
    await this.access.write(async (db) => {
      await lock(db, "tokens");
      const taken = await db.selectFrom("tokens").select("name").execute();
      if (taken.some((each) => each.name === name))
        throw new Refusal("conflict", `There is a token named ${name}. Revoke it, or choose another name.`);
      if (taken.length >= MAX_TOKENS) throw new Refusal("conflict", `There are ${MAX_TOKENS} tokens. Revoke some.`);
      await db.insertInto("tokens").values(row).execute();
    });
    return { ...toToken(row), token };
  }

  /** By name, with those that have expired. */
  async list(): Promise<Token[]> {
    return (await this.access.db.selectFrom("tokens").selectAll().orderBy("name").execute()).map(toToken);
  }

  withSecret(secret: string): Promise<TokenRecord | undefined> {
    return this.findValid("hash", hashOf(secret));
  }

  withId(id: string): Promise<TokenRecord | undefined> {
    return this.findValid("id", id);
  }

  /** It was revoked or has expired. No id stands for the server's own token. */
  async hasEnded(id: string | undefined): Promise<boolean> {
    return id !== undefined && !(await this.withId(id));
  }

  async named(name: string): Promise<TokenRecord> {
    const found = await this.findValid("name", name);
    if (!found) throw new Refusal("not_found", `${noSuchToken(name)}, or it has expired.`);
    return found;
  }

  remove(name: string): Promise<void> {
    return this.access.write(async (db) => {
      const [gone] = await db.deleteFrom("tokens").where("name", "=", name).returning("id").execute();
      if (!gone) throw new Refusal("not_found", `${noSuchToken(name)}.`);
      await db.deleteFrom("sign_ins").where("token_id", "=", gone.id).execute();
    });
  }

  private async findValid(column: "id" | "hash" | "name", value: string): Promise<TokenRecord | undefined> {
    const row = await this.access.db.selectFrom("tokens").selectAll().where(column, "=", value).executeTakeFirst();
    const found = row && { ...toToken(row), id: row.id };
    return found && !hasExpired(found) ? found : undefined;
  }
}

const noSuchToken = (name: string) =>
  `There is no token named ${JSON.stringify(clip(name.replace(ANY_TOKEN, "[redacted]"), 100))}`;

function toToken({ name, role, user_name, approves, created_at, expires_at }: TokenTables["tokens"]): Token {
  return { name, role, user: user_name, approves, createdAt: created_at, expiresAt: expires_at ?? undefined };
}
