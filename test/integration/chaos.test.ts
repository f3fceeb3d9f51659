// `.ci/run` has the short chaos run itself. These show that it can fail.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { environmentWithout, SAFEGUARDS } from "../../chaos/safeguards.js";
import { hasPostgres } from "../support/databases.js";
import { ROOT } from "../support/tenax.js";

test.each(Object.keys(SAFEGUARDS))("the safeguard %s is where the chaos run takes it out", (name) => {
  expect(environmentWithout(name).NODE_OPTIONS).toContain(name);
});

test.runIf(hasPostgres())("with no checks of steps, the chaos run finds a false status", async () => {
  // This seed's first task has a step whose check cannot pass.
  const args = ["chaos/run.js", "--seed", "5", "--faults", "0", "--without", "checks"];
  const child = spawn(process.execPath, args, { cwd: ROOT });
  const [table, log, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  expect([code, table], log).toEqual([1, expect.stringMatching(/Found: false status +[1-9]/)]);
  rmSync(/go to (\S+)\.$/m.exec(log)[1], { recursive: true });
});
