// What Tenax tells a thread about its assignment and about the plan.
import { becauseOf, chainsOfCauses } from "../core/causes.js";
import { type Claim, claimIn } from "../core/entries.js";
import { type Plan, type PlanStep, readySteps, unfinishedSteps } from "../core/plan.js";
import { stepOf, type TaskRecord } from "../core/task-record.js";
import { clipMiddle, formatBytes, paragraphs } from "../core/text.js";
import type { JournalReader } from "../store/reader.js";
import { hasReferences } from "../tools/terminate.js";

const MAX_LISTED_INPUTS = 50;
const MAX_ANSWER_CHARS = 6000;

export async function briefOf(
  journal: JournalReader,
  task: TaskRecord,
  thread: string,
  briefing?: string,
): Promise<string> {
  const { prompt, check, mode } = task.spec;
  const { plan } = task.state;
  const step = stepOf(task, thread);
  if (!plan || !step) {
    return paragraphs(
      prompt,
      task.spec.background,
      ...groundOf(task),
      inputsOf(task),
      briefing,
      check && mustPass(check),
      outputWanted(task),
      mode === "plan" && "Begin by calling planning.",
    );
  }
  const needed = plan.steps.filter(({ id }) => step.needs.includes(id));
  const outcomes = await Promise.all(needed.map((each) => outcomeOf(journal, task.id, each)));
  return paragraphs(
    `You are doing one step of a plan. The user's request was:\n${prompt}`,
    task.spec.background,
    ...groundOf(task),
    inputsOf(task),
    briefing,
    `The plan, "${plan.title}":\n${plan.steps.map(({ id, title }) => `${id}. ${title}`).join("\n")}`,
    plan.rationale && `Its rationale: ${plan.rationale}`,
    outcomes.length > 0 && `The outcomes of the steps that yours needs:\n${outcomes.join("\n\n")}`,
    `Your step is ${step.id}: ${step.title}`,
    step.isRedo &&
      "An earlier plan had this step done already, and its result cannot be trusted. Its files may still be there. Do it anew.",
    step.complaints &&
      `What went wrong with its earlier result, and must not happen again:\n${step.complaints.join("\n")}`,
    step.check && mustPass(step.check),
    needed.length > 0 &&
      "If an earlier step's result proves wrong, do not work around it: call terminate with status failure, that step's id as causedBy, and the evidence.",
    "Do this step only. End with what later steps need to know: findings, and the paths of files. Any message that follows is from the user, and overrides the plan.",
  );
}

function outputWanted({ spec: { outputSchema, isOutputOfAgent } }: TaskRecord): string | undefined {
  if (!outputSchema) return undefined;
  const fitting = `an output that fits this JSON Schema: ${JSON.stringify(outputSchema)}`;
  if (!isOutputOfAgent) return `End by calling terminate with ${fitting}`;
  return `End by calling terminate with an answer for the user to read, and with ${hasReferences(outputSchema) ? fitting : "its output filled in"}.`;
}

const mustPass = (check: string) =>
  `When you have done the work, Tenax checks it with this command, which must exit 0 in the workspace: ${check}`;

function groundOf({ spec: { repo, setup } }: TaskRecord): (string | undefined)[] {
  return [
    repo &&
      "The workspace is a copy of the user's repository, with their uncommitted changes, which you must keep. They get what you change as a patch, so you need not commit. Keep scratch files out of it.",
    setup && `This set-up command has already run: ${setup}`,
    repo?.instructions && `The repository's AGENTS.md says:\n${repo.instructions}`,
  ];
}

function inputsOf({ spec: { inputs } }: TaskRecord): string | undefined {
  if (inputs.length === 0) return undefined;
  const listed = inputs.slice(0, MAX_LISTED_INPUTS).map(({ path, size }) => `${path} (${formatBytes(size)})`);
  const more = inputs.length > listed.length ? `, and ${inputs.length - listed.length} more` : "";
  return `Files that the user put in the workspace: ${listed.join(", ")}${more}\nLook at those that matter first, such as with str_replace_editor's view.`;
}

export async function claimOf(
  journal: JournalReader,
  taskId: string,
  thread: string,
  turn: number | undefined,
): Promise<Claim | undefined> {
  return turn === undefined ? undefined : claimIn(await journal.turn({ taskId, thread, turn }));
}

async function outcomeOf(journal: JournalReader, taskId: string, step: PlanStep): Promise<string> {
  const claim = await claimOf(journal, taskId, step.thread, step.claimTurn);
  const words = claim?.answer ? becauseOf(step.causedBy, claim.answer) : step.reason;
  const lines = [
    `Step ${step.id} (${step.title}): ${step.status}${step.verifiedBy ? `, verified by its ${step.verifiedBy}` : ""}`,
    words && clipMiddle(words, MAX_ANSWER_CHARS),
    claim?.files?.length && `Files: ${claim.files.join(", ")}`,
  ];
  return lines.filter(Boolean).join("\n");
}

export async function outcomesOf(journal: JournalReader, taskId: string, plan: Plan): Promise<string> {
  const outcomes: string[] = [];
  for (const step of plan.steps) outcomes.push(await outcomeOf(journal, taskId, step));
  return outcomes.join("\n\n");
}

/** Where the plan stands, and what the root can do about it. */
export async function reportOf(journal: JournalReader, taskId: string, plan: Plan): Promise<string> {
  const outcomes = await outcomesOf(journal, taskId, plan);
  if (readySteps(plan).length > 0 || plan.steps.some(({ status }) => status === "in_progress")) {
    return paragraphs(
      "The plan is on hold, because the user sent a message, which follows.",
      outcomes,
      "Steps get the message too. To go on with the plan as it is, reply with a sentence and no tool call. To change it, call planning. To stop, call terminate with status blocked.",
    );
  }
  if (unfinishedSteps(plan).length === 0)
    return paragraphs(
      `Every step is completed${plan.steps.some(({ status }) => status === "skipped") ? " or skipped" : ""}.`,
      outcomes,
      "Now give the user the final answer.",
    );
  const chains = chainsOfCauses(plan);
  return paragraphs(
    "The plan did not complete.",
    outcomes,
    ...chains.map((chain) => `The chain of causes:\n${chain}`),
    chains.length > 0 &&
      "To have a completed step done again, repeat it with redo: true. It is told what was wrong, and all that depends on it runs again.",
    "Call planning with a plan that gets around the trouble, repeating completed steps unchanged. Or call terminate with status blocked or failure, and say why.",
  );
}
