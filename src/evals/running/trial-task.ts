// The task of a trial: what it is asked, and what it is told where it would wait for a person.
import { type AgentProfile, DEFAULT_AGENT } from "../../core/agents.js";
import type { Budget } from "../../core/budget.js";
import type { EvalCase, Variant } from "../../core/evals.js";
import type { NewTask, Resolution } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import type { TrialRef } from "../../core/trials.js";
import { EvaluationStore } from "../../store/evaluations.js";
import { resolvePending } from "../../tasks/controls.js";
import { createTask } from "../../tasks/create.js";
import type { OpenHome } from "../../tasks/open-home.js";
import { withSite } from "./site.js";

const TRIAL_BUDGET = { turns: 50, seconds: 3600 };
const NO_ANSWER =
  "Nobody is there to answer. Go on by yourself if you can, or else end the task as blocked and say why.";
const NO_APPROVAL = "Nobody is there to approve it. Go on without it if you can, or else end the task as blocked.";

export const keyOf = ({ evaluationId, position }: TrialRef) => `evaluation/${evaluationId}/${position}`;

export function createTrialTask(
  home: OpenHome,
  ref: TrialRef,
  given: EvalCase,
  { variant, casePosition }: { variant: Variant; casePosition: number },
  sitePort: number | undefined,
): Promise<string> {
  const { mode, files, network, repo, recorded, flink } = given;
  const agent = variant.agent ?? given.agent;
  const found = home.profiles.read().find(agent ?? DEFAULT_AGENT);
  const profile = typeof found === "string" ? undefined : found;
  const outputSchema = given.outputSchema ?? (profile?.outputSchema ? undefined : schemaFor(given.expect.output));
  const request: NewTask = {
    ...{ agent, model: variant.model, mode, outputSchema, files, network, repo },
    prompt: withSite(given.prompt, sitePort),
    check: given.check && withSite(given.check, sitePort),
    setup: given.setup && withSite(given.setup, sitePort),
    budget: { ...defaultBudget(home, profile), ...given.budget },
    labels: { evaluation: ref.evaluationId, case: given.name, variant: variant.name },
  };
  const trial = {
    evaluation: ref.evaluationId,
    prompt: variant.prompt,
    verify: variant.verify,
    recordedIn: recorded && casePosition,
    flinkIn: flink === undefined ? undefined : casePosition,
    sitePort,
  };
  return createTask(home, request, keyOf(ref), { trial });
}

/** Without a schema a task gives no output. This one tells the agent nothing but the type. */
function schemaFor(output: unknown): NewTask["outputSchema"] {
  if (output === undefined) return undefined;
  return { type: output === null ? "null" : Array.isArray(output) ? "array" : typeof output };
}

/** Never more than the profile or the settings allow. */
function defaultBudget({ settings }: OpenHome, profile: AgentProfile | undefined): Partial<Budget> {
  const { turns, seconds } = {
    ...TRIAL_BUDGET,
    ...settings.budget,
    ...profile?.budget,
  };
  return { turns: Math.min(turns, TRIAL_BUDGET.turns), seconds: Math.min(seconds, TRIAL_BUDGET.seconds) };
}

/** Answers questions from the case, and says no to all else. An answer is counted in the transaction that gives it. */
export async function standIn(
  { journal }: OpenHome,
  ref: TrialRef,
  task: TaskRecord,
  answers: string[] = [],
): Promise<void> {
  await journal.change(task.id, async (change) => {
    const store = new EvaluationStore(change.access);
    let answered = (await store.running(ref))?.answered ?? 0;
    for (const { id, kind } of [...change.task.state.pending]) {
      const resolution: Resolution =
        kind === "question"
          ? { answer: withSite(answers[answered++] ?? NO_ANSWER, task.spec.trial?.sitePort) }
          : { approve: false, reason: NO_APPROVAL };
      await resolvePending(change, id, resolution);
    }
    await store.update(ref, { answered });
  });
}
