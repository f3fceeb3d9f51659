import { ROOT_THREAD } from "../core/entries.js";
import type { Outcome } from "../core/protocol.js";
import { hasEnded, type TaskStatus } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import type { JournalReader } from "../store/reader.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { prepareLesson } from "./lessons.js";
import { mirrorPlan } from "./record.js";
import { resultOf } from "./result.js";
import { takeSnapshot, whyUnsaved } from "./snapshot.js";

export async function finish(
  dependencies: Dependencies,
  { taskId, outcome: reached, inboxSeen }: { taskId: string; outcome: Outcome; inboxSeen?: number },
  attempt: Attempt,
): Promise<TaskStatus> {
  const { journal } = dependencies;
  const hasNews = async (reader: JournalReader, { spec, inboxLast }: TaskRecord) =>
    inboxSeen !== undefined &&
    (spec.isDirected ? inboxLast > inboxSeen : (await reader.messagesAfter(taskId, inboxSeen)).length > 0);
  const before = await journal.load(taskId);
  const mayEnd = !hasEnded(before.status) && !(await hasNews(journal, before));
  if (mayEnd) {
    for (const source of dependencies.sources) await source.release(taskId);
    const { jobs, dirs } = dependencies.machine(taskId);
    await jobs.stop();
    await dependencies.boxes.close(dirs);
  }
  const result = mayEnd ? await resultOf(dependencies, await fromItsOrigin(journal, before), reached) : undefined;
  // For a saved answer, and for what jobs wrote last. A cancel does not wait for it.
  const snapshot = mayEnd && reached.status !== "cancelled" && (await takeSnapshot(dependencies, taskId, attempt));
  const unsaved = reached.status === "completed" && whyUnsaved(dependencies, snapshot);
  const outcome: Outcome = unsaved
    ? { status: "blocked", reason: `${unsaved} Its files are only on its host. Put that right, and resume the task.` }
    : reached;
  const proposeLesson = mayEnd ? await prepareLesson(dependencies, before, outcome, attempt) : undefined;

  const { result: status, task } = await journal.change(taskId, (change) =>
    change.once(attempt.key, async () => {
      const { state } = change.task;
      if (!result || (await hasNews(change, change.task))) return change.task.status;
      if (snapshot) await change.addSnapshot(snapshot, ROOT_THREAD);
      Object.assign(state, result, { verifiedBy: outcome.verifiedBy, stoppedBy: outcome.stoppedBy });
      if (outcome.status === "completed") Object.assign(state, { rootChanged: undefined, dropped: undefined });
      const said = (await change.lastEntry({ taskId, thread: ROOT_THREAD }, "reply"))?.body;
      if (result.answer && result.answer !== said?.text)
        change.emit({ type: "message", data: { role: "assistant", text: result.answer } });
      await proposeLesson?.(change);
      await change.end(outcome.status, outcome.reason);
      return change.task.status;
    }),
  );
  if (status !== "completed") await mirrorPlan(dependencies, task);
  return status;
}

/** The files that a task made before it was forked are the fork's results too. */
async function fromItsOrigin(journal: JournalReader, task: TaskRecord): Promise<TaskRecord> {
  const [first] = task.spec.forkedFrom ? await journal.events(task.id, 0, 1) : [];
  return first ? { ...task, spec: { ...task.spec, createdAt: first.event.at } } : task;
}
