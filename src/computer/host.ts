import { homedir } from "node:os";
import type { Computer } from "./computer.js";
import type { Exposure } from "./environment.js";

/** Isolates nothing but the environment. */
export function host({ env, shared }: Pick<Exposure, "env" | "shared">, asksFirst: boolean): Computer {
  return {
    kind: "host",
    description: "Commands run directly on the user's machine. Change nothing outside the workspace.",
    asksFirst,
    paths: (dirs) => ({ ...dirs, shared }),
    open: async () => ({
      doorway: { kind: "loopback" },
      wrap: (program) => ({ argv: program.argv, env: { HOME: homedir(), ...env, ...program.env } }),
    }),
  };
}
