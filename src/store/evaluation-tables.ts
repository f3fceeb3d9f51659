import type { Kysely } from "kysely";
import type { Evaluation, Trial } from "../core/evals.js";
import { required } from "./columns.js";

/** Bodies are JSON. */
export interface EvaluationTables {
  evaluations: { id: string; status: Evaluation["status"]; ended_at: string | null; body: string };
  /** Apart from their evaluation, because they hold files. */
  evaluation_cases: { evaluation_id: string; position: number; body: string };
  /** A trial has a row once it has begun. Its task may be deleted, so that is no foreign key. */
  trials: { evaluation_id: string; position: number; state: Trial["state"]; body: string };
}

export async function createEvaluationTables<Schema>(db: Kysely<Schema>): Promise<void> {
  const tableOfEvaluation = (name: string) =>
    db.schema
      .createTable(name)
      .addColumn("evaluation_id", "text", (column) => column.notNull().references("evaluations.id").onDelete("cascade"))
      .addColumn("position", "integer", required)
      .addPrimaryKeyConstraint(`${name}_key`, ["evaluation_id", "position"]);
  const statements = [
    db.schema
      .createTable("evaluations")
      .addColumn("id", "text", (column) => column.primaryKey())
      .addColumn("status", "text", required)
      .addColumn("ended_at", "text")
      .addColumn("body", "text", required),
    db.schema.createIndex("evaluations_by_status").on("evaluations").columns(["status", "id"]),
    tableOfEvaluation("evaluation_cases").addColumn("body", "text", required),
    tableOfEvaluation("trials").addColumn("state", "text", required).addColumn("body", "text", required),
    db.schema.createIndex("trials_by_state").on("trials").columns(["state", "evaluation_id", "position"]),
  ];
  for (const statement of statements) await statement.execute();
}
