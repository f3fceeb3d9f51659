// Schedules as the home keeps them: a folder for each. These files are the truth, and Temporal is made to follow them.

import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ignoring, Refusal } from "../core/errors.js";
import type { Schedule, ScheduledRun } from "../core/schedule.js";
import { redactedJson } from "../core/secrets.js";
import type { NewTask } from "../core/task.js";
import { clip } from "../core/text.js";
import type { Home } from "../settings/home.js";
import { lockWithin } from "../store/sqlite.js";
import type { OpenHome } from "./open-home.js";
import type { Requester } from "./permissions.js";

const ID = /^s-[a-z\d]+$/;
const RECORD = "schedule.json";
const INPUTS = "inputs.json";
/** The holder may be copying a large workspace. */
const LOCK_MS = 10 * 60_000;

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
  /** The folder with the kept workspace. */
  kept?: string;
}

export const noSuchSchedule = (id: string) =>
  new Refusal("not_found", `There is no schedule with the id ${JSON.stringify(clip(id, 100))}.`);

export class ScheduleStore {
  private readonly root: string;

  constructor(private readonly home: OpenHome) {
    this.root = home.settings.home.file("schedules");
  }

  path(id: string, name = ""): string {
    return join(this.root, id, name);
  }

  async add(record: ScheduleRecord, inputs: NewTask["files"] = []): Promise<void> {
    await mkdir(this.path(record.id), { recursive: true, mode: 0o700 });
    try {
      await this.write(record.id, INPUTS, JSON.stringify(inputs));
      await this.save(record);
    } catch (error) {
      await rm(this.path(record.id), { recursive: true, force: true });
      throw error;
    }
  }

  ids(): Promise<string[]> {
    return idsIn(this.home.settings.home);
  }

  async load(id: string): Promise<ScheduleRecord> {
    const text =
      ID.test(id) && (await readFile(this.path(id, RECORD), "utf8").catch(ignoring("ENOENT", "ENAMETOOLONG")));
    if (text) return JSON.parse(text);
    throw noSuchSchedule(id);
  }

  async inputs(id: string): Promise<NewTask["files"]> {
    return JSON.parse(await readFile(this.path(id, INPUTS), "utf8"));
  }

  save(record: ScheduleRecord): Promise<void> {
    return this.write(record.id, RECORD, redactedJson(record, this.home.journal.redact));
  }

  /** One at a time for a schedule, across processes. What `use` changes, it saves. */
  async locked<T>(id: string, use: (record: ScheduleRecord) => Promise<T>): Promise<T> {
    await this.load(id);
    const unlock = await lock(this.home.settings.home, id);
    try {
      return await use(await this.load(id));
    } finally {
      unlock();
    }
  }

  remove(id: string): Promise<void> {
    return this.locked(id, async () => {
      await rm(this.path(id, RECORD));
      await rm(this.path(id), { recursive: true, force: true });
      await rm(lockOf(this.home.settings.home, id), { force: true });
    });
  }

  private async write(id: string, name: string, text: string): Promise<void> {
    const draft = this.path(id, `${name}.draft`);
    try {
      await writeFile(draft, text, { mode: 0o600, flush: true });
      await rename(draft, this.path(id, name));
    } finally {
      await rm(draft, { force: true });
    }
  }
}

async function idsIn(home: Home): Promise<string[]> {
  return ((await readdir(home.file("schedules")).catch(ignoring("ENOENT"))) ?? []).filter((name) => ID.test(name));
}

/** Apart from the folders that a backup copies: to close a file is to lose the process's lock on it. */
const lockOf = (home: Home, id: string) => home.file("locks", id);

async function lock(home: Home, id: string): Promise<() => void> {
  await mkdir(home.file("locks"), { recursive: true });
  const unlock = await lockWithin(lockOf(home, id), LOCK_MS);
  if (!unlock) throw new Refusal("conflict", `The schedule ${id} is busy. Try again.`);
  return unlock;
}

/** While `use` runs, no schedule's record parts from the kept workspace that it names. */
export async function withSchedulesAtRest<T>(home: Home, use: () => Promise<T>): Promise<T> {
  const unlocks: (() => void)[] = [];
  try {
    for (const id of (await idsIn(home)).sort()) unlocks.push(await lock(home, id));
    return await use();
  } finally {
    for (const unlock of unlocks) unlock();
  }
}
