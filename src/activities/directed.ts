// The turns of a task whose calls another agent makes. Each is in the journal already, in the place of a model's reply.
import { callKey, ofKind, ROOT_THREAD, type TurnRef } from "../core/entries.js";
import type { Idle, Pending, Thought } from "../core/protocol.js";
import type { TaskRecord } from "../core/task-record.js";
import type { TaskChange } from "../store/task-change.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { tellOnce } from "./notices.js";
import { offerTo } from "./offer.js";
import { announceCalls, thoughtOf } from "./replies.js";
import { holdUp } from "./waits.js";

const AWAITS_CALL = "Waiting for the next call of the agent that works here.";
const NO_READER = "No model reads messages here. The agent that makes the calls is given them with its next one.";
const LOST = "Outcome unknown: the call was cut off, and was not run again. Check what it did before you repeat it.";

/** In place of `think`. */
export async function takeCall(
  dependencies: Dependencies,
  task: TaskRecord,
  ref: TurnRef,
  { signal }: Attempt,
): Promise<Thought | Pending | Idle> {
  const { journal, machine, boxes } = dependencies;
  const held = await holdUp(dependencies, task);
  if (held) return held;
  const offer = await offerTo(dependencies, task, ref.thread, signal);
  const isBusy = await machine(task.id).jobs.isAnyRunning();
  const idleMs = boxes.settings.sandbox.idleSeconds * 1000;

  const { result } = await journal.change(task.id, async (change): Promise<Thought | Pending | Idle> => {
    const entries = await change.turn(ref);
    const reply = ofKind(entries, "reply")[0]?.body;
    if (reply) {
      const thought = thoughtOf(offer, entries);
      await change.once(`call/${callKey({ ...ref, position: 0 })}`, async () =>
        announceCalls(change, ref, reply.calls, thought),
      );
      // Each call is a new request, as a person's word is, so the same one again is no loop.
      return { ...thought, heard: true };
    }
    const { state, inboxLast } = change.task;
    if (await change.hasUnreadMessages(ref)) tellOnce(change, ref.thread, [NO_READER]);
    state.timers[ref.thread] = AWAITS_CALL;
    const left = (await change.once(`idle/${inboxLast}`, async () => Date.now())) + idleMs - Date.now();
    // The end of the task would kill a background job.
    if (left > 0 || isBusy) return { kind: "pending", forMs: left > 0 ? left : idleMs };
    return { kind: "idle", inboxSeen: inboxLast };
  });
  return result;
}

/** The turn at which a run begins: that of the first call which has not begun, and was not dropped with a cancel. */
export async function firstTurnDue(change: TaskChange): Promise<number> {
  const ref = { taskId: change.task.id, thread: ROOT_THREAD };
  // A run begins with no open approval, so one that a call still needs is asked for again.
  await change.forgetApplied("ask/");
  for (let turn = (await change.lastEntry(ref, "reply"))?.turn ?? 0; turn > 0; turn--) {
    const entries = await change.turn({ ...ref, turn });
    if (ofKind(entries, "result").length > 0) return turn + 1;
    if (ofKind(entries, "started").length > 0) {
      const name = ofKind(entries, "reply")[0]?.body.calls[0]?.name ?? "";
      await change.appendResult({ ...ref, turn, position: 0 }, name, { text: LOST, isError: true });
      return turn + 1;
    }
    if ((await change.historyOf(ref.taskId).sinceReply(ROOT_THREAD, turn)).hasEnded) return turn + 1;
  }
  return 1;
}
