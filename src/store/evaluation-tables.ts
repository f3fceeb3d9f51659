import type { Kysely } from "kysely";

export type EvaluationTables = object;

export async function createEvaluationTables<Schema>(_db: Kysely<Schema>): Promise<void> {}
