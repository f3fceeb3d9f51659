// What people do with memories, and what their corrections of a task add to them.
import { type Finding, lessonOf } from "../core/lessons.js";
import type { Memory, NewMemory } from "../core/memory.js";
import { subjectsIn } from "../core/memory-subjects.js";
import type { Memories } from "../store/memories.js";
import { propose, withdraw } from "../store/memory-proposals.js";
import type { TaskChange } from "../store/task-change.js";

/** A person who writes what a task had proposed accepts that. */
export function addMemory(all: Memories, { text, about, always }: NewMemory): Promise<Memory> {
  return all.write(async (memories) => {
    const { memory } = await memories.add({ text, about: about ?? subjectsIn([text]), origin: "person" });
    // The subjects of an unreviewed twin are an agent's words, which this person has not seen.
    const subjects = about ?? (memory.accepted ? memory.about : subjectsIn([text]));
    return memories.edit(memory.id, { about: subjects, always, accepted: true });
  });
}

export async function proposeCorrection(change: TaskChange, found: Finding): Promise<void> {
  await propose(change, lessonOf(change.task.spec, "correction", found));
}

export function withdrawCorrection(change: TaskChange, found: Finding): Promise<void> {
  return withdraw(change, lessonOf(change.task.spec, "correction", found));
}
