/** Limits that settings can change. They reach a workflow through the `open` activity. */
export interface Limits {
  stepTurns: number;
  /** Plans that may follow the first one between two messages from a person. */
  replans: number;
  parallelSteps: number;
  /** Turns after which a workflow continues as new, to keep its history short. */
  turnsPerRun: number;
}

export const DEFAULT_LIMITS: Limits = { stepTurns: 40, replans: 3, parallelSteps: 8, turnsPerRun: 100 };

export const DEFAULT_RUNNING_TASKS = 50;
export const MAX_PLAN_STEPS = 30;
export const MAX_CALLS_PER_TURN = 64;
export const VERIFICATION_RETRIES = 2;
export const MAX_BODY_BYTES = 64 * 1024 * 1024;
export const MAX_INPUT_FILES = 1000;
export const MAX_TEXT_CHARS = 200_000;
/** What a tool's result may take of a large context window. */
export const MAX_RESULT_CHARS = 16_000;
/** Reasons travel through Temporal's history; the journal has the whole text. */
export const MAX_REASON_CHARS = 600;
