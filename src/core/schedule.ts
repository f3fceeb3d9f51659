// The public shapes of a schedule, and what passes between its workflow and the worker.
import type { NewTask, TaskStatus } from "./task.js";

/** Each run has this label, with the schedule's id. */
export const SCHEDULE_LABEL = "schedule";
export const FIRING_WORKFLOW = "firing";

export interface NewSchedule {
  cron?: string;
  /** Such as "30s" or "15m". */
  every?: string;
  timezone?: string;
  task: NewTask;
  /** Each run begins with the files that the last one left. */
  keepWorkspace?: boolean;
}

export interface ScheduledRun {
  taskId: string;
  scheduledAt: string;
  status: TaskStatus | "deleted";
  reason?: string;
}

/** A time that brought no run, or a run that was cancelled to make way for the next. */
export interface Lapse {
  count: number;
  lastAt: string;
  reason: string;
}

export interface Schedule extends Required<Pick<NewSchedule, "timezone" | "keepWorkspace">> {
  id: string;
  cron?: string;
  every?: string;
  task: Omit<NewTask, "files">;
  /** The user whose tasks its runs are. */
  owner?: string;
  createdAt: string;
  paused: boolean;
  /** Absent while it is paused. In the past where a run is still to catch up. */
  nextRunAt?: string;
  /** Why a run that is due has not started. */
  heldUp?: string;
  runs: number;
  lastRun?: ScheduledRun;
  skipped?: Lapse;
  superseded?: Lapse;
}

export interface ScheduleActivities {
  /** Starts the run that is due, if one is. `at` is Temporal's clock. */
  fire(input: { scheduleId: string; at: number }): Promise<"done" | "wait">;
}
