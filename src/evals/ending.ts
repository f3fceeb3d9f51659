// Who ended a trial's task: the agent, verification, a limit, or something that is no fault of the agent's.
import { claimIn, ROOT_THREAD } from "../core/entries.js";
import { unfinishedReason } from "../core/plan.js";
import type { TaskRecord } from "../core/task-record.js";
import { clip } from "../core/text.js";
import type { Grade } from "../core/trials.js";
import type { JournalReader } from "../store/reader.js";

const MAX_REASON_CHARS = 2000;
/** The reasons for which Tenax gives up on a model that does answer. Any other is an error. */
const MODELS_OWN_FAULT =
  /^(No progress|The model wrote a tool call|The model spent its whole output|The model's reply was empty|The server could not parse the model's tool call|The reply ran into the end|The work could not be verified)/;

/** The agent's last word, where the expectations are to be held against it. Otherwise the grade. */
export async function endingOf(journal: JournalReader, task: TaskRecord): Promise<{ answer: string } | Grade> {
  const { status, state } = task;
  const reason = state.reason ?? "";
  if (status === "completed") return { answer: state.answer ?? "" };

  const root = { taskId: task.id, thread: ROOT_THREAD };
  const last = await journal.lastEntry(root, "reply");
  const claim = last && claimIn(await journal.turn({ ...root, turn: last.turn }));
  const gaveUp = claim?.status === (status === "failed" ? "failure" : "blocked");
  if (gaveUp && !reason.startsWith("Tenax broke")) return { answer: claim.answer ?? reason };
  const leftStepsUndone = status === "blocked" && state.answer === claim?.answer && unfinishedReason(state.plan);
  if (claim?.status === "success" && (reason.startsWith("Verification kept failing") || leftStepsUndone))
    return { answer: claim.answer ?? "" };

  if (state.isBudgetDenied)
    return { state: "failed", faults: [`It ran out of budget. ${reason.replace(/ Resume it .*/, "")}`] };
  return { state: MODELS_OWN_FAULT.test(reason) ? "failed" : "error", faults: [clip(reason, MAX_REASON_CHARS)] };
}
