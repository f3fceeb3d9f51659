// The rules of a plan: what a revision keeps, what may start, and what a failure blocks.
import type { DraftStep, PlanDraft } from "./plan-draft.js";
import type { Step, StepStatus } from "./task.js";
import { oneLine } from "./text.js";

export interface PlanStep extends Step, Pick<DraftStep, "check" | "changesRepository" | "complaints"> {
  /** The step's conversation. It includes the revision that made the step, so that a reused id inherits nothing. */
  thread: string;
  /** It is done again, in a workspace that has what its earlier try left. */
  isRedo?: boolean;
  /** The turn of its thread that holds its answer. */
  claimTurn?: number;
}

export interface Plan {
  title: string;
  rationale?: string;
  revision: number;
  steps: PlanStep[];
}

/** A step's whole new state. */
export type StepChange = Pick<PlanStep, "thread" | "status" | "reason" | "verifiedBy" | "claimTurn" | "causedBy">;

const STOPPED: StepStatus[] = ["blocked", "failed", "cancelled"];

export const isDone = (step: Step): boolean => step.status === "completed" || step.status === "skipped";
export const unfinishedSteps = (plan: Plan | undefined): PlanStep[] =>
  plan?.steps.filter((step) => !isDone(step)) ?? [];

const sameWork = (a: DraftStep | PlanStep, b: DraftStep | PlanStep) => a.title === b.title && a.check === b.check;

/** Everything that a step needs, directly or not, nearest first. */
export function ancestors<S extends Pick<Step, "id" | "needs">>(steps: S[], of: S): S[] {
  const found = new Set([of]);
  for (const step of found) {
    for (const needed of steps.filter(({ id }) => step.needs.includes(id))) found.add(needed);
  }
  return [...found].slice(1);
}

/** The next revision. Finished and running steps carry over where their work is the same and nothing asks for a redo. */
export function revisePlan(previous: Plan | undefined, draft: PlanDraft): Plan {
  const revision = (previous?.revision ?? 0) + 1;
  const keepable = new Set(previous?.steps.filter((step) => isDone(step) || step.status === "in_progress"));
  const steps = draft.steps.map((step, index): PlanStep => {
    const { redo: _, ...work } = step;
    const redo = [step, ...ancestors(draft.steps, step)].some((each) => each.redo);
    const kept = redo ? undefined : [...keepable].find((old) => sameWork(old, step));
    if (!kept) {
      const isRedo = (redo && previous?.steps.some((old) => old.title === step.title && old.claimTurn)) || undefined;
      return { ...work, isRedo, thread: `r${revision}s${index + 1}`, status: "not_started" };
    }
    keepable.delete(kept);
    return { ...kept, id: step.id, needs: step.needs };
  });
  return { title: draft.title, rationale: draft.rationale, revision, steps };
}

/** The unfinished steps of `previous` that `next` no longer has. */
export function droppedSteps(previous: Plan | undefined, next: Plan): PlanStep[] {
  return unfinishedSteps(previous).filter((old) => !next.steps.some((step) => sameWork(old, step)));
}

export function changeSteps(plan: Plan, changes: StepChange[]): Plan {
  const steps = plan.steps.map((step) => {
    const change = changes.find(({ thread }) => thread === step.thread);
    const cleared = { reason: undefined, verifiedBy: undefined, claimTurn: undefined, causedBy: undefined };
    return change ? { ...step, ...cleared, ...change } : step;
  });
  return { ...plan, steps };
}

export function readySteps(plan: Plan): PlanStep[] {
  return plan.steps.filter((step) => step.status === "not_started" && ancestors(plan.steps, step).every(isDone));
}

/** The ready steps, but for those that must wait until another has finished changing the repository. */
export function startableSteps(plan: Plan): PlanStep[] {
  const ready = readySteps(plan);
  const holder = [...plan.steps.filter(({ status }) => status === "in_progress"), ...ready].find(
    (step) => step.changesRepository,
  );
  return ready.filter((step) => !step.changesRepository || step === holder);
}

/** Blocks each step that can no longer start, naming the step where the trouble began. */
export function blockDependants(plan: Plan): StepChange[] {
  return plan.steps.flatMap((step): StepChange[] => {
    if (step.status !== "not_started") return [];
    const cause = ancestors(plan.steps, step).findLast(({ status }) => STOPPED.includes(status));
    return cause ? [{ thread: step.thread, status: "blocked", reason: `It needs ${describeTrouble(cause)}` }] : [];
  });
}

/** Lets every unfinished step run again, in its own thread. */
export function releaseSteps(plan: Plan): StepChange[] {
  return unfinishedSteps(plan).map(({ thread }) => ({ thread, status: "not_started" }));
}

/** Why a task cannot be called complete, if its plan is unfinished. */
export function unfinishedReason(plan: Plan | undefined): string | undefined {
  const unfinished = unfinishedSteps(plan);
  const first = unfinished.find((step) => plan && ancestors(plan.steps, step).every(isDone));
  return first && `The plan is stuck at ${describeTrouble(first)}`;
}

function describeTrouble({ id, title, status, reason }: PlanStep): string {
  const state = status === "failed" ? "failed" : `is ${status.replace("_", " ")}`;
  return `step ${id} (${oneLine(title, 80)}), which ${state}${reason ? `: ${oneLine(reason, 400)}` : "."}`;
}

export function publicStep({ id, title, needs, status, reason, verifiedBy, agent, causedBy }: PlanStep): Step {
  return { id, title, needs, status, reason, verifiedBy, agent, causedBy };
}

export function publicPlan({ title, rationale, steps }: Plan) {
  return { title, rationale, steps: steps.map(publicStep) };
}
