import type { Kysely } from "kysely";

export type MemoryTables = object;

export async function createMemoryTables<Schema>(_db: Kysely<Schema>): Promise<void> {}
