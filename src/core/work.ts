// Which piece of a task's work something belongs to, in terms that every process reads alike from the journal.
import { ROOT_THREAD } from "./entries.js";
import type { TaskEvent } from "./events.js";
import type { TaskStatus } from "./task.js";
import { agentNameOf, stepOf, type TaskRecord, type TaskState } from "./task-record.js";

/** A run lasts from a task's acceptance, or its reopening, to its end. A step's work is a part of one. */
export interface Work {
  taskId: string;
  agent: string;
  runBegan: string;
  step?: { id: string; thread: string; began: string };
}

/** A transaction on a task, once it is stored. */
export interface StoredChange {
  task: TaskRecord;
  events: TaskEvent[];
  before: Pick<TaskState, "began"> & { status: TaskStatus };
}

export function workOf(task: TaskRecord, thread: string, began = task.state.began): Work {
  const [id, stepBegan] = [stepOf(task, thread)?.id, began?.[thread]];
  return {
    taskId: task.id,
    agent: agentNameOf(task, thread),
    runBegan: began?.[ROOT_THREAD] ?? task.spec.createdAt,
    step: id !== undefined && stepBegan ? { id, thread, began: stepBegan } : undefined,
  };
}
