import { sha256 } from "../computer/hash.js";
import type { TaskRecord } from "../core/task-record.js";
import type { Journal } from "../store/journal.js";
import type { TaskChange } from "../store/task-change.js";

const MAX_REMEMBERED = 200;

const digestOf = (notice: string) => sha256(notice).slice(0, 8);

/** Gives the notices that the task has not had yet. */
export function tellOnce(change: TaskChange, thread: string, notices: string[]): void {
  const { state } = change.task;
  for (const notice of notices) {
    if (state.told.includes(digestOf(notice))) continue;
    state.told = [...state.told, digestOf(notice)].slice(-MAX_REMEMBERED);
    change.notice(thread, notice);
  }
}

/** The same in a transaction of its own, which is spared where nothing is new. */
export async function tell(journal: Journal, task: TaskRecord, thread: string, notices: string[]): Promise<void> {
  if (notices.every((notice) => task.state.told.includes(digestOf(notice)))) return;
  await journal.change(task.id, (change) => tellOnce(change, thread, notices));
}
