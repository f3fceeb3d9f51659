import { ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { MAX_CALLS_PER_TURN } from "../core/limits.js";
import { SCHEDULE_LABEL } from "../core/schedule.js";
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
  const { journal, files, hostId } = home;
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

  const id = newTaskId();
  const uploads = (request.files ?? []).map(({ path, base64 }) => ({ path, bytes: Buffer.from(base64, "base64") }));
  await files.making(id, async () => {
    const { leftOut, tie } = await files.fork(source, afterEvent, id, uploads);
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
      await tie(change);
      await setGoing(change, status, prompt);
    });
    return true;
  });
  return id;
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
