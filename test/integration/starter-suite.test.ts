import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { stringify } from "yaml";
import { loadSuite } from "../../src/evals/suites/load.js";
import { testAlone } from "../support/fixtures.js";
import { hasBubblewrap, hasChromium, hasPython } from "../support/programs.js";
import { processesWith, tempDir } from "../support/tenax.js";
import { until } from "../support/wait.js";

/** Gives the command a folder for temporary files, in which what it leaves behind can be seen. */
function check(tenax, suite, env = {}) {
  const temporary = tempDir();
  onTestFinished(() => rmSync(temporary, { recursive: true }));
  const run = tenax.command(["eval", "check", suite], { cwd: tenax.home, env: { TMPDIR: temporary, ...env } });
  return { run, temporary, homes: () => readdirSync(temporary).filter((name) => name.startsWith("tenax-check-")) };
}

function suiteOf(tenax, cases) {
  writeFileSync(join(tenax.home, "own.yaml"), stringify(cases));
  return "own.yaml";
}

testAlone.runIf(hasBubblewrap() && hasChromium() && hasPython())(
  "every starter case fails for an agent that does nothing and claims success, and passes for its solution",
  async ({ tenax }) => {
    const cases = (await loadSuite("starter")).cases.map((each) => each.case);
    expect(cases.length).toBeGreaterThanOrEqual(30);
    expect(cases.filter((each) => !each.expect.command || each.network !== "none")).toEqual([]);

    const { code, stdout, stderr } = await check(tenax, "starter", { TENAX_SANDBOX: "bubblewrap" }).run.done;
    expect(stdout.trim().split(/\n+/), stderr).toEqual([
      ...cases.map(({ name }) => `sound      ${name}: fails for an idle agent, passes for its solution`),
      `${cases.length} cases: ${cases.length} sound.`,
    ]);
    expect(code).toBe(0);
  },
);

testAlone("unsound cases fail the check, and those that it cannot check are named", async ({ tenax }) => {
  const prompt = "Make a.txt.";
  const made = { command: "test -e a.txt" };
  const make = { bash: { command: "touch a.txt" } };
  const suite = suiteOf(tenax, [
    {
      name: "planned",
      prompt,
      mode: "plan",
      expect: made,
      solution: [{ planning: { title: "T", steps: ["A"] } }, make],
    },
    { name: "vacuous", prompt, expect: { command: "true" }, solution: [make] },
    { name: "wrong", prompt, expect: made, solution: [{ bash: { command: "echo $((6 * 7))" } }] },
    { name: "lost", prompt, expect: made, solution: [make, "{{found:absent}}"] },
    { name: "unsolved", prompt, expect: made },
    { name: "judged", prompt, expect: { judge: "It is polite." }, solution: ["Please."] },
  ]);
  // Neither the user's Temporal nor their rules have a say.
  writeFileSync(join(tenax.home, "tenax.toml"), '[approvals]\ndeny = ["bash"]');
  const { run, homes } = check(tenax, suite, { TEMPORAL_ADDRESS: new URL(tenax.model.url).host });
  const { code, stdout } = await run.done;

  expect(stdout).toMatch(/^sound +planned:/m);
  expect(stdout).toMatch(/^unsound +vacuous \(own\.yaml:\d+\): passes for an idle agent, passes/m);
  expect(stdout).toMatch(/^unsound +wrong .*fails for its solution\n(^ .*\n)*? +The last call gave: 42/m);
  expect(stdout).toMatch(/^unsound +lost .*\n +Reply 2: nothing was found for \{\{found:absent\}\}/m);
  expect(stdout).toMatch(/^unchecked +unsolved .*: fails for an idle agent, has no solution/m);
  expect(stdout).toMatch(/^unchecked +judged .*rubric/m);
  expect(stdout).toContain("6 cases: 1 sound, 2 unchecked, 3 unsound.");
  expect(code).toBe(1);
  expect(homes()).toEqual([]);
  expect(existsSync(join(tenax.home, "journal.db"))).toBe(false);
});

testAlone("Ctrl-C leaves no home and no process behind", async ({ tenax }) => {
  const started = join(tenax.home, "started");
  const command = `touch ${started}; exec tail -f ${started}`;
  const suite = suiteOf(tenax, { prompt: "Wait.", expect: { command: "false" }, solution: [{ bash: { command } }] });
  const { run, temporary, homes } = check(tenax, suite);
  await until("the solution's command", () => existsSync(started));
  expect(homes()).toHaveLength(1);

  process.kill(-run.child.pid, "SIGINT");
  expect((await run.done).code).toBe(130);
  expect(homes()).toEqual([]);
  for (const text of [started, temporary])
    await until(`no process with ${text}`, async () => (await processesWith(text)).length === 0);
});
