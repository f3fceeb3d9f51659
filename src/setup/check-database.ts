import { sql } from "kysely";
import type { Found } from "../core/findings.js";

/** The database of a cluster. */
export async function checkDatabase(url: string): Promise<Found[]> {
  const { openPostgres } = await import("../store/postgres.js");
  const db = await openPostgres(url);
  try {
    const { rows } = await sql<{ name: string; setting: string }>`select name, setting from pg_settings
      where name in ('server_version', 'fsync', 'synchronous_commit')`.execute(db);
    const version = rows.find(({ name }) => name === "server_version")?.setting.split(" ")[0];
    const risks = rows.filter(({ setting }) => setting === "off");
    return [
      ["ok", `PostgreSQL ${version} at ${db.connections.place}`],
      ...risks.map(({ name }): Found => ["warning", `${name} is off, so a crash can lose accepted work. Turn it on.`]),
    ];
  } finally {
    await db.destroy();
  }
}
