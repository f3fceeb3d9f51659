// Who ended a trial's task: the agent, verification, a limit, or something that is no fault of the agent's.
import { claimIn, ROOT_THREAD } from "../../core/entries.js";
import type { Stop } from "../../core/protocol.js";
import type { TaskRecord } from "../../core/task-record.js";
import { clip } from "../../core/text.js";
import type { Grade } from "../../core/trials.js";
import type { JournalReader } from "../../store/reader.js";

const MAX_REASON_CHARS = 2000;
/** Where Tenax gives up on a model that does answer. Any other stop is an error. */
const MODELS_OWN_FAULT: (Stop | undefined)[] = ["repeats", "garbled", "overflow"];

/** The agent's last word, where the expectations are to be held against it. Otherwise the grade. */
export async function endingOf(journal: JournalReader, task: TaskRecord): Promise<{ answer: string } | Grade> {
  const { status, state } = task;
  const reason = state.reason ?? "";
  if (status === "completed") return { answer: state.answer ?? "" };

  const root = { taskId: task.id, thread: ROOT_THREAD };
  const last = await journal.lastEntry(root, "reply");
  const claim = last && claimIn(await journal.turn({ ...root, turn: last.turn }));
  const gaveUp = claim?.status === (status === "failed" ? "failure" : "blocked");
  if (gaveUp && !state.stoppedBy) return { answer: claim.answer ?? reason };
  if (state.stoppedBy === "verification" || state.stoppedBy === "unfinished plan")
    return { answer: claim?.answer ?? "" };

  if (state.isBudgetDenied)
    return { state: "failed", faults: [`It ran out of budget. ${reason.replace(/ Resume it .*/, "")}`] };
  return {
    state: MODELS_OWN_FAULT.includes(state.stoppedBy) ? "failed" : "error",
    faults: [clip(reason, MAX_REASON_CHARS)],
  };
}
