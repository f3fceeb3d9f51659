import { z } from "zod";
import type { AgentProfile } from "../core/agents.js";
import { isObject, type JsonObject, tryParseJson } from "../core/json.js";
import { MAX_PLAN_STEPS } from "../core/limits.js";
import { draftSteps } from "../core/plan-draft.js";
import { oneLine } from "../core/text.js";
import { defineTool, type Tool } from "./tool.js";

const MAX_DESCRIPTION_CHARS = 400;

const id = z.string().trim().min(1).max(64);

const step = z.object({
  id: id.optional().describe("Default: 1, 2, ..."),
  title: z.string().trim().min(1).max(2000).describe("What to do, and what it must produce"),
  needs: z
    .array(id)
    .max(MAX_PLAN_STEPS)
    .optional()
    .describe("Ids that must finish first. Default: the step before. [] starts at once"),
  agent: z.string().optional(),
  check: z.string().trim().max(4000).optional().describe("A shell command that exits 0 once the step is done"),
  redo: z.boolean().optional().describe("Run it again although it completed"),
});

export const planning = defineTool({
  name: "planning",
  description:
    "Split a large task into steps and run them. Each step is done by its own agent in the same workspace, and independent steps run at once. The outcomes come back as the result. Call it again to revise: completed steps with the same title and check are kept. Do small tasks yourself.",
  schema: z.object({
    title: z.string().trim().max(300).optional(),
    rationale: z.string().trim().max(4000).optional().describe("Why this approach"),
    steps: z.array(step).min(1).max(MAX_PLAN_STEPS),
  }),
  isSecondary: true,
  replay: "safe",
  effect: () => "control",
  headline: ({ title, steps }) => title || `${steps.length} steps`,
  normalize: (args) => ({ ...args, steps: normalizeSteps(args.steps) }),
  async run({ title, rationale, steps }) {
    const proposed = steps.map((each) => ({ ...each, check: each.check || undefined, agent: each.agent || undefined }));
    return { draft: { title: title || "Plan", rationale, steps: draftSteps(proposed) } };
  },
});

const withAgents = new Map<string, Tool>();

/** `planning` for an agent that may give steps to these others. Each is made once, since every turn needs it. */
export function planningWith(others: Pick<AgentProfile, "name" | "description">[]): Tool {
  if (others.length === 0) return planning;
  const lines = others.map(({ name, description }) => `- ${name}: ${oneLine(description, MAX_DESCRIPTION_CHARS)}`);
  const description = `${planning.description}\nWhere one of these suits a step better than you, make it the step's agent:\n${lines.join("\n")}`;
  const tool = withAgents.get(description) ?? { ...planning, description };
  withAgents.set(description, tool);
  return tool;
}

/** A step may be a string. Small models send objects with `description` and `step_index`, counted from 0 or 1. */
function normalizeSteps(given: unknown): unknown {
  const list = typeof given === "string" ? (tryParseJson(given) ?? given) : given;
  if (list === undefined) return undefined;
  const steps = [list].flat().map((each): JsonObject => (isObject(each) ? each : { title: each }));
  const isNumbered = steps.every((each) => Number.isInteger(Number(each.step_index ?? Number.NaN)));
  if (isNumbered) steps.sort((a, b) => Number(a.step_index) - Number(b.step_index));
  // Needs can only mean the model's own numbers.
  const numbersAreIds = isNumbered && steps.some((each) => Array.isArray(each.needs) && each.needs.length > 0);
  return steps.map((each) => ({
    ...each,
    title: each.title || each.description,
    id: each.id ?? (numbersAreIds ? each.step_index : undefined),
  }));
}
