import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { withDeadline } from "../../src/core/deadline.js";

test("a deadline outlasts a garbage collection", async () => {
  setFlagsFromString("--expose-gc");
  const reason = withDeadline(50, [new AbortController().signal], (signal) =>
    once(signal, "abort").then(() => signal.reason),
  );
  await nextTurn();
  runInNewContext("gc")();
  expect((await reason).message).toBe("nothing in 0.05 s");
});
