import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { SHELL_STATE, type TaskDirs } from "../computer/computer.js";
import { copyFolder, describeLeftOut, snapshotsOf, snapshotWorkspace } from "../computer/snapshots/snapshots.js";
import { TaskFiles } from "../computer/task-files.js";
import { ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { MAX_CALLS_PER_TURN } from "../core/limits.js";
import { SCHEDULE_LABEL } from "../core/schedule.js";
import type { Snapshot } from "../core/snapshot.js";
import { hasEnded, type NewTask, type TaskStatus } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import type { TaskChange } from "../store/task-change.js";
import { postMessage } from "./controls.js";
import { newTaskId } from "./create.js";
import type { OpenHome } from "./open-home.js";
import { takeOver } from "./take-over.js";

export interface ForkRequest extends Pick<NewTask, "labels" | "files"> {
  /** Default: the last one. */
  afterEvent?: number;
  prompt?: string;
}

interface Forker extends Pick<TaskRecord["spec"], "owner" | "budget"> {
  /** An "always" was given for one task, and to carry it over to another is to approve. */
  keepsGrants: boolean;
}

/** Stores a task that has another's conversation, plan and files as they were at an event, or else nothing. Gives its id. */
export async function forkTask(
  home: OpenHome,
  sourceId: string,
  request: ForkRequest,
  { owner, budget, keepsGrants }: Forker,
): Promise<string> {
  const { journal, settings, hostId } = home;
  const source = await journal.load(sourceId);
  const { afterEvent = source.lastEvent, prompt } = request;
  if (afterEvent < 1 || afterEvent > source.lastEvent) {
    throw new Refusal(
      "invalid",
      `afterEvent: the task has no event ${afterEvent}. Its events are 1 to ${source.lastEvent}.`,
    );
  }
  const { shortage } = journal.disk;
  if (shortage) throw new Refusal("no_room", `No fork was made. ${shortage}`);
  await snapshotAsHandedOver(home, sourceId);

  const id = newTaskId();
  const from = new TaskFiles(settings.home.tasksDir, sourceId);
  const to = new TaskFiles(settings.home.tasksDir, id);
  try {
    const leftOut = await copyFiles(home, source, afterEvent, from.dirs, to.dirs);
    await to.create();
    for (const { path, base64 } of request.files ?? []) await to.workspace.write(path, Buffer.from(base64, "base64"));
    const { status } = await journal.historyOf(sourceId).statusAt(afterEvent);
    const following = await journal.events(sourceId, afterEvent, MAX_CALLS_PER_TURN + 1);
    const unannounced = following.flatMap(({ event }) => (event.type === "tool_call" ? event.data.id : []));
    const forkedFrom = { task: sourceId, afterEvent };
    // A fork of a scheduled run is no run of the schedule.
    const { [SCHEDULE_LABEL]: _, ...labels } = { ...source.spec.labels, ...request.labels };
    const spec = {
      ...source.spec,
      labels,
      forkedFrom,
      owner,
      budget,
      chat: undefined,
      host: hostId,
      createdAt: new Date().toISOString(),
    };
    await journal.fork(id, spec, async (change) => {
      if (!keepsGrants) await change.forgetGrants();
      const lacking = leftOut ? ` Its files lack: ${leftOut}.` : "";
      change.notice(ROOT_THREAD, `Forked from the task ${sourceId} after its event ${afterEvent}.${lacking}`);
      await takeOver(change, { what: "forked", runsTheRest: false, unannounced });
      await setGoing(change, status, prompt);
    });
  } catch (error) {
    await to.remove();
    throw error;
  }
  return id;
}

/** A worker takes a task's first snapshot. This is for whoever needs it sooner. */
export async function snapshotAsHandedOver({ journal, settings }: OpenHome, taskId: string): Promise<void> {
  if (!(await journal.historyOf(taskId).isUntouched())) return;
  const snapshot = await snapshotWorkspace(
    new TaskFiles(settings.home.tasksDir, taskId).dirs,
    settings.sandbox.snapshots,
  );
  await journal.change(taskId, async (change) => {
    if (await change.historyOf(taskId).isUntouched()) await change.addSnapshot(snapshot, ROOT_THREAD, true);
  });
}

/** Gives what the workspace lacks. */
async function copyFiles(
  { journal }: OpenHome,
  source: TaskRecord,
  event: number,
  from: TaskDirs,
  to: TaskDirs,
): Promise<string | undefined> {
  const history = journal.historyOf(source.id);
  const snapshot = await history.snapshotAt(event);
  const snapshots = snapshotsOf(from);
  const kept = snapshot && "id" in snapshot && (await snapshots.has(snapshot.id)) ? snapshot : undefined;
  const move = { from: from.root, to: to.root };
  await mkdir(to.root);
  let leftOut = kept?.leftOut;
  // At the end of a task its files are there to be copied, whatever became of its snapshots.
  if (hasEnded(source.status) && event === source.lastEvent) {
    const begun = await history.effectsBegun();
    leftOut = describeLeftOut(await copyFolder(from.workspace, to.workspace, move));
    if (begun !== (await history.effectsBegun()))
      throw new Refusal("conflict", "The task went on while its files were copied. Fork it again.");
  } else if (kept) await snapshots.restore(kept.id, to.workspace, move);
  else
    throw new Refusal(
      "conflict",
      `The files of event ${event} are not known: ${whyNone(snapshot)}. Fork from another event, or from the last one once the task has ended.`,
    );
  if (kept) await snapshots.shareWith(snapshotsOf(to), kept.id);

  if (existsSync(from.baseline)) await copyFolder(from.baseline, to.baseline, move);
  // Installed packages live here, and nothing would install them again. They have no snapshots.
  const { state } = await history.pastAt(event, source.state);
  if (state.isSetUp || state.rootChanged || state.plan || state.verifiedBy)
    await copyFolder(from.scratch, to.scratch, move, new RegExp(`^${SHELL_STATE}$`));
  return leftOut;
}

function whyNone(snapshot: Snapshot | undefined): string {
  if (!snapshot) return "the task is older than Tenax's snapshots";
  if ("isOff" in snapshot) return "snapshots were turned off";
  return "fault" in snapshot ? `their snapshot failed (${snapshot.fault})` : "their snapshot was removed by retention";
}

/** A task that was complete stays so, unless there is more to do. One that had stopped short goes on, as if resumed. */
async function setGoing(change: TaskChange, statusThen: TaskStatus, prompt: string | undefined): Promise<void> {
  const hasNews =
    prompt !== undefined || (await change.hasUnreadMessages({ taskId: change.task.id, thread: ROOT_THREAD }));
  if (statusThen === "completed" && !hasNews) return change.end("completed");
  const isResumed = hasEnded(statusThen) && !hasNews;
  change.reopen(isResumed || statusThen === "blocked");
  change.emit({ type: "status", data: { status: "queued" } });
  await change.post(isResumed ? "resume" : "task");
  if (prompt !== undefined) await postMessage(change, prompt);
}
