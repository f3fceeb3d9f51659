import type { Kysely } from "kysely";

export type ChatTables = Record<never, never>;

export async function createChatTables<Schema>(_db: Kysely<Schema>): Promise<void> {}
