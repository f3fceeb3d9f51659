// Schemathesis against /openapi.json: no 5xx, and no answer that the document does not describe.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasBubblewrap, TEST_CACHE } from "../support/programs.js";
import { hasVenv, pythonWith } from "../support/python.js";
import { ROOT } from "../support/tenax.js";

const EXAMPLES = process.env.FUZZ_EXAMPLES ?? "5";

test.runIf(hasVenv() && hasBubblewrap())(
  "generated requests find no fault and no mismatch",
  { timeout: 3_600_000 },
  async () => {
    const python = await pythonWith("schemathesis", "4.32.5");
    const sandbox = [
      ...["--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
      ...["--tmpfs", "/tmp", "--setenv", "TMPDIR", "/tmp"],
      ...[ROOT, TEST_CACHE, process.env.TENAX_TEMPORAL_PROGRAM].flatMap((path) => ["--ro-bind", path, path]),
    ];
    const argv = [...sandbox, process.execPath, join(ROOT, "test/support/fuzzed-server.js"), python, EXAMPLES];
    const { error, report } = await new Promise((resolve) =>
      execFile("bwrap", argv, { maxBuffer: 2 ** 26 }, (error, stdout) => resolve({ error, report: stdout })),
    );
    expect(error, report).toBeNull();
    const passes = [...report.matchAll(/(\d+) generated, (\d+) passed/g)];
    console.log(passes.map(([line]) => line).join("\n"));
    expect(passes.map(([, generated, passed]) => generated === passed && Number(passed) > 100)).toEqual([true, true]);
  },
);
