// Transactions whose outcome is known even when the answer to the commit is lost.
import { randomUUID } from "node:crypto";
import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from "kysely";
import { Unavailable, Unconfirmed } from "../core/errors.js";
import type { Connections, Session } from "./postgres-pool.js";

/**
 * Each transaction first writes its number in a row that no other is using. Whoever then gets that row's lock sees
 * whether it committed. `pg_xact_status` cannot tell: after a crash, another transaction may be given the same id.
 */
export const COMMITS_TABLE = `create table if not exists commits (
  id uuid primary key, number bigint not null, at timestamptz not null default now()) with (fillfactor = 30)`;

/** How long someone who does not wait for the database still asks what became of a commit. */
const ASK_MS = 5000;

interface Receipt {
  id: string;
  number: number;
}

export class PostgresDriver implements Driver {
  private readonly spare: Receipt[] = [];

  constructor(
    private readonly connections: Connections,
    private readonly waits: boolean,
  ) {}

  async init(): Promise<void> {}

  async acquireConnection(): Promise<Connection> {
    return new Connection(this.connections, this.waits);
  }

  async beginTransaction(connection: Connection): Promise<void> {
    const { id, number } = this.spare.pop() ?? { id: randomUUID(), number: 0 };
    await connection.repeatable(`begin; insert into commits values ('${id}', ${number + 1})
      on conflict (id) do update set number = excluded.number, at = excluded.at`);
    connection.receipt = { id, number: number + 1 };
  }

  async commitTransaction(connection: Connection): Promise<void> {
    const { receipt } = connection;
    try {
      const { command } = await connection.query("commit");
      if (command !== "COMMIT") throw new Error("The transaction went on after a statement had failed.");
    } catch (error) {
      if (!(error instanceof Unavailable && receipt && (await this.hasCommitted(receipt)))) throw error;
    }
    this.end(connection);
  }

  async rollbackTransaction(connection: Connection): Promise<void> {
    // A connection that is lost has been rolled back, or soon will be. Until then its row is locked.
    await connection.query("rollback").then(
      () => this.end(connection),
      () => connection.session?.drop(),
    );
  }

  async releaseConnection(connection: Connection): Promise<void> {
    connection.session?.release();
  }

  destroy(): Promise<void> {
    return this.connections.close();
  }

  private end(connection: Connection): void {
    if (connection.receipt) this.spare.push(connection.receipt);
    connection.receipt = undefined;
  }

  private async hasCommitted({ id, number }: Receipt): Promise<boolean> {
    const ask = async () => {
      const session = await this.connections.take();
      const text = "insert into commits values ($1, 0) on conflict (id) do update set at = now() returning number";
      const { rows } = await session.query<Receipt>(text, [id]).finally(() => session.release());
      return rows[0]?.number === number;
    };
    return this.connections.persist(ask, this.waits ? undefined : Date.now() + ASK_MS).catch((cause) => {
      throw new Unconfirmed("The database went away before it confirmed the change, which may have been stored.", {
        cause,
      });
    });
  }
}

class Connection implements DatabaseConnection {
  session?: Session;
  /** While a transaction is under way. */
  receipt?: Receipt;

  constructor(
    private readonly connections: Connections,
    private readonly waits: boolean,
  ) {}

  async executeQuery<Row>({ sql, parameters, query }: CompiledQuery): Promise<QueryResult<Row>> {
    const isLoneRead = !this.session && query.kind === "SelectQueryNode";
    const { rows = [], rowCount } = await (isLoneRead ? this.repeatable(sql, parameters) : this.query(sql, parameters));
    return { rows: rows as Row[], numAffectedRows: BigInt(rowCount ?? 0) };
  }

  streamQuery(): never {
    throw new Error("Read in pages instead of streaming.");
  }

  async query(text: string, values?: readonly unknown[]) {
    this.session ??= await this.connections.take();
    return this.session.query(text, values);
  }

  /** For a first statement that may be sent again, on another connection. */
  repeatable(text: string, values?: readonly unknown[]) {
    const attempt = () =>
      this.query(text, values).catch((error) => {
        this.session?.drop();
        this.session = undefined;
        throw error;
      });
    return this.waits ? this.connections.persist(attempt) : attempt();
  }
}
