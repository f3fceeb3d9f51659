// Turns the steps that a model sent into a well-formed DAG, or says what is wrong with them.
import { Refusal } from "./errors.js";

export interface ProposedStep {
  id?: string;
  title: string;
  needs?: string[];
  agent?: string;
  check?: string;
  redo?: boolean;
}

export interface DraftStep extends ProposedStep {
  id: string;
  needs: string[];
  /** No two such steps run at once. */
  changesRepository?: boolean;
  /** What later steps found wrong with its earlier results. */
  complaints?: string[];
}

export interface PlanDraft {
  title: string;
  rationale?: string;
  steps: DraftStep[];
}

/** Gives each step its id and its needs. Throws a `Refusal` that names a repeated id, an unknown id or a cycle. */
export function draftSteps(proposed: ProposedStep[]): DraftStep[] {
  const steps: DraftStep[] = [];
  for (const [index, step] of proposed.entries()) {
    const before = steps.at(-1);
    const needs = step.needs ?? (before ? [before.id] : []);
    steps.push({ ...step, id: step.id ?? String(index + 1), needs: [...new Set(needs)] });
  }
  const fault = faultIn(steps);
  if (fault) throw new Refusal("invalid", fault);
  return steps;
}

function faultIn(steps: DraftStep[]): string | undefined {
  const ids = steps.map((step) => step.id);
  const repeated = ids.find((id, index) => ids.indexOf(id) !== index);
  if (repeated !== undefined) return `Two steps have the id "${repeated}". Give each step its own id.`;
  for (const step of steps) {
    const unknown = step.needs.find((id) => !ids.includes(id));
    if (unknown !== undefined) {
      return `Step "${step.id}" needs "${unknown}", an unknown id. The ids in this plan are: ${ids.join(", ")}.`;
    }
  }
  const cycle = findCycle(steps);
  return cycle && `The steps form a cycle: ${cycle.join(" needs ")}. Remove one of these needs.`;
}

function findCycle(steps: DraftStep[]): string[] | undefined {
  const needsOf = new Map(steps.map((step) => [step.id, step.needs]));
  const cleared = new Set<string>();
  const search = (ids: string[], trail: string[]): string[] | undefined => {
    for (const id of ids) {
      if (trail.includes(id)) return [...trail.slice(trail.indexOf(id)), id];
      if (cleared.has(id)) continue;
      const cycle = search(needsOf.get(id) ?? [], [...trail, id]);
      if (cycle) return cycle;
      cleared.add(id);
    }
    return undefined;
  };
  return search([...needsOf.keys()], []);
}
