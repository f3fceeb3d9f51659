// What Tenax looks up for a thread, and puts before its first turn.
import type { Used } from "./task.js";

export interface BriefingRequest {
  /** The user's request. */
  prompt: string;
  /** The title of the step, where the thread is one. */
  step?: string;
  /** The most that the text may take of this model's window. */
  maxTokens: number;
}

export interface Briefing {
  text?: string;
  used: Used[];
  /** For people. */
  notices?: string[];
}
