// Changes to a plan that waits for approval. Each keeps the needs whole, since they decide what runs when.
import type { DraftStep, ProposedStep } from "@tenax/core/plan-draft";

const replaceNeed = (step: DraftStep, id: string, others: string[]): DraftStep => ({
  ...step,
  needs: [...new Set(step.needs.flatMap((need) => (need === id ? others : need)))],
});

/** The new step comes after all others. */
export function withNewStep(steps: DraftStep[]): DraftStep[] {
  const ids = steps.map(({ id }) => id);
  let number = steps.length + 1;
  while (ids.includes(String(number))) number++;
  const lastOnes = ids.filter((id) => !steps.some(({ needs }) => needs.includes(id)));
  return [...steps, { id: String(number), title: "", needs: lastOnes }];
}

/** What needed the step now needs what that one did. */
export const without = (steps: DraftStep[], gone: DraftStep): DraftStep[] =>
  steps.filter((step) => step !== gone).map((step) => replaceNeed(step, gone.id, gone.needs));

/** Swaps a step with the next. If that one needed it, they also swap their turns. */
export function swapped(steps: DraftStep[], index: number): DraftStep[] {
  const [first, second] = steps.slice(index);
  if (!first || !second) return steps;
  if (!second.needs.includes(first.id)) return steps.toSpliced(index, 2, second, first);
  return steps
    .map((step) => replaceNeed(step, second.id, [first.id]))
    .toSpliced(index, 2, replaceNeed(second, first.id, first.needs), { ...first, needs: [second.id] });
}

/** What a step will be called. Where ids are numbers they follow the order, and names stay. */
export function finalId(steps: DraftStep[], id: string): string {
  return steps.every((step) => /^\d+$/.test(step.id)) ? String(steps.findIndex((step) => step.id === id) + 1) : id;
}

export const proposalOf = (steps: DraftStep[]): ProposedStep[] =>
  steps.map(({ id, title, needs, check, agent, redo }) => ({
    id: finalId(steps, id),
    title,
    needs: needs.map((need) => finalId(steps, need)),
    check: check?.trim() || undefined,
    agent,
    redo,
  }));
