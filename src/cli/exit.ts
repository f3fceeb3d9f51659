import { constants } from "node:os";
import type { EndStatus } from "../core/task.js";

export const EXIT = { ok: 0, failed: 1, usage: 2, blocked: 3, needsPerson: 4 } as const;

export function exitCodeOf(status: EndStatus): number {
  if (status === "completed") return EXIT.ok;
  return status === "blocked" ? EXIT.blocked : EXIT.failed;
}

export const codeOfSignal = (signal: NodeJS.Signals) => 128 + constants.signals[signal];

/** Settles, with a shell's exit code for it, on the first signal to stop. npm passes Ctrl-C on, so it may come twice. */
export function onInterrupt(): Promise<number> {
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => resolve(codeOfSignal(signal)));
  });
}
