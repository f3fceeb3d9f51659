/** The first part of the path of each of the web app's screens. The start screen's is empty. */
export const PAGES = [
  "tasks",
  "schedules",
  "knowledge",
  "servers",
  "evaluations",
  "doctor",
  "model",
  "tokens",
] as const;
export type Page = (typeof PAGES)[number];
