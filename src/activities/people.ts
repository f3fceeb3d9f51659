// Questions and approvals. An activity that needs one stores it and returns; the workflow calls it again after a wake.
import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../computer/hash.js";
import { type CallRef, callKey, type Entry, followUp, ofKind } from "../core/entries.js";
import type { Pending } from "../core/protocol.js";
import { hasEnded, type Resolution } from "../core/task.js";
import { type OpenPending, stepOf } from "../core/task-record.js";
import { addWork } from "../core/usage.js";
import type { Journal } from "../store/journal.js";
import type { Attempt } from "./dependencies.js";

const ANSWER_POLL_MS = 250;

export function resolutionOf(turn: Entry[], position: number): Resolution | undefined {
  return ofKind(turn, "resolution").find((entry) => entry.position === position)?.body;
}

export async function ask(
  journal: Journal,
  ref: CallRef,
  item: Pick<OpenPending, "kind" | "text" | "grants" | "steps" | "callId" | "diff">,
): Promise<Pending> {
  const { taskId, thread, turn, position } = ref;
  const id = sha256(`${taskId}/${callKey(ref)}`).slice(0, 8);
  await journal.change(taskId, (change) =>
    change.once(`ask/${id}`, async () => {
      if (hasEnded(change.task.status)) return;
      change.addPending({ ...item, id, step: stepOf(change.task, thread)?.id, call: { thread, turn, position } });
    }),
  );
  return { kind: "pending" };
}

/** For a call that must stay under way while it asks. The wait does not count as work. */
export function askerFor(journal: Journal, call: CallRef, attempt: Attempt) {
  let asked = 0;
  return async (text: string, until?: AbortSignal): Promise<string> => {
    const ref = { ...call, position: followUp(call.position, ++asked) };
    await journal.change(ref.taskId, ({ task }) => addWork(task.state.meter, attempt.startedAt, Date.now()));
    await ask(journal, ref, { kind: "question", text });
    const signal = until ? AbortSignal.any([attempt.signal, until]) : attempt.signal;
    try {
      for (; ; await sleep(ANSWER_POLL_MS, undefined, { signal })) {
        const resolution = resolutionOf(await journal.turn(ref), ref.position);
        if (resolution && "answer" in resolution) return resolution.answer;
      }
    } finally {
      attempt.startedAt = Date.now();
    }
  };
}
