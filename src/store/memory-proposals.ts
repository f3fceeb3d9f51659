// How a task adds to the memories: in its own transaction, and never as accepted.
import { ROOT_THREAD } from "../core/entries.js";
import { unlessGone } from "../core/errors.js";
import { MAX_MEMORIES_PER_TASK, MAX_MEMORY_CHARS, type MemoryDraft, type Proposal } from "../core/memory.js";
import { oneLine } from "../core/text.js";
import { Memories } from "./memories.js";
import type { TaskChange } from "./task-change.js";

/** Models read these, and people cannot see them: nobody could know what they accept. */
const HIDDEN = /[\u{e0000}-\u{e01ef}]/gu;

const visible = (text: string) => text.replace(HIDDEN, "");
const keyOf = (memories: Memories, text: string) => `memory/${memories.digestOf(text)}`;

export async function propose(change: TaskChange, given: MemoryDraft, thread = ROOT_THREAD): Promise<Proposal> {
  const { id: task, spec } = change.task;
  if (spec.trial) return { outcome: "trial" };
  const draft = { ...given, text: visible(given.text), about: given.about.map(visible) };
  const memories = new Memories(change.access, { owner: change.task.spec.owner });
  const own = (await memories.list({ task })).memories.filter(({ origin }) => origin === draft.origin);
  if (own.length >= MAX_MEMORIES_PER_TASK && !(await memories.withText(draft.text))) return { outcome: "full" };

  let isNew = false;
  // A task stores each text once in its life, so that what a person has deleted or reworded stays so.
  const id = await change.once(keyOf(memories, draft.text), async () => {
    const added = await memories.add(draft, task);
    isNew = added.isNew;
    return added.memory.id;
  });
  const memory = await memories.get(id).catch(unlessGone);
  if (!memory) return { outcome: "deleted" };
  if (!isNew) return { outcome: "known", id };
  const news = draft.origin === "remembered" ? "Remembered an unreviewed note" : "Proposed a lesson";
  const advice = `To have later tasks follow it: \`tenax memory accept ${id}\``;
  const about = memory.about.length > 0 ? ` about ${memory.about.join(", ")}` : "";
  change.notice(thread, `${news}${about}: ${oneLine(memory.text, MAX_MEMORY_CHARS)}\n${advice}`, id);
  return { outcome: "stored", id };
}

/** Takes back what the task proposed, unless a person has accepted or reworded it. */
export async function withdraw(change: TaskChange, { text }: MemoryDraft): Promise<void> {
  const memories = new Memories(change.access, { owner: change.task.spec.owner });
  const memory = await memories.withText(text);
  if (!memory || memory.accepted || memory.sourceTask !== change.task.id) return;
  await memories.remove(memory.id);
  await change.forgetApplied(keyOf(memories, text));
}
