// Makes a plan ready to run: each step's agent, and what follows from the plan before it.
import { readdir } from "node:fs/promises";
import type { AgentProfile } from "../core/agents.js";
import { mayCall, mayDelegateTo } from "../core/agents.js";
import { withRedos } from "../core/causes.js";
import type { DraftStep, PlanDraft } from "../core/plan-draft.js";
import type { TaskRecord } from "../core/task-record.js";
import type { Roster } from "../settings/profiles.js";
import type { Dependencies } from "./dependencies.js";

const WRITING_TOOLS = ["bash", "python_execute", "str_replace_editor"];
const MAX_FOLDERS_LOOKED_AT = 50;

/** Why the planner may not have these steps. Through a plan, an agent gets nothing that its profile withholds. */
export function faultOfAssignments(roster: Roster, planner: AgentProfile, steps: DraftStep[]): string | undefined {
  for (const { id, agent = planner.name, check } of steps) {
    const profile = roster.find(agent);
    if (typeof profile === "string") return `Step "${id}": ${profile}`;
    if (!mayDelegateTo(planner, agent)) return `Step "${id}": you may not give work to ${agent}. Leave agent out.`;
    if (check && !mayCall(planner, "bash") && !mayCall(profile, "bash"))
      return `Step "${id}": ${agent} runs no commands, so its step can have no check. Leave check out.`;
  }
  return undefined;
}

export async function readyToRun(dependencies: Dependencies, task: TaskRecord, draft: PlanDraft): Promise<PlanDraft> {
  const roster = dependencies.profiles.read();
  const hasRepository = task.spec.repo !== undefined || (await holdsRepository(dependencies, task.id));
  const steps = withRedos(task.state.plan, draft.steps).map((step) => {
    const profile = roster.find(step.agent ?? task.spec.agent);
    const changesRepository =
      typeof profile !== "string" &&
      (profile.changesRepository ?? (hasRepository && WRITING_TOOLS.some((tool) => mayCall(profile, tool))));
    return changesRepository ? { ...step, changesRepository } : step;
  });
  return { ...draft, steps };
}

/** One that the agent has cloned. */
async function holdsRepository({ machine }: Dependencies, taskId: string): Promise<boolean> {
  const { workspace, dirs } = machine(taskId);
  const inside = await readdir(dirs.workspace, { withFileTypes: true });
  const folders = inside.filter((entry) => entry.isDirectory()).slice(0, MAX_FOLDERS_LOOKED_AT);
  for (const folder of [".", ...folders.map(({ name }) => name)])
    if (await workspace.stat(`${folder}/.git`).catch(() => undefined)) return true;
  return false;
}
