// A fork and a restored task both have a journal that stops in the middle of things, and no workflow. This ties the
// loose ends up, so that a new workflow can go on from there. A task that moves to another host keeps its workflow, and
// is only told.
import { callKey, type Entry, NOTE, ofKind, ROOT_THREAD } from "../core/entries.js";
import { cutOffWhen, MOVED } from "../core/placement.js";
import { unfinishedSteps } from "../core/plan.js";
import { hasEnded } from "../core/task.js";
import { paragraphs } from "../core/text.js";
import { PLAN_REPORT } from "../store/history.js";
import type { TaskChange } from "../store/task-change.js";

/** After the positions in `NOTE`. */
const NOTE_POSITION = 20;
const PLAN_GOES_ON = "The plan was accepted. Where it stands follows.";
const ROLLED_BACK = "The workspace went back to its last snapshot.";
const FRESH_SHELL =
  "Your shell is new and starts in the workspace, which may have another absolute path now. Background jobs are gone.";
const NO_HOME = "So is what you had put in your home and in /tmp.";

export interface Handover {
  /** As in "The task was ...". */
  what: string;
  losesHome?: boolean;
  /** Whether calls that had not begun are still to be run. */
  runsTheRest: boolean;
  /** The calls whose `tool_call` event the task lacks. */
  unannounced?: string[];
}

export async function takeOver(change: TaskChange, handover: Handover): Promise<void> {
  for (const { thread, id } of threadsOf(change)) await takeOverThread(change, thread, id, handover);
}

/** For a task whose folder was restored on `host`. Its calls that had begun get their results as they are sent again. */
export async function tellOfMove(change: TaskChange, host: string): Promise<void> {
  if (!hasEnded(change.task.status))
    change.notice(ROOT_THREAD, `The task was moved to the host ${host}. ${ROLLED_BACK}`);
  const text = `The task was ${MOVED} here. ${ROLLED_BACK} ${FRESH_SHELL} ${NO_HOME}`;
  for (const { thread } of threadsOf(change)) await tellThread(change, thread, text);
}

const threadsOf = ({ task }: TaskChange) => [
  { thread: ROOT_THREAD, id: undefined },
  ...unfinishedSteps(task.state.plan),
];

/** Before its next turn, if it has done anything. */
async function tellThread(change: TaskChange, thread: string, text: string): Promise<void> {
  const ref = { taskId: change.task.id, thread };
  const reply = await change.lastEntry(ref, "reply");
  if (reply && (await change.lastEntry(ref, "started")))
    await change.append(thread, { turn: reply.turn + 1, kind: "note", position: NOTE_POSITION, body: { text } });
}

async function takeOverThread(change: TaskChange, thread: string, stepId: string | undefined, handover: Handover) {
  const { id: taskId, state } = change.task;
  const ref = { taskId, thread };
  const reply = await change.lastEntry(ref, "reply");
  if (!reply) return;
  const { turn } = reply;
  const home = handover.losesHome ? ` ${NO_HOME}` : "";
  await tellThread(change, thread, `The task was ${handover.what} here. ${FRESH_SHELL}${home}`);
  const since = await change.historyOf(taskId).sinceReply(thread, turn, stepId);
  if (since.hasEnded) return;

  const entries = await change.turn({ ...ref, turn });
  const hasDraft = ofKind(entries, "draft").length > 0;
  const areStepsRunning = state.plan?.steps.some(({ status }) => status === "in_progress");
  // A root that waits for its steps hears of them in a new turn. Any other thread finishes the turn that it is in.
  const awaitsPlan = !stepId && (hasDraft || since.haveStepsMoved || areStepsRunning);
  if (!awaitsPlan) await change.leaveUnfinished(thread, turn);
  else if (state.plan && !isReported(entries, await change.entries(ref, turn + 1)))
    await change.leaveUnfinished(PLAN_REPORT, turn);

  for (const [position, { name }] of reply.body.calls.entries()) {
    const own = entries.filter((entry) => entry.position === position);
    const isPlan = ofKind(own, "draft").length > 0 && since.hasNewPlan;
    const body = isPlan
      ? { text: PLAN_GOES_ON, isError: false }
      : resultFor(own, handover.what, handover.runsTheRest && !awaitsPlan);
    if (!body) continue;
    // The first writer wins, so a result that is there stays.
    const call = { ...ref, turn, position };
    if (handover.unannounced?.includes(callKey(call)))
      await change.append(thread, { turn, kind: "result", position, body });
    else await change.appendResult(call, name, body);
  }
}

function isReported(turn: Entry[], later: Entry[]): boolean {
  const draft = ofKind(turn, "draft").at(-1);
  return (
    ofKind(turn, "result").some(({ position }) => position === draft?.position) ||
    ofKind(later, "note").some(({ position }) => position === NOTE.report)
  );
}

function resultFor(call: Entry[], what: string, mayRun: boolean): { text: string; isError: boolean } | undefined {
  if (ofKind(call, "started").length > 0) return { text: cutOffWhen(what), isError: true };
  if (mayRun) return undefined;
  const response = ofKind(call, "resolution")[0]?.body;
  if (response && "answer" in response) return { text: response.answer, isError: false };
  const denial =
    response && "approve" in response && !response.approve && `The user denied it. ${response.reason ?? ""}`;
  return { text: paragraphs(`This call was not run: the task was ${what} before it.`, denial).trim(), isError: true };
}
