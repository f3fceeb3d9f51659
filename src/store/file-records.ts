import type { Kysely } from "kysely";
import type { RecordedSnapshot } from "../core/snapshot.js";
import type { Schema } from "./schema.js";

/** A file that a user wrote. On a cluster it lies over the snapshots until one of them has it. */
export interface FileWrite {
  /** The event that tells of it. */
  event: number;
  path: string;
  size: number;
  at: number;
  /** The name of its content among the task's objects. */
  object: string;
}

const NOW = 2 ** 31 - 1;

/** What the journal knows of the files of a cluster's task. */
export class FileRecords {
  constructor(
    private readonly db: Kysely<Schema>,
    private readonly taskId: string,
  ) {}

  /** The last that did not fail. With none, the workspace is empty. */
  async snapshot(atEvent = NOW): Promise<RecordedSnapshot> {
    const row = await this.db
      .selectFrom("snapshots")
      .select("body")
      .where("task_id", "=", this.taskId)
      .where("after_event", "<", atEvent)
      .where("body", "like", '%"id":%')
      .orderBy("after_event", "desc")
      .limit(1)
      .executeTakeFirst();
    return row ? JSON.parse(row.body) : { id: "" };
  }

  async writesAfter(event = 0, atEvent = NOW): Promise<FileWrite[]> {
    const rows = await this.db
      .selectFrom("file_writes")
      .select(["after_event", "body"])
      .where("task_id", "=", this.taskId)
      .where("after_event", ">=", event)
      .where("after_event", "<", atEvent)
      .orderBy("after_event")
      .execute();
    return rows.map(({ after_event, body }) => ({ ...JSON.parse(body), event: after_event + 1 }));
  }
}
