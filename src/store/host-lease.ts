// A worker's proof that its host is alive, and its view of the others'. Only PostgreSQL runs these statements.
import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { Access } from "./access.js";

const NOW = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::float8`;
const LONGEST_RENEWAL_MS = 1000;
const FORGOTTEN_AFTER_MS = 24 * 3600_000;

/** A `silent` host has missed renewals, and cannot be called dead yet. */
export type Standing = "alive" | "silent" | "dead";

export class HostLease {
  private readonly worker = randomUUID();
  readonly renewalMs: number;
  /** After a gap this long, the fault may have been everybody's. */
  private readonly gapMs: number;

  constructor(
    private readonly access: Access,
    readonly host: string,
    private readonly lengthMs: number,
  ) {
    this.renewalMs = Math.min(lengthMs / 6, LONGEST_RENEWAL_MS);
    this.gapMs = lengthMs / 2;
  }

  /** One statement, so that a worker which freezes holds no lock. */
  async renew(): Promise<void> {
    const { worker, host, lengthMs, gapMs } = this;
    const times = { renewed_at: NOW, expires_at: sql<number>`${NOW} + ${lengthMs}` };
    const steady_since = sql<number>`case when ${NOW} - host_leases.renewed_at > ${gapMs}
      then ${NOW} else host_leases.steady_since end`;
    await this.access.db
      .insertInto("host_leases")
      .values({ worker, host, ...times, steady_since: NOW })
      .onConflict((conflict) => conflict.column("worker").doUpdateSet({ ...times, steady_since }))
      .execute();
  }

  /** True if it was the last of the host's workers. */
  async release(): Promise<boolean> {
    const { db } = this.access;
    await db.deleteFrom("host_leases").where("worker", "=", this.worker).execute();
    const others = db.selectFrom("host_leases").select("worker").where("host", "=", this.host);
    return !(await others.where("expires_at", ">", NOW).executeTakeFirst());
  }

  /** Drops what workers that were killed long ago have left. */
  async forgetOld(): Promise<void> {
    const longAgo = sql<number>`${NOW} - ${FORGOTTEN_AFTER_MS}`;
    await this.access.db.deleteFrom("host_leases").where("expires_at", "<", longAgo).execute();
  }

  /**
   * An outage of the database or of Temporal lets every lease run out, and an upgrade ends them all. So only a worker that has itself been renewing
   * for a whole lease calls another host dead: by then, that one has had the same chance.
   */
  async standingOf(host: string, { db }: Access = this.access): Promise<Standing> {
    const leases = await db
      .selectFrom("host_leases")
      .selectAll()
      .select(NOW.as("now"))
      .where((eb) => eb("host", "=", host).or("worker", "=", this.worker))
      .execute();
    const theirs = leases.filter((lease) => lease.host === host);
    if (theirs.some(({ now, renewed_at }) => now - renewed_at < 2 * this.renewalMs)) return "alive";
    const own = leases.find(({ worker }) => worker === this.worker);
    const isSteady = own && own.now - own.renewed_at < this.gapMs && own.now - own.steady_since >= this.lengthMs;
    return isSteady && theirs.every(({ now, expires_at }) => expires_at < now) ? "dead" : "silent";
  }
}
