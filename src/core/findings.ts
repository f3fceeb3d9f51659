export const FINDING_LEVELS = ["problem", "warning", "ok"] as const;

/** What one of the doctor's checks found. Unless it is `ok`, the text names the fix. */
export interface Finding {
  subject: string;
  level: (typeof FINDING_LEVELS)[number];
  text: string;
}

export type Found = [level: Finding["level"], text: string];

/** The doctor's latest run in a server. Before the first it has no `startedAt`. */
export interface Checkup {
  isRunning: boolean;
  startedAt?: string;
  findings: Finding[];
}
