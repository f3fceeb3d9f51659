// A cluster's database. Import it with `import()`, so that a single machine does not load `pg`.
import {
  type ColumnDefinitionNode,
  DataTypeNode,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type PrimitiveValueListNode,
  RawNode,
  sql,
} from "kysely";
import { codeOf, messageOf, rootCause, SetupError } from "../core/errors.js";
import { lock } from "./dialect.js";
import { COMMITS_TABLE, PostgresDriver } from "./postgres-driver.js";
import { Connections, type Pace } from "./postgres-pool.js";

const OLDEST_VERSION = 14;

/** As SQLite has them: text sorts by its bytes whatever the locale, and an integer has 64 bits. */
const COLUMN_TYPES: Record<string, string> = { text: 'text collate "C"', integer: "bigint", blob: "bytea" };

class Compiler extends PostgresQueryCompiler {
  protected override visitColumnDefinition(node: ColumnDefinitionNode): void {
    const type = DataTypeNode.is(node.dataType) && COLUMN_TYPES[node.dataType.dataType];
    super.visitColumnDefinition(type ? { ...node, dataType: RawNode.createWithSql(type) } : node);
  }

  /** SQLite takes `in ()`. */
  protected override visitPrimitiveValueList(node: PrimitiveValueListNode): void {
    if (node.values.length > 0) super.visitPrimitiveValueList(node);
    else this.append("(select null where false)");
  }
}

/** While the database is away, whatever is asked of it throws `Unavailable`. */
export class Postgres<Schema> extends Kysely<Schema> {
  private waiting?: Postgres<Schema>;

  constructor(
    readonly connections: Connections,
    waits = false,
  ) {
    super({
      dialect: {
        createAdapter: () => new PostgresAdapter(),
        createDriver: () => new PostgresDriver(connections, waits),
        createIntrospector: (db) => new PostgresIntrospector(db),
        createQueryCompiler: () => new Compiler(),
      },
    });
  }

  /** On the same connections. A select, and the beginning and the outcome of a transaction, wait for the database. */
  patient(): Postgres<Schema> {
    this.waiting ??= new Postgres(this.connections, true);
    return this.waiting;
  }
}

export async function openPostgres<Schema>(url: string, pace: Pace = "brisk"): Promise<Postgres<Schema>> {
  const connections = new Connections(url, pace);
  const db = new Postgres<Schema>(connections);
  try {
    await prepare(db);
    return db;
  } catch (error) {
    await connections.close();
    throw unusable(db, error);
  }
}

export function unusable<Schema>({ connections }: Postgres<Schema>, error: unknown): SetupError {
  const cause = rootCause(error);
  return new SetupError(
    `Cannot use PostgreSQL at ${connections.place} (${messageOf(cause) || codeOf(cause)}). ${adviceFor(cause)}`,
  );
}

class Unfit extends Error {
  constructor(
    message: string,
    readonly advice: string,
  ) {
    super(message);
  }
}

function adviceFor(error: unknown): string {
  if (error instanceof Unfit) return error.advice;
  const code = codeOf(error) ?? "";
  if (/password must be a string/.test(messageOf(error))) return "Add the password to TENAX_DATABASE_URL.";
  if (/SSL|certificate|no encryption/.test(messageOf(error)))
    return "Correct sslmode, or sslrootcert, in TENAX_DATABASE_URL.";
  if (code.startsWith("28") || /password/.test(messageOf(error)))
    return "Correct the user and the password in TENAX_DATABASE_URL.";
  if (code === "3D000") return "Create the database, or correct its name in TENAX_DATABASE_URL.";
  if (code === "42501" || code === "3F000") return "Make the user of TENAX_DATABASE_URL the owner of the database.";
  if (code === "42P07" || code === "42703") return "Give Tenax a database that no other program uses.";
  return "Start it, or correct TENAX_DATABASE_URL.";
}

async function prepare<Schema>(db: Postgres<Schema>): Promise<void> {
  const { rows } = await sql<{ encoding: string; version: number; isReadOnly: boolean; isNew: boolean }>`
    select current_setting('server_encoding') as encoding, current_setting('server_version_num')::int / 10000 as version,
      current_setting('transaction_read_only')::bool as "isReadOnly", to_regclass('commits') is null as "isNew"
  `.execute(db);
  for (const { encoding, version, isReadOnly, isNew } of rows) {
    if (version < OLDEST_VERSION) throw new Unfit(`it is version ${version}`, `Use ${OLDEST_VERSION} or later.`);
    if (encoding !== "UTF8")
      throw new Unfit(`its encoding is ${encoding}`, "Create a database with `createdb -E UTF8 -T template0`.");
    if (isReadOnly) throw new Unfit("it is read-only", "Set TENAX_DATABASE_URL to the primary server.");
    if (isNew) await createCommits(db);
  }
  await sql`delete from commits where id in (
    select id from commits where at < now() - interval '30 days' for update skip locked)`.execute(db);
}

/** By hand, because the driver's own transactions need this table. */
function createCommits<Schema>(db: Postgres<Schema>): Promise<void> {
  return db.connection().execute(async (one) => {
    await sql`begin`.execute(one);
    await lock(one, "migration");
    await sql.raw(COMMITS_TABLE).execute(one);
    await sql`commit`.execute(one);
  });
}
