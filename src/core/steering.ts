// A person's retry or skip of one step.
import { Refusal } from "./errors.js";
import { ancestors, blockDependants, changeSteps, isDone, type Plan, type StepChange } from "./plan.js";

export interface StepControl {
  verb: "retry" | "skip";
  thread: string;
}

/** The control for the step with this id, or a `Refusal` that says why there is none. */
export function controlFor(plan: Plan | undefined, verb: StepControl["verb"], stepId: string): StepControl {
  const step = plan?.steps.find(({ id }) => id === stepId);
  if (!plan || !step) {
    const ids = plan ? `Its steps are: ${plan.steps.map(({ id }) => id).join(", ")}.` : "It has no plan.";
    throw new Refusal("not_found", `The task has no step ${JSON.stringify(stepId)}. ${ids}`);
  }
  const refusal = (why: string) => new Refusal("conflict", `Step ${step.id} ${why}`);
  if (step.status === "completed") throw refusal("is completed. To have it done again, ask for a new plan.");
  if (verb === "retry") {
    if (step.status === "in_progress" || step.status === "not_started")
      throw refusal("has not ended, so there is nothing to retry.");
    const cause = ancestors(plan.steps, step).findLast((each) => !isDone(each));
    if (cause) throw refusal(`needs step ${cause.id}, which is not done. Retry or skip that one.`);
  }
  return { verb, thread: step.thread };
}

/** The step's own change, and the release of the steps that only it held up. Nothing, if the plan has moved on. */
export function changesFor(plan: Plan, { verb, thread }: StepControl): StepChange[] {
  const step = plan.steps.find((each) => each.thread === thread);
  if (!step || step.status === "completed" || (verb === "retry" && step.status === "in_progress")) return [];
  const own: StepChange =
    verb === "skip" ? { thread, status: "skipped", reason: "The user skipped it." } : { thread, status: "not_started" };
  const released = plan.steps
    .filter((each) => ["blocked", "cancelled"].includes(each.status) && ancestors(plan.steps, each).includes(step))
    .map((each): StepChange => ({ thread: each.thread, status: "not_started" }));
  const stillBlocked = blockDependants(changeSteps(plan, [own, ...released]));
  return [
    own,
    ...released.filter((each) => !stillBlocked.some((other) => other.thread === each.thread)),
    ...stillBlocked,
  ];
}
