// What is kept from one task for the next.
import type { Used } from "./task.js";
import { oneLine } from "./text.js";

export const MAX_MEMORY_CHARS = 2000;
export const MAX_SUBJECTS = 10;
export const MAX_SUBJECT_CHARS = 100;
/** Of each origin, so that an agent's notes cannot crowd out a person's corrections. */
export const MAX_MEMORIES_PER_TASK = 20;

export const MEMORY_ORIGINS = ["remembered", "recovery", "correction", "person"] as const;

export interface Memory {
  id: string;
  text: string;
  /** Jobs, hosts and services. */
  about: string[];
  origin: (typeof MEMORY_ORIGINS)[number];
  /** The user whose tasks are shown it. With none it is the team's, and all tasks are. */
  owner?: string;
  /** The task that it came from, which may have been deleted since. */
  sourceTask?: string;
  /** Until a person accepts it, it is never put before a task unasked. */
  accepted: boolean;
  /** It is put before every task, whatever the request. */
  always: boolean;
  createdAt: string;
  updatedAt: string;
}

export type MemoryDraft = Pick<Memory, "text" | "about" | "origin">;
export type NewMemory = Pick<Memory, "text"> & Partial<Pick<Memory, "about" | "always">>;
export type MemoryEdit = Partial<Pick<Memory, "text" | "about" | "always" | "accepted">> & {
  /** Makes a user's memory the team's. For admins. */
  team?: true;
};

export interface MemoryQuery {
  /** Words to search for. With them the best come first, and otherwise the newest. */
  q?: string;
  about?: string;
  task?: string;
  accepted?: boolean;
  always?: boolean;
  limit?: number;
  next?: string;
}

export interface MemoryPage {
  memories: Memory[];
  next?: string;
}

/** What came of a task's wish to store a memory. */
export type Proposal = { outcome: "stored" | "known"; id: string } | { outcome: "deleted" | "full" | "trial" };

export function usedOf({ id, text, sourceTask }: Memory): Used {
  return { kind: "memory", id, title: oneLine(text, 100), source: sourceTask };
}
