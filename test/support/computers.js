// The computers that a suite runs on. Docker has a project of its own, which starts the engine and runs the same files.
import { inject } from "vitest";
import { hasBubblewrap } from "./programs.js";

export const engine = inject("engine");

const local = () => [
  "host",
  ...(hasBubblewrap() ? ["bubblewrap"] : []),
  ...(process.platform === "darwin" ? ["seatbelt"] : []),
];

export const computers = engine === undefined ? local() : engine ? ["docker"] : [];
export const sandboxes = computers.filter((kind) => kind !== "host");

export const envFor = (kind) => ({
  TENAX_SANDBOX: kind,
  ...(engine && { DOCKER_HOST: `unix://${engine.socketPath}` }),
});

/** Runs the calls in one task, and gives their results with the task's `id`. */
export async function resultsIn(tenax, calls, request) {
  const { id, of } = await tenax.run({ root: [...calls, "Done."] }, request);
  return Object.defineProperty(of("root").at(-1).results, "id", { value: id });
}
