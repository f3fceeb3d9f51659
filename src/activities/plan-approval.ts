import type { CallRef } from "../core/entries.js";
import { draftSteps, type PlanDraft } from "../core/plan-draft.js";
import type { Pending } from "../core/protocol.js";
import type { Resolution } from "../core/task.js";
import { paragraphs } from "../core/text.js";
import type { Journal } from "../store/journal.js";
import { ask } from "./people.js";

/** The plan as a person approved or edited it. */
export async function approvedPlan(
  journal: Journal,
  ref: CallRef,
  draft: PlanDraft,
  resolution: Resolution | undefined,
): Promise<{ draft: PlanDraft } | Pending> {
  if (resolution) {
    const edited = "steps" in resolution && resolution.steps;
    return {
      draft: edited
        ? {
            title: draft.title,
            rationale: "The user wrote these steps in place of the agent's.",
            steps: draftSteps(edited),
          }
        : draft,
    };
  }
  const lines = draft.steps.map(({ id, title, needs, check, agent }) => {
    const notes = [agent, needs.length > 0 && `needs ${needs.join(", ")}`, check && `check: ${check}`].filter(Boolean);
    return `${id}. ${title}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
  });
  const text = paragraphs(`the plan "${draft.title}"`, draft.rationale, lines.join("\n"));
  return ask(journal, ref, { kind: "plan", text, steps: draft.steps });
}
