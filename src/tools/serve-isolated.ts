import { Worker } from "node:worker_threads";
import { messageOf } from "../core/errors.js";

// It has a thread of its own, because the work may never yield.
const END_AN_ORPHAN = `
const { ppid, deadline } = require("node:worker_threads").workerData;
setInterval(() => {
  try { process.kill(ppid, 0); if (Date.now() < deadline) return; } catch {}
  process.kill(process.pid, "SIGKILL");
}, 500);`;

/** The other end of `runIsolated`. What `work` throws reaches the model as it is worded. */
export function serveIsolated<Input, Output>(work: (input: Input) => Promise<Output>): void {
  process.once("message", async ({ input, seconds }: { input: Input; seconds: number }) => {
    const workerData = { ppid: process.ppid, deadline: Date.now() + (seconds + 5) * 1000 };
    new Worker(END_AN_ORPHAN, { eval: true, workerData });
    process.send?.(
      await work(input).then(
        (output) => ({ output }),
        (error) => ({ error: messageOf(error) }),
      ),
    );
  });
}
