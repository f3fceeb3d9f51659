// A case is sound if it fails for an agent that does nothing and claims success, and passes for its solution.
import type { EvalCase, NewEvaluation, Trial } from "../../core/evals.js";
import type { LoadedCase } from "../suites/load.js";
import { Script } from "./reference-model.js";

export const AGENTS = ["idle", "solution"] as const;
export type Agent = (typeof AGENTS)[number];

const NAMES = { idle: "an idle agent", solution: "its solution" };

/** What was shown of one agent: what ought to be, the opposite, or neither. */
export interface Finding {
  kind: "sound" | "unsound" | "unchecked";
  text: string;
  details?: string[];
}

export function evaluationFor(agent: Agent, cases: LoadedCase[]): NewEvaluation {
  const tried = cases.filter(({ solution }) => agent === "idle" || solution);
  return { name: agent, cases: tried.map((each) => scriptable(each.case)), variants: [{ name: agent, verify: false }] };
}

/** Without what takes a real model, or the user's home: a rubric, a forced plan and a profile. */
function scriptable({ agent: _, mode, expect, ...rest }: EvalCase): EvalCase {
  return {
    ...rest,
    mode: mode === "plan" ? undefined : mode,
    // Only this shipped profile has the tools that read the recording.
    ...(rest.flink && { agent: "flink", mode: "direct" }),
    expect: { status: ["completed"], ...expect, judge: undefined },
  };
}

/** `prompt` is the task's, in which the site's address has been filled in. */
export function scriptFor(agent: Agent, loaded: LoadedCase, prompt: string): Script {
  const [before = "", ...after] = loaded.case.prompt.split("{{site}}");
  const length = (prompt.length - before.length - after.join("").length) / after.length;
  const site = after.length > 0 ? prompt.slice(before.length, before.length + length) : undefined;
  return new Script(agent === "idle" ? [] : (loaded.solution ?? []), site);
}

export function findingOf(agent: Agent, { expect }: EvalCase, trial?: Trial, script?: Script): Finding {
  if (!trial) return { kind: "unchecked", text: "has no solution" };
  if (trial.state !== "passed" && trial.state !== "failed")
    return { kind: "unsound", text: `cannot be run for ${NAMES[agent]}`, details: trial.faults };
  if (agent === "idle") {
    if (trial.state === "failed") return { kind: "sound", text: `fails for ${NAMES.idle}` };
    return expect.judge
      ? { kind: "unchecked", text: `only its judge can fail ${NAMES.idle}` }
      : { kind: "unsound", text: `passes for ${NAMES.idle}` };
  }
  if (trial.state === "passed" && !script?.fault) return { kind: "sound", text: `passes for ${NAMES.solution}` };
  const details = script?.fault ? [script.fault] : trial.faults;
  const lastResult = script?.lastResult ? [`The last call gave: ${script.lastResult}`] : [];
  return { kind: "unsound", text: `fails for ${NAMES.solution}`, details: [...details, ...lastResult] };
}
