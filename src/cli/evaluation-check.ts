// `tenax eval check`: runs a suite with scripted agents, to show that its cases tell right from wrong.
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "../app.js";
import { TenaxClient } from "../client.js";
import { SetupError } from "../core/errors.js";
import type { Evaluation } from "../core/evals.js";
import { clipMiddle, count } from "../core/text.js";
import { AGENTS, type Agent, evaluationFor, type Finding, findingOf, scriptFor } from "../evals/checking/check.js";
import { ReferenceModel, type Script } from "../evals/checking/reference-model.js";
import { inScratchHome } from "../evals/checking/scratch-home.js";
import { type LoadedCase, loadSuite, selectCases } from "../evals/suites/load.js";
import type { Settings } from "../settings/settings.js";
import { EXIT, onInterrupt } from "./exit.js";
import { outputColors, print, printable, say } from "./terminal.js";

const POLL_MS = 250;
const MAX_DETAIL_CHARS = 1500;
const KINDS = ["sound", "unchecked", "unsound"] as const;
const COLORS = { sound: "green", unchecked: "yellow", unsound: "red" } as const;

type Findings = Map<LoadedCase, Finding[]>;

export async function check(settings: Settings, path: string, { only }: { only?: string[] }): Promise<number> {
  const suite = await loadSuite(path);
  for (const fault of suite.faults) say(printable(fault));
  if (suite.cases.length === 0) return EXIT.usage;
  const cases = selectCases(suite.cases, only);
  const interrupted = onInterrupt();
  const model = await ReferenceModel.start();
  const found = await inScratchHome(settings, model.url, async (scratch) => {
    const server = await startServer(scratch, { logTo: "file", say });
    try {
      if (server.sandbox?.asksFirst)
        throw new SetupError("No sandbox works here. Install bubblewrap, or set TENAX_SANDBOX=host to do without one.");
      const broken = server.broken.then((error) => Promise.reject(error));
      return await Promise.race([examine(new TenaxClient(server), model, cases), interrupted, broken]);
    } finally {
      await server.stop();
    }
  }).finally(() => model.close());
  return typeof found === "number" ? found : report(found, suite.faults);
}

async function examine(client: TenaxClient, model: ReferenceModel, cases: LoadedCase[]): Promise<Findings> {
  const findings: Findings = new Map(cases.map((each) => [each, []]));
  for (const agent of AGENTS) {
    const { trials, scripts } = await tryCases(client, model, agent, cases);
    for (const [{ case: given }, found] of findings) {
      const trial = trials.find((each) => each.case === given.name);
      found.push(findingOf(agent, given, trial, scripts.get(given.name)));
    }
  }
  return findings;
}

async function tryCases(client: TenaxClient, model: ReferenceModel, agent: Agent, cases: LoadedCase[]) {
  const scripts = new Map<string, Script>();
  const request = evaluationFor(agent, cases);
  if (request.cases.length === 0) return { trials: [], scripts };
  const who = agent === "idle" ? "an idle agent, which does nothing and claims success" : "the solution";
  say(`Trying ${count(request.cases.length, "case")} with ${who}.`);
  model.scriptOf = async (taskId) => {
    const { labels, prompt } = await client.get(taskId);
    const loaded = cases.find((each) => each.case.name === labels.case);
    if (!loaded) throw new Error(`The task ${taskId} is no trial.`);
    const script = scripts.get(loaded.case.name) ?? scriptFor(agent, loaded, prompt);
    scripts.set(loaded.case.name, script);
    return script;
  };
  let evaluation: Evaluation = await client.evaluations.create(request);
  while (evaluation.status === "running") {
    await sleep(POLL_MS);
    evaluation = await client.evaluations.get(evaluation.id);
  }
  return { trials: evaluation.trials, scripts };
}

function report(findings: Findings, faults: string[]): number {
  const totals = { sound: 0, unchecked: 0, unsound: 0 };
  for (const [{ case: given, place }, found] of findings) {
    const all = given.expect.judge ? [...found, JUDGE] : found;
    const kind = KINDS.findLast((each) => all.some((finding) => finding.kind === each)) ?? "sound";
    totals[kind]++;
    const name = kind === "sound" ? given.name : `${given.name} (${place})`;
    const line = `${name}: ${all.map(({ text }) => text).join(", ")}`;
    print(`${outputColors[COLORS[kind]](kind.padEnd(9))}  ${printable(line)}`);
    for (const detail of all.flatMap(({ details = [] }) => details))
      print(printable(clipMiddle(detail.trim(), MAX_DETAIL_CHARS)).replace(/^/gm, " ".repeat(13)));
  }
  const counts = KINDS.flatMap((kind) => (totals[kind] > 0 ? `${totals[kind]} ${kind}` : []));
  const unloaded = faults.length > 0 ? ` ${count(faults.length, "fault")} kept others from loading.` : "";
  print(`\n${count(findings.size, "case")}: ${counts.join(", ")}.${unloaded}`);
  return totals.unsound + faults.length > 0 ? EXIT.failed : EXIT.ok;
}

const JUDGE: Finding = { kind: "unchecked", text: "has a judge's rubric, which takes a model" };
