// Schedules as they are stored. That is the truth, and Temporal is made to follow it.
import type { Workspace } from "../computer/workspace.js";
import { Refusal } from "../core/errors.js";
import type { Schedule, ScheduledRun } from "../core/schedule.js";
import type { NewTask } from "../core/task.js";
import { clip } from "../core/text.js";
import type { Requester } from "./permissions.js";

export const KEPT_PREFIX = "files-";

export interface RunRecord extends Pick<ScheduledRun, "taskId" | "scheduledAt"> {
  /** What it waited for when the next run was due. */
  supersededWhile?: string;
  /** How it ended, as of the last look, so that the task itself may be deleted. */
  ending?: Pick<ScheduledRun, "status" | "reason"> & { at: string };
}

export interface ScheduleRecord extends Omit<Schedule, "nextRunAt" | "lastRun" | "heldUp">, Requester {
  /** Every time up to this one has had its run, or will have none. */
  coveredUntil: number;
  lastRun?: RunRecord;
  /** Why the run that is due could not be made. */
  fault?: { since: number; reason: string };
  /** Of the latest run that gave one. */
  lastAnswer?: { scheduledAt: string; text: string };
  /** The name of the copy of the kept workspace. */
  kept?: string;
}

export const noSuchSchedule = (id: string) =>
  new Refusal("not_found", `There is no schedule with the id ${JSON.stringify(clip(id, 100))}.`);

export interface ScheduleStore {
  add(record: ScheduleRecord, inputs: NewTask["files"]): Promise<void>;
  ids(): Promise<string[]>;
  load(id: string): Promise<ScheduleRecord>;
  inputs(id: string): Promise<NewTask["files"]>;
  /** Only while it is locked. */
  save(record: ScheduleRecord): Promise<void>;
  /** One at a time for a schedule, across processes. What `use` changes, it saves. */
  locked<T>(id: string, use: (record: ScheduleRecord) => Promise<T>): Promise<T>;
  remove(id: string): Promise<void>;
  /** Stores a copy of a workspace under a name. */
  keep(id: string, name: string, workspace: Workspace): Promise<void>;
  hasCopy(id: string, name: string): Promise<boolean>;
  copyTo(id: string, name: string, folder: string): Promise<void>;
  dropCopies(id: string, but: string | undefined): Promise<void>;
}
