// The `flink` agent on a real Flink that the demo starts, and on the recordings of the suite.
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { findConda } from "../../../dist/computer/programs.js";
import { loadSuite, selectCases } from "../../../dist/evals/suites/load.js";
import { works } from "../../support/programs.js";
import { call, plan, ScriptedModel, terminate } from "../../support/scripted-model.js";
import { processesWith, ROOT, Tenax } from "../../support/tenax.js";

const INSTALL_MS = 900_000;

let model: ScriptedModel;
beforeAll(async () => {
  model = await ScriptedModel.start();
});
afterAll(() => model.stop());

function newTenax() {
  const tenax = new Tenax(model);
  onTestFinished(() => tenax.dispose());
  return tenax;
}

/** An agent that knows nothing but the job's name, and reports what the tool points to. */
function diagnosing(job: string) {
  const report = ({ text }: { text: string }) => {
    const [, fault, cause, operator] =
      [...text.matchAll(/Points to: fault (\w+), cause (\w+), operator "(.*?)"/g)].at(-1) ?? [];
    return terminate("success", "Diagnosed.", {
      output: { fault, cause, operator, evidence: "As shown.", fix: "See the runbook.", not_ruled_out: "Nothing." },
    });
  };
  return {
    root: [plan({ id: "look", title: `Diagnose ${job}` }), report],
    look: [call("flink_diagnose", { job }), ({ last }: { last: string }) => terminate("success", last)],
  };
}

test.runIf(works(findConda() ?? "micromamba", "--version"))(
  "on the demo's real Flink, a task finds the fault and calls the control healthy, and Ctrl-C leaves nothing",
  { timeout: INSTALL_MS },
  async () => {
    const tenax = newTenax();
    const scratch = join(tenax.home, "scratch");
    mkdirSync(scratch);
    const argv = [process.execPath, join(ROOT, "examples/flink/demo.js"), "failure", "healthy"];
    // The user's own variables may name a mirror of conda-forge.
    const demo = tenax.spawn(argv, { env: { ...process.env, ...tenax.env, TMPDIR: scratch } });
    const [, url] = await demo.said(/TENAX_FLINK_URL=(\S+) tenax run --agent flink[\s\S]*Ctrl-C/, INSTALL_MS);
    expect(demo.stdout).toContain("Right answer: bad_record at add-tax");

    tenax.env.TENAX_FLINK_URL = url;
    await tenax.start();
    const [broken, healthy] = await Promise.all(
      ["invoice", "order totals"].map((job) => tenax.run(diagnosing(job), { agent: "flink" })),
    );
    expect(broken.task.output).toMatchObject({ fault: "job_failure", cause: "bad_record", operator: "add-tax" });
    expect(broken.of("look").at(-1).last).toContain('For input string: "N/A"');
    expect(healthy.task.output).toMatchObject({ fault: "none", cause: "none" });

    expect(await processesWith(join(scratch, "tenax-flink-"))).toHaveLength(2);
    process.kill(-demo.child.pid, "SIGINT");
    expect(await demo.done).toMatchObject({ code: 0, stderr: "" });
    expect(await processesWith(scratch)).toEqual([]);
    expect(readdirSync(scratch)).toEqual([]);
  },
);

test("a trial reads its recording and not the configured cluster, and is given neither it nor the answer", async () => {
  const asked: unknown[] = [];
  const configured = createServer((request, response) => response.end(String(asked.push(request.url))));
  await once(configured.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void configured.close());
  const tenax = newTenax();
  tenax.env.TENAX_FLINK_URL = `http://127.0.0.1:${configured.address().port}`;
  await tenax.start();

  const [{ case: skew }] = selectCases((await loadSuite("flink")).cases, ["skew-1.20"]);
  const { prompt, requests } = model.script(diagnosing("seller"), skew.prompt);
  const { id } = await tenax.client.evaluations.create({ name: "one", cases: [{ ...skew, prompt }] });
  await tenax.cli("eval", "watch", id);

  const [trial] = (await tenax.client.evaluations.get(id)).trials;
  expect(trial).toMatchObject({ state: "passed", faults: [] });
  expect(asked).toEqual([]);
  expect(requests[0].text).not.toMatch(/score-seller|skew-1\.20/);
  expect(
    readdirSync(tenax.path(trial.taskId), { recursive: true }).filter((path) => /\.(gz|yaml)$/.test(path)),
  ).toEqual([]);
  const tools = requests.flatMap((request) => request.tools);
  expect(tools.filter((name) => /bash|python|editor|sql|browser/.test(name))).toEqual([]);
});

test("every case of the suite fails for an idle agent, and passes for one that trusts the tool", async () => {
  const tenax = newTenax();
  const { code, stdout } = await tenax.command(["eval", "check", "flink"], { cwd: tenax.home }).done;
  expect(stdout).toContain("24 cases: 24 sound.");
  expect(code).toBe(0);
});
