// Connections to PostgreSQL that fail, and never hang, when it is away.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { codeOf, messageOf, Unavailable } from "../core/errors.js";
import { waitAtMost } from "../core/time-limit.js";
import { placeOf } from "./dialect.js";

/** `slow` is for a migration or a copy, whose statements may take any time. */
export type Pace = "brisk" | "slow";

const LIMITS = {
  brisk: { statementMs: 20_000, idleMs: 10_000 },
  slow: { statementMs: 0, idleMs: 120_000 },
};
const POOL_SIZE = 10;
const CONNECT_MS = 10_000;
/** How long after its own time limit the server is still expected to answer. */
const GRACE_MS = 5000;
const RETRY_MS = 250;
/** The connection broke, resources ran out, the server is stopping, a time limit passed, or it is now a standby. */
const PASSING = /^(08|53|57|58|25P03|25006)/;

const { INT8, NUMERIC } = pg.types.builtins;
const types = new pg.TypeOverrides();
for (const type of [INT8, NUMERIC]) types.setTypeParser(type, Number);

/** PostgreSQL's text cannot hold NUL. Free text is JSON, which has none, so this meets only names and keys. */
const withoutNul = (value: unknown) => (typeof value === "string" ? value.replaceAll("\0", "\u2400") : value);

export class Connections {
  readonly place: string;
  private readonly config: pg.ClientConfig;
  private readonly pool: pg.Pool;
  private readonly prepared = new WeakSet<pg.Client>();
  private readonly clients = new Set<pg.Client>();
  private isClosed = false;

  constructor(
    url: string,
    private readonly pace: Pace,
  ) {
    this.place = placeOf(url);
    this.config = {
      connectionString: url,
      fallback_application_name: "tenax",
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
      types,
    };
    this.pool = new pg.Pool({ ...this.config, max: POOL_SIZE, idleTimeoutMillis: 60_000, allowExitOnIdle: true });
    this.pool.on("connect", (client) => this.watch(client as pg.PoolClient & pg.Client));
    // The pool drops an idle connection that breaks.
    this.pool.on("error", () => {});
  }

  /** One of the pool's. */
  async take(): Promise<Session> {
    const client = (await this.pool.connect().catch((error) => this.fail(error))) as pg.PoolClient & pg.Client;
    return this.sessionOn(client, (isBroken) => client.release(isBroken));
  }

  /** One apart from the pool, for as long as it lasts. */
  async open(): Promise<Session> {
    const client = new pg.Client(this.config);
    this.watch(client);
    await client.connect().catch((error) => this.fail(error));
    return this.sessionOn(client, (isBroken) => isBroken || client.end().catch(() => {}));
  }

  /** Tries again while the database is away, up to the deadline. */
  async persist<T>(attempt: () => Promise<T>, deadline = Number.POSITIVE_INFINITY): Promise<T> {
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof Unavailable) || Date.now() > deadline) throw error;
        await sleep(RETRY_MS * (1 + Math.random()));
      }
    }
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    await waitAtMost(1000, this.pool.end());
    for (const client of this.clients) cut(client);
  }

  private watch(client: pg.Client): void {
    this.clients.add(client);
    // Its next statement reports the fault.
    client.on("error", () => {}).on("end", () => this.clients.delete(client));
  }

  private async sessionOn(client: pg.Client, release: (isBroken: boolean) => void): Promise<Session> {
    const { statementMs, idleMs } = LIMITS[this.pace];
    const session = new Session(client, release, statementMs && statementMs + GRACE_MS, (error) => this.fail(error));
    if (this.prepared.has(client)) return session;
    // The second and third free the locks of a process that is frozen or cut off.
    await session
      .query(`set statement_timeout = ${statementMs}; set idle_in_transaction_session_timeout = ${idleMs};
        set tcp_user_timeout = ${2 * idleMs}; set default_transaction_isolation = 'read committed'; set jit = off`)
      .catch((error) => {
        session.drop();
        throw error;
      });
    this.prepared.add(client);
    return session;
  }

  private fail(cause: unknown): never {
    if (this.isClosed) throw new Error("The database has been closed.");
    throw new Unavailable(`The database is not available (${messageOf(cause) || codeOf(cause)}).`, { cause });
  }
}

/** A polite end would wait for a server that may never answer. */
const cut = (client: pg.Client, why?: Error) => void client.connection.stream.destroy(why);

/** One connection, while someone has it. */
export class Session {
  private isReleased = false;

  constructor(
    readonly client: pg.Client,
    private readonly giveBack: (isBroken: boolean) => void,
    private readonly silenceMs: number,
    private readonly fail: (cause: unknown) => never,
  ) {}

  async query<Row extends object>(text: string, values: readonly unknown[] = []): Promise<pg.QueryResult<Row>> {
    if (this.isReleased) this.fail(new Error("the connection was lost"));
    const giveUp = () => cut(this.client, new Error("it did not answer in time"));
    const timer = this.silenceMs > 0 ? setTimeout(giveUp, this.silenceMs) : undefined;
    try {
      return await this.client.query<Row>(text, values.map(withoutNul));
    } catch (error) {
      const isAboutStatement =
        error instanceof pg.DatabaseError
          ? error.severity !== "FATAL" && !PASSING.test(error.code ?? "")
          : error instanceof TypeError;
      if (isAboutStatement) throw error;
      this.drop();
      return this.fail(error);
    } finally {
      clearTimeout(timer);
    }
  }

  release(isBroken = false): void {
    if (!this.isReleased) this.giveBack(isBroken);
    this.isReleased = true;
  }

  /** The server rolls back whatever was under way on it. */
  drop(): void {
    if (!this.isReleased) cut(this.client);
    this.release(true);
  }
}
