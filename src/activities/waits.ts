// The waits that are not for a person. An activity notes one and returns, and the workflow calls it again after a wake.
import { type CallRef, callKey } from "../core/entries.js";
import type { Pending } from "../core/protocol.js";
import { sleepingUntil, type TaskRecord } from "../core/task-record.js";
import type { Journal } from "../store/journal.js";
import type { Observation } from "../tools/tool.js";
import type { Dependencies } from "./dependencies.js";

/** A shorter wait keeps the task's browser and its sessions with MCP servers. */
const LONG_WAIT_MS = 60_000;

/** Keeps new work from beginning in a task that is paused, has no place, or has no room on the disk. */
export async function holdUp({ journal }: Dependencies, { id, state }: TaskRecord): Promise<Pending | undefined> {
  if (state.isPaused || state.needsPlace) return { kind: "pending" };
  if (state.needsRoom && !journal.isShared) return { kind: "pending" };
  const { disk } = journal;
  const { shortage } = disk;
  if (!shortage && !state.needsRoom) return undefined;
  if (journal.isShared) {
    // No server sees this host's disk, so the task looks again by itself.
    await journal.change(id, ({ task }) => Object.assign(task.state, { needsRoom: shortage }));
    return { kind: "pending", forMs: shortage ? LONG_WAIT_MS : 0 };
  }
  disk.spendReserve();
  await journal.change(id, ({ task }) => Object.assign(task.state, { needsRoom: shortage }));
  // The server looks for such tasks when it puts the reserve back, which it may have done meanwhile.
  disk.spendReserve();
  return { kind: "pending" };
}

/** The first call fixes the time to wake. A later one ends the sleep if that has come, or a message has. */
export async function slumber(journal: Journal, ref: CallRef, seconds: number): Promise<Observation | Pending> {
  const { result } = await journal.change(ref.taskId, async (change): Promise<Observation | Pending> => {
    const now = Date.now();
    const [from, until] = await change.once(`sleep/${callKey(ref)}`, async () => [now, now + seconds * 1000] as const);
    const { timers } = change.task.state;
    const hasMessage = await change.hasUnreadMessages(ref);
    if (now < until && !hasMessage) {
      timers[ref.thread] = sleepingUntil(new Date(until));
      return { kind: "pending", forMs: until - now };
    }
    delete timers[ref.thread];
    const slept = Math.round((now - from) / 1000);
    const how =
      now < until
        ? `A message woke you after ${slept} of ${Math.round((until - from) / 1000)} s.`
        : `Slept ${slept} s.`;
    return { text: `${how} It is now ${new Date(now).toISOString()}.`, isWait: true, slept };
  });
  return result;
}

/** A task that waits holds no box and no process, but for a job that still runs. */
export async function rest(
  { journal, sources, boxes, machine }: Dependencies,
  taskId: string,
  { forMs }: Pending,
): Promise<void> {
  const { status, spec, state } = await journal.load(taskId);
  // Another agent's next call is often seconds away, and the box closes by itself once it is idle.
  if (status === "running" || spec.isDirected) return;
  // What a person approves or answers is often the next step on an open page. That is closed only once it is idle.
  const isForPerson = state.pending.some(({ kind }) => kind === "question" || kind === "approval");
  if (!isForPerson && !state.needsPlace && (forMs ?? LONG_WAIT_MS) >= LONG_WAIT_MS) {
    for (const source of sources) await source.release(taskId);
  }
  await boxes.closeUnlessBusy(machine(taskId).dirs);
}
