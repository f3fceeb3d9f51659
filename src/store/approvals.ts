// The record of who approved what.
import type { Approval, ApprovalPage, ApprovalQuery } from "../core/access-tokens.js";
import type { Access } from "./access.js";
import type { TaskChange } from "./task-change.js";

const PAGE = 100;

/** In the transaction of its `resolved` event, which must be the task's latest. */
export async function recordApproval(
  { access, task }: TaskChange,
  decision: Omit<Approval, "id" | "at" | "task" | "owner">,
): Promise<void> {
  const at = new Date();
  const id = `${at.getTime().toString(36).padStart(9, "0")}-${task.id}-${task.lastEvent}`;
  const { owner } = task.spec;
  const body = access.encode({ id, at: at.toISOString(), task: task.id, owner, ...decision } satisfies Approval);
  await access.db
    .insertInto("approvals")
    .values({ id, task_id: task.id, owner: owner ?? null, by_name: decision.by.name, body })
    .execute();
}

/** Newest first. With `owner`, only those of that user's tasks. */
export async function listApprovals(
  { db }: Access,
  { task, by, limit = PAGE, next }: ApprovalQuery,
  owner: string | undefined,
): Promise<ApprovalPage> {
  let query = db.selectFrom("approvals").select("body");
  if (owner !== undefined) query = query.where("owner", "=", owner);
  if (task) query = query.where("task_id", "=", task);
  if (by) query = query.where("by_name", "=", by);
  if (next) query = query.where("id", "<", next);
  const rows = await query
    .orderBy("id", "desc")
    .limit(limit + 1)
    .execute();
  const approvals = rows.slice(0, limit).map(({ body }): Approval => JSON.parse(body));
  return { approvals, next: rows.length > limit ? approvals.at(-1)?.id : undefined };
}
