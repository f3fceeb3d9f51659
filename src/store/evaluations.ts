import { setImmediate as nextTurn } from "node:timers/promises";
import type { Kysely } from "kysely";
import { Refusal } from "../core/errors.js";
import type { EvalCase } from "../core/evals.js";
import { hasEnded } from "../core/task.js";
import type { TaskRecord, TaskSpec } from "../core/task-record.js";
import type { EvaluationRecord, Grade, TrialRecord, TrialRef } from "../core/trials.js";
import { publicUsage } from "../core/usage.js";
import type { Access } from "./access.js";
import { lock } from "./dialect.js";
import type { Schema } from "./schema.js";

/** SQLite runs on the event loop, and cases hold files, so they are written and removed with turns between them. */
const CASES_A_TURN = 20;

export class EvaluationStore {
  constructor(private readonly access: Access) {}

  async create({ id, status, ...body }: EvaluationRecord, cases: EvalCase[]): Promise<void> {
    const { write, encode } = this.access;
    await write(async (db) => {
      await db
        .insertInto("evaluations")
        .values({ id, status, ended_at: null, body: encode(body) })
        .execute();
      for (const [position, each] of cases.entries()) {
        await db
          .insertInto("evaluation_cases")
          .values({ evaluation_id: id, position, body: encode(each) })
          .execute();
        if (position % CASES_A_TURN === 0) await nextTurn();
      }
    });
  }

  async load(id: string): Promise<EvaluationRecord> {
    const row = await this.access.db.selectFrom("evaluations").selectAll().where("id", "=", id).executeTakeFirst();
    if (!row) throw missing(id);
    return { id, status: row.status, ...JSON.parse(row.body), endedAt: row.ended_at ?? undefined };
  }

  /** Newest first: ids sort by time. */
  async ids(): Promise<string[]> {
    const rows = await this.access.db.selectFrom("evaluations").select("id").orderBy("id", "desc").execute();
    return rows.map(({ id }) => id);
  }

  /** Those that run, and cancelled ones whose trials have not all stopped. */
  async openIds(): Promise<string[]> {
    const { db } = this.access;
    const running = db.selectFrom("evaluations").select("id").where("status", "=", "running");
    const withTrials = db.selectFrom("trials").select("evaluation_id as id").where("state", "=", "running");
    return (await running.union(withTrials).execute()).map(({ id }) => id);
  }

  async caseAt(id: string, position: number): Promise<EvalCase> {
    const row = await this.access.db
      .selectFrom("evaluation_cases")
      .select("body")
      .where("evaluation_id", "=", id)
      .where("position", "=", position)
      .executeTakeFirst();
    if (!row) throw missing(id);
    return JSON.parse(row.body);
  }

  /** Unless it has ended. */
  async end(id: string, status: "completed" | "cancelled"): Promise<void> {
    await this.access.write((db) =>
      db
        .updateTable("evaluations")
        .set({ status, ended_at: new Date().toISOString() })
        .where("id", "=", id)
        .where("status", "=", "running")
        .execute(),
    );
  }

  async remove({ id, cases }: Pick<EvaluationRecord, "id" | "cases">): Promise<void> {
    await this.access.write(async (db) => {
      const rows = db.deleteFrom("evaluation_cases").where("evaluation_id", "=", id);
      for (let end = CASES_A_TURN; end < cases.length; end += CASES_A_TURN) {
        await rows.where("position", "<", end).execute();
        await nextTurn();
      }
      await db.deleteFrom("evaluations").where("id", "=", id).execute();
    });
  }

  /** Those that have begun, in order. */
  async trials(id: string, state?: "running"): Promise<TrialRecord[]> {
    const all = this.access.db.selectFrom("trials").selectAll().where("evaluation_id", "=", id).orderBy("position");
    return (await (state ? all.where("state", "=", state) : all).execute()).map(toTrial);
  }

  async countBegun(id: string): Promise<number> {
    const row = await this.access.db
      .selectFrom("trials")
      .select((eb) => eb.fn.max("position").as("last"))
      .where("evaluation_id", "=", id)
      .executeTakeFirst();
    return (row?.last ?? -1) + 1;
  }

  async begin({ evaluationId, position }: TrialRef): Promise<TrialRecord> {
    const row = { evaluation_id: evaluationId, position, state: "running" as const, body: '{"faults":[]}' };
    await this.access.write((db) => db.insertInto("trials").values(row).execute());
    return toTrial(row);
  }

  /** Nothing once it has ended. */
  running(ref: TrialRef): Promise<TrialRecord | undefined> {
    return runningIn(this.access.db, ref);
  }

  /** A trial that has ended stays as it is. */
  async update(ref: TrialRef, changes: Partial<TrialRecord>): Promise<void> {
    await this.access.write(async (db) => {
      await lock(db, `trial/${ref.evaluationId}/${ref.position}`);
      const trial = await runningIn(db, ref);
      if (!trial) return;
      const { evaluationId, position, state, ...body } = { ...trial, ...changes };
      await db
        .updateTable("trials")
        .set({ state, body: this.access.encode(body) })
        .where("evaluation_id", "=", evaluationId)
        .where("position", "=", position)
        .execute();
      if (state !== "running" && body.taskId) await closeSite(db, body.taskId);
    });
  }

  finish(ref: TrialRef, grade: Grade, task?: TaskRecord): Promise<void> {
    const ending = task && {
      taskId: task.id,
      status: hasEnded(task.status) ? task.status : undefined,
      usage: usageOf(task),
    };
    return this.update(ref, { ...grade, ...ending, stopped: undefined, judgements: undefined });
  }
}

const missing = (id: string) => new Refusal("not_found", `There is no evaluation with the id ${JSON.stringify(id)}.`);

async function runningIn(db: Kysely<Schema>, { evaluationId, position }: TrialRef): Promise<TrialRecord | undefined> {
  const row = await db
    .selectFrom("trials")
    .selectAll()
    .where("evaluation_id", "=", evaluationId)
    .where("position", "=", position)
    .executeTakeFirst();
  return row?.state === "running" ? toTrial(row) : undefined;
}

/** The task can be resumed after its trial, when some other program may have the site's port. */
async function closeSite(db: Kysely<Schema>, taskId: string): Promise<void> {
  const row = await db.selectFrom("requests").select("spec").where("task_id", "=", taskId).executeTakeFirst();
  const spec: TaskSpec | undefined = row && JSON.parse(row.spec);
  if (spec?.trial?.sitePort === undefined) return;
  delete spec.trial.sitePort;
  await db
    .updateTable("requests")
    .set({ spec: JSON.stringify(spec) })
    .where("task_id", "=", taskId)
    .execute();
}

function usageOf({ state }: TaskRecord): TrialRecord["usage"] {
  const { turns, inputTokens, outputTokens, usd, seconds } = publicUsage(state.meter);
  return { turns, inputTokens, outputTokens, usd, seconds };
}

function toTrial({ evaluation_id, position, state, body }: Schema["trials"]): TrialRecord {
  return { evaluationId: evaluation_id, position, state, ...JSON.parse(body) };
}
