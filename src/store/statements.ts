// The statements that every turn runs. Building one takes longer than running it, so each is built once.
import type { Compilable, CompiledQuery, Kysely, QueryResult } from "kysely";
import type { ThreadRef } from "../core/entries.js";
import { isPostgres } from "./dialect.js";
import type { Schema } from "./schema.js";

type Db = Kysely<Schema>;

class Blank {
  constructor(readonly name: string) {}
}

/** `build` must use its values only as parameters, each by its name. */
function statement<Values extends object, Row>(build: (db: Db, values: Values) => Compilable<Row>) {
  const built = new WeakMap<object, CompiledQuery<Row>>();
  return (db: Db, values: Values): Promise<QueryResult<Row>> => {
    const { adapter } = db.getExecutor();
    const blanks = () => Object.fromEntries(Object.keys(values).map((name) => [name, new Blank(name)])) as Values;
    const query = built.get(adapter) ?? build(db, blanks()).compile();
    built.set(adapter, query);
    const parameters = query.parameters.map((each) =>
      each instanceof Blank ? values[each.name as keyof Values] : each,
    );
    return db.executeQuery({ ...query, parameters });
  };
}

export const tasksIn = (db: Db) =>
  db
    .selectFrom("tasks")
    .innerJoin("requests", "requests.task_id", "tasks.id")
    .select(["id", "status", "state", "spec", "last_event", "inbox_last", "inbox_woken"]);

export const entriesIn = (db: Db, { taskId, thread }: ThreadRef) =>
  db
    .selectFrom("entries")
    .select(["turn", "kind", "position", "body"])
    .where("task_id", "=", taskId)
    .where("thread", "=", thread);

export const selectTask = statement((db, { id }: { id: string }) => tasksIn(db).where("id", "=", id));

/** A row that only refers to the task can still be added meanwhile. */
export const selectTaskToChange = statement((db, { id }: { id: string }) => {
  const task = tasksIn(db).where("id", "=", id);
  return isPostgres(db) ? task.forNoKeyUpdate("tasks") : task;
});

export const selectEntries = statement((db, { from, to, ...ref }: ThreadRef & { from: number; to: number }) =>
  entriesIn(db, ref)
    .where("turn", ">=", from)
    .where("turn", "<=", to)
    .orderBy("turn")
    .orderBy("kind")
    .orderBy("position"),
);

export const insertEntry = statement((db, row: Schema["entries"]) =>
  db
    .insertInto("entries")
    .values(row)
    .onConflict((conflict) => conflict.doNothing()),
);

const insertEvent = statement((db, row: Schema["events"]) => db.insertInto("events").values(row));

const EVENTS_A_STATEMENT = 1000;

/** On PostgreSQL a round trip takes longer than building a statement. */
export async function insertEvents(db: Db, rows: Schema["events"][]): Promise<void> {
  if (rows.length > 1 && isPostgres(db)) {
    for (let from = 0; from < rows.length; from += EVENTS_A_STATEMENT)
      await db
        .insertInto("events")
        .values(rows.slice(from, from + EVENTS_A_STATEMENT))
        .execute();
  } else for (const row of rows) await insertEvent(db, row);
}

/** Apart from the indexed columns, because to set one rewrites its index even if the value is the same. */
export const updateState = statement((db, { id, ...row }: Pick<Schema["tasks"], "id" | "state" | "last_event">) =>
  db.updateTable("tasks").set(row).where("id", "=", id),
);
