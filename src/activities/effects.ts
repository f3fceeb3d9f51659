// What is common to everything that runs on a task's machine.

import { uptime } from "node:os";
import { type CallRef, callKey, type EntryBodies, ofKind, ROOT_THREAD } from "../core/entries.js";
import { Refusal } from "../core/errors.js";
import { MAX_RESULT_CHARS } from "../core/limits.js";
import { hasEnded } from "../core/task.js";
import { stepOf, type TaskRecord } from "../core/task-record.js";
import { Egress } from "../network/egress.js";
import { policyOfTask } from "../network/policy.js";
import { fit } from "../tools/fit.js";
import type { ToolContext } from "../tools/tool.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { helperFor } from "./helper.js";
import { memoryFor } from "./memory.js";
import { ModelCalls } from "./model-calls.js";
import { tell } from "./notices.js";
import { askerFor } from "./people.js";
import { flinkRecordingOf } from "./recorded.js";

/** A result takes about a fifth of a small window, so that several fit. */
const RESULT_CHARS_A_TOKEN = 0.6;
const LEAST_RESULT_CHARS = 1500;

/** Records that an effect begins. If an earlier attempt had begun it, gives that attempt's record. */
export async function begin(
  { journal, hostId }: Dependencies,
  ref: CallRef,
  { epoch }: Attempt,
  isCheck = false,
): Promise<EntryBodies["started"] | undefined> {
  const { taskId, thread, turn, position } = ref;
  const { result } = await journal.change(taskId, async (change) => {
    if (hasEnded(change.task.status)) throw new Refusal("conflict", "The task has ended.");
    if (thread === ROOT_THREAD && !isCheck) change.task.state.rootChanged = true;
    const body = { host: hostId, epoch, at: Date.now() };
    if (await change.append(thread, { turn, kind: "started", position, body })) return undefined;
    return ofKind(await change.turn(ref), "started").find((entry) => entry.position === position)?.body;
  });
  return result;
}

export function toolContext(
  dependencies: Dependencies,
  task: TaskRecord,
  call: CallRef,
  attempt: Attempt,
  earlier?: EntryBodies["started"],
): Omit<ToolContext, "callable"> {
  const { journal } = dependencies;
  const calls = new ModelCalls(dependencies, task, call.thread, attempt);
  const room = task.spec.isDirected ? Number.POSITIVE_INFINITY : calls.room("agent");
  const machine = dependencies.machine(task.id);
  const live = { id: callKey(call), attempt: String(attempt.number), kind: "output" as const };
  return {
    call,
    machine,
    boxes: dependencies.boxes,
    image: task.spec.image,
    egress: new Egress(policyOfTask(dependencies.network, task.spec)),
    maxChars: Math.floor(Math.min(Math.max(room * RESULT_CHARS_A_TOKEN, LEAST_RESULT_CHARS), MAX_RESULT_CHARS)),
    history: {
      search: (words, limit) => journal.search(call, words, limit),
      turn: (turn) => journal.turn({ ...call, turn }),
    },
    memory: memoryFor(dependencies, task, call),
    signal: attempt.signal,
    isCancelled: attempt.isCancelled,
    confirm: attempt.confirm,
    isRepeat: earlier !== undefined,
    rebooted: earlier?.epoch === attempt.epoch && earlier.at < Date.now() - uptime() * 1000,
    onOutput: (text) => journal.broadcast(task.id, { step: stepOf(task, call.thread)?.id, data: { ...live, text } }),
    notice: (text) => tell(journal, task, call.thread, [text]),
    askPerson: askerFor(journal, call, attempt),
    askHelper: helperFor(calls, call),
    flinkRecording: flinkRecordingOf(journal, task),
    // Masked first, because half of a key could no longer be recognized.
    fit: (text, maxChars) => fit(machine.workspace, journal.redact(text), maxChars),
  };
}
