// What people do with memories, and what their corrections of a task add to them.
import { type Caller, checkMayChange, checkMayRead, checkSeesAll, scopeOf } from "../core/callers.js";
import { type Finding, lessonOf } from "../core/lessons.js";
import type { Memory, MemoryEdit, MemoryQuery, NewMemory } from "../core/memory.js";
import { subjectsIn } from "../core/memory-subjects.js";
import type { Access } from "../store/access.js";
import { Memories } from "../store/memories.js";
import { propose, withdraw } from "../store/memory-proposals.js";
import type { TaskChange } from "../store/task-change.js";

/** A user sees their own and the team's, and changes their own. What anyone else adds is the team's. */
export function memoriesOf(access: Access, caller: Caller) {
  checkMayRead(caller);
  const owner = scopeOf(caller);
  const all = new Memories(access, { owner, seesAll: owner === undefined });
  const change = <T>(id: string, make: (memories: Memories) => Promise<T>) =>
    all.write(async (memories) => {
      checkMayChange(caller);
      if ((await memories.get(id)).owner === undefined) checkSeesAll(caller, "change a memory of the team's");
      return make(memories);
    });
  return {
    list: (query: MemoryQuery) => all.list(query),
    get: (id: string) => all.get(id),
    async add(memory: NewMemory) {
      checkMayChange(caller);
      return addMemory(all, memory);
    },
    async edit(id: string, edit: MemoryEdit) {
      if (edit.team) checkSeesAll(caller, "make a memory the team's");
      return change(id, (memories) => memories.edit(id, edit));
    },
    remove: (id: string) => change(id, (memories) => memories.remove(id)),
  };
}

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
  // Another agent makes a directed task's calls, so there is no model to teach.
  if (change.task.spec.isDirected) return;
  await propose(change, lessonOf(change.task.spec, "correction", found));
}

export function withdrawCorrection(change: TaskChange, found: Finding): Promise<void> {
  return withdraw(change, lessonOf(change.task.spec, "correction", found));
}
