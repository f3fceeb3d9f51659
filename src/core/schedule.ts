// The public shapes of a schedule.
import type { NewTask } from "./task.js";

export interface NewSchedule {
  cron?: string;
  /** Such as "30s" or "15m". */
  every?: string;
  timezone?: string;
  task: NewTask;
  /** Each run begins with the files that the last one left. */
  keepWorkspace?: boolean;
}

export interface Schedule extends NewSchedule {
  id: string;
}
