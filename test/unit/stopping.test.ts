import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { noopMetricMeter } from "@temporalio/common";
import { DefaultLogger } from "@temporalio/worker";
import { expect, test } from "vitest";
import { WORKER_TUNING } from "../../dist/worker.js";
import { compileWorkerOptions } from "../../node_modules/@temporalio/worker/lib/worker-options.js";

const TIME_LIMIT = new URL("../../dist/core/time-limit.js", import.meta.url);

test("a time limit holds the process up while it is awaited, and no longer", async () => {
  const program = `import { waitAtMost } from "${TIME_LIMIT}";
    console.log(await waitAtMost(50, new Promise(() => {})), await waitAtMost(1e9, Promise.resolve("done")));`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program], { env: {} });
  expect(stdout).toBe("undefined done\n");
});

test("Temporal's SDK still takes the time limit that lets a worker be frozen in a workflow's code", () => {
  const options = compileWorkerOptions({ taskQueue: "any", ...WORKER_TUNING }, new DefaultLogger(), noopMetricMeter);
  expect(options.isolateExecutionTimeoutMs).toBe(86_400_000);
});
