// Records this version's workflow histories for the replay test. Those of released versions are never recorded again.

import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { gzipSync } from "node:zlib";
import { historyToJSON } from "@temporalio/common/lib/proto-utils";
import { VERSION } from "../dist/settings/version.js";
import {
  ask,
  bash,
  call,
  editor,
  httpError,
  inTurn,
  plan,
  ScriptedModel,
  terminate,
  together,
} from "../test/support/scripted-model.js";
import { site } from "../test/support/sites.js";
import { awaitFile, ROOT, Tenax } from "../test/support/tenax.js";
import { until } from "../test/support/wait.js";

const model = await ScriptedModel.start();
const receiver = await site((_, response) => void response.writeHead(receiver.requests.length > 1 ? 200 : 500).end());
const toml = `[limits]\nturns_per_run = 4\n[network]\nallow = ["${receiver.host}"]`;
const tenax = await new Tenax(model, { toml }).start();
const { client } = tenax;
const free = (title) => ({ title, needs: [] });

const scenes = [
  () => tenax.run({ root: [together(editor("view", "."), editor("view", "."), bash("true")), "Done."] }),
  () => tenax.run({ root: () => bash("echo same") }),
  () => tenax.run({ root: () => "Done." }, { check: "false" }),
  () => tenax.run({ root: inTurn(httpError(503, {}), "Done.") }),
  async function blockedAndResumed() {
    const { id } = await tenax.run({
      root: [plan("A", "B", free("C")), plan("A", "B", free("C")), terminate("blocked", "Stuck."), "Done."],
      1: [terminate("blocked", "Locked."), "Done."],
      2: ({ turn }) => (turn < 5 ? bash(`echo ${turn}`) : "Done."),
      3: ["Done."],
    });
    await client.resume(id);
    await tenax.ended(id);
  },
  async function steeredAndAsked() {
    const { id } = await tenax.submit({
      root: [plan("A", "B"), "Go on.", "Done."],
      1: [bash(`echo > started; ${awaitFile("go")}`), "Done."],
      2: [ask("Which?"), "Done."],
    });
    await tenax.written(id, "started");
    await client.send(id, "Take care.");
    tenax.touch(id, "go");
    await client.resolve(id, (await tenax.pending(id)).id, { answer: "This." });
    await tenax.ended(id);
  },
  async function outOfBudget() {
    const { id } = await tenax.submit({ root: [plan("A"), "Done."], 1: ["Done."] }, { budget: { turns: 1 } });
    await client.resolve(id, (await tenax.pending(id)).id, { budget: { turns: 9 } });
    await tenax.ended(id);
  },
  async function cancelled() {
    const { id } = await tenax.submit({ root: [plan("A")], 1: [bash("echo > started; sleep 1000")] });
    await tenax.written(id, "started");
    await client.cancel(id);
  },
  async function sleptAndSkipped() {
    const { id } = await tenax.submit({
      root: [call("sleep", { seconds: 0.5 }), plan("A"), "Done."],
      1: [call("sleep", { seconds: 9999 })],
    });
    await tenax.until(id, ({ plan, status }) => plan && status === "waiting");
    await client.skipStep(id, "1");
    await tenax.ended(id);
  },
  async function scheduledWithWebhook() {
    const task = { prompt: model.script({ root: ["Done."] }).prompt, webhook: receiver.url };
    await client.controlSchedule((await client.createSchedule({ every: "1d", task })).id, "trigger");
    await until("the second try", () => receiver.requests.length > 1);
  },
  () =>
    tenax.run({
      root: [plan("A", "B"), plan({ title: "A", redo: true }, "B"), terminate("failure", "No.")],
      1: ["Done."],
      2: [terminate("failure", "Wrong.", { causedBy: "1" })],
    }),
  () => {
    const steps = ["A", "B"].map((title) => ({ ...free(title), agent: "coder" }));
    return tenax.run({ root: [plan(...steps), "Done."], 1: ["Done."], 2: ["Done."] });
  },
  async function evaluated() {
    const cases = [{ name: "one", prompt: model.script({ root: ["Done."] }).prompt, expect: { command: "true" } }];
    const { id } = await client.evaluations.create({ name: "suite", cases });
    await until("the grade", async () => (await client.evaluations.get(id)).status === "completed");
  },
  async () => tenax.pending((await tenax.submit({ root: [plan("A")], 1: [ask("Still there?")] })).id),
];

try {
  for (const scene of scenes) await scene();
  const { workflow } = await tenax.temporal();
  const histories = [];
  // Temporal's list lags behind.
  await new Promise((resolve) => setTimeout(resolve, 2000));
  for await (const { workflowId, history } of workflow.list().intoHistories()) {
    // Identities and stack traces name the machine.
    const machineFree = historyToJSON(history).replaceAll(`@${hostname()}`, "@host").replaceAll(ROOT, "");
    histories.push({ workflowId, history: JSON.parse(machineFree) });
  }
  const target = new URL(`../test/fixtures/histories/${VERSION}.json.gz`, import.meta.url);
  writeFileSync(target, gzipSync(JSON.stringify(histories)));
  console.log(`Recorded ${histories.length} histories.`);
} finally {
  await tenax.dispose();
  await Promise.all([model.stop(), receiver.stop()]);
}
