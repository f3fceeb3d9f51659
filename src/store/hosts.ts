// Which host of a cluster holds each task's folder.
import { type Placement, UNPLACED_EPOCH } from "../core/placement.js";
import type { TaskStatus } from "../core/task.js";
import type { Access } from "./access.js";

export interface StoredPlacement extends Placement {
  /** Until then, what the host has of the task is stale or incomplete. */
  isRestored: boolean;
  status: TaskStatus;
}

/** By task. One that is gone, or that no worker has taken up, has none. */
export async function placementsOf({ db }: Access, taskIds: string[]): Promise<Map<string, StoredPlacement>> {
  const rows = await db
    .selectFrom("placements")
    .innerJoin("tasks", "tasks.id", "task_id")
    .select(["task_id", "host", "epoch", "is_restored", "status"])
    .where("task_id", "in", taskIds)
    .execute();
  return new Map(rows.map(({ task_id, is_restored, ...row }) => [task_id, { ...row, isRestored: is_restored === 1 }]));
}

export async function storedPlacementOf(access: Access, taskId: string): Promise<StoredPlacement | undefined> {
  return (await placementsOf(access, [taskId])).get(taskId);
}

/** The host whose folder is the task's workspace. Where there is none, the last snapshot is. */
export async function placementOf(access: Access, taskId: string): Promise<Placement | undefined> {
  const found = await storedPlacementOf(access, taskId);
  return found?.isRestored ? { host: found.host, epoch: found.epoch } : undefined;
}

/** Raises the epoch. `access` is that of a change to the task. */
export function placeOn({ db }: Access, taskId: string, host: string): Promise<Placement> {
  return db
    .insertInto("placements")
    .values({ task_id: taskId, host, epoch: UNPLACED_EPOCH + 1, is_restored: 0 })
    .onConflict((conflict) =>
      conflict.column("task_id").doUpdateSet((eb) => ({ host, epoch: eb("placements.epoch", "+", 1), is_restored: 0 })),
    )
    .returning(["host", "epoch"])
    .executeTakeFirstOrThrow();
}

export async function markRestored({ db }: Access, taskId: string): Promise<void> {
  await db.updateTable("placements").set({ is_restored: 1 }).where("task_id", "=", taskId).execute();
}
