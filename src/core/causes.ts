// Tracing a failure upstream: which result a step failed on, and what that means for the next plan.
import { ancestors, type Plan, type PlanStep } from "./plan.js";
import type { DraftStep } from "./plan-draft.js";
import { oneLine } from "./text.js";

const MAX_COMPLAINTS = 4;
const COMPLAINT_CHARS = 400;

const nameOf = ({ id, title }: PlanStep) => `${id} (${oneLine(title, 80)})`;
const hasFailed = (step: PlanStep) => step.status === "failed" || step.causedBy !== undefined;

export const becauseOf = (causedBy: string | undefined, reason: string) =>
  causedBy === undefined ? reason : `The result of step ${causedBy} is wrong: ${reason}`;

/** The step among `earlier` that a model means by "1", "step 1" or its title. */
export function findCause<S extends Pick<PlanStep, "id" | "title">>(earlier: S[], given: string): S | undefined {
  const id = given.trim().replace(/^(step|步骤)\s*#?|^#/i, "");
  return earlier.find((step) => step.id === given) ?? earlier.find((step) => step.id === id || step.title === given);
}

/**
 * Marks the steps of a new plan that depended on a redone one, even where the plan no longer says so, and tells each
 * redone step what was wrong.
 */
export function withRedos(previous: Plan | undefined, steps: DraftStep[]): DraftStep[] {
  const olds = previous?.steps ?? [];
  // A redo may come with a better title, under the old id.
  const oldOf = (step: DraftStep) =>
    olds.find((old) => old.title === step.title) ??
    olds.find((old) => step.redo && old.id === step.id && !steps.some(({ title }) => title === old.title));
  const redone = steps.flatMap((step) => (step.redo && oldOf(step)) || []);
  return steps.map((step) => {
    const old = oldOf(step);
    if (!old) return step;
    const isStale = ancestors(olds, old).some((each) => redone.includes(each));
    const after = olds.filter((each) => hasFailed(each) && ancestors(olds, each).includes(old));
    const fresh = after
      .filter(({ causedBy }) => causedBy === old.id || (step.redo && causedBy === undefined))
      .map(
        (each) =>
          `Step ${nameOf(each)} ${each.status === "failed" ? "failed" : "was blocked"}. ${oneLine(each.reason ?? "", COMPLAINT_CHARS)}`,
      );
    const complaints = [...new Set([...(old.complaints ?? []), ...fresh])].slice(-MAX_COMPLAINTS);
    return { ...step, ...(isStale && { redo: true }), ...(complaints.length > 0 && { complaints }) };
  });
}

/** For each step that failed on an earlier result: from the first symptom, through earlier plans too, to that result. */
export function chainsOfCauses({ steps }: Plan): string[] {
  return steps.flatMap((step) => {
    const cause = steps.find(({ id }) => id === step.causedBy);
    if (!cause) return [];
    const others = steps.filter((each) => each !== step && ancestors(steps, each).includes(cause));
    const lines = [
      ...(step.complaints ?? []).map((complaint) => `In an earlier plan: ${complaint}`),
      `Step ${nameOf(step)} stopped. ${oneLine(step.reason ?? "", COMPLAINT_CHARS)}`,
      `So the trouble lies in step ${nameOf(cause)}${cause.complaints ? ", which was already done again once" : ""}.`,
      cause.needs.length > 0 && `That one built on step ${cause.needs.join(", ")}.`,
      others.length > 0 && `Step ${others.map(({ id }) => id).join(", ")} depends on it too.`,
    ];
    return lines.flatMap((line) => (line ? `- ${line}` : [])).join("\n");
  });
}
