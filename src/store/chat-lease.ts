// A bot has one connection, so of the processes that share a journal, one holds each chat service.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { codeOf } from "../core/errors.js";
import type { Access } from "./access.js";

const LEASE_MS = 15_000;
export const RENEW_MS = LEASE_MS / 3;

export class ChatLease {
  private readonly holder = randomUUID();

  constructor(
    private readonly access: Access,
    private readonly service: string,
  ) {}

  /** Takes it or renews it. Gives the time until which it is held, or nothing if another process has it. */
  hold(): Promise<number | undefined> {
    const { service, holder } = this;
    return this.access.write(async (db) => {
      const held = await db.selectFrom("chat_leases").selectAll().where("service", "=", service).executeTakeFirst();
      const isOthers = held && held.holder !== holder && Date.parse(held.expires_at) > Date.now();
      if (isOthers && !(held.host === hostname() && hasDied(held.pid))) return undefined;
      const until = Date.now() + LEASE_MS;
      const row = { service, holder, host: hostname(), pid: process.pid, expires_at: new Date(until).toISOString() };
      const { holder: was, expires_at } = held ?? row;
      // Of two that saw the same row, only the first replaces it.
      const won = await db
        .insertInto("chat_leases")
        .values(row)
        .onConflict((conflict) =>
          conflict
            .column("service")
            .doUpdateSet(row)
            .where("chat_leases.holder", "=", was)
            .where("chat_leases.expires_at", "=", expires_at),
        )
        .returning("holder")
        .executeTakeFirst();
      return won && until;
    });
  }

  async release(): Promise<void> {
    await this.access.write((db) => db.deleteFrom("chat_leases").where("holder", "=", this.holder).execute());
  }
}

function hasDied(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
