import type { Memory, Proposal } from "../core/memory.js";

/** The memories, as one call of one task may use them. */
export interface MemoryAccess {
  /** Stores once, however often the call is tried. With no subjects, they are taken from the text. */
  remember(text: string, about?: string[]): Promise<Proposal>;
  /** The best matches or, with no query, the newest. */
  recall(query: string | undefined, limit: number): Promise<Memory[]>;
}
