// Holds a task that has ended against its case's expectations. It runs in a worker, and may be run again at any point.
import type { Attempt, Dependencies } from "../../activities/dependencies.js";
import { isGone, messageOf, unlessGone } from "../../core/errors.js";
import type { Expectations } from "../../core/evals.js";
import { hasEnded } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import { oneLine } from "../../core/text.js";
import { type Grade, type TrialRef, trialAt } from "../../core/trials.js";
import { isDiskFull } from "../../store/disk.js";
import { EvaluationStore } from "../../store/evaluations.js";
import { callsOf } from "../calls.js";
import { faultsOfCommand } from "./command.js";
import { endingOf } from "./ending.js";
import { faultsOfAnswer, faultsOfOutput, faultsOfTools } from "./facts.js";
import { faultsOfRubric } from "./rubric.js";

const MAX_FAULTS = 20;

export async function taskOfTrial({ journal }: Dependencies, ref: TrialRef): Promise<TaskRecord | undefined> {
  const taskId = (await new EvaluationStore(journal.access).running(ref))?.taskId;
  return taskId ? journal.load(taskId).catch(unlessGone) : undefined;
}

export async function gradeTrial(dependencies: Dependencies, ref: TrialRef, attempt: Attempt): Promise<void> {
  const store = new EvaluationStore(dependencies.journal.access);
  const task = await taskOfTrial(dependencies, ref);
  // The runner sees to a task that was deleted, cancelled or reopened meanwhile.
  if (!task || !hasEnded(task.status) || task.status === "cancelled") return;
  try {
    const { casePosition } = trialAt(await store.load(ref.evaluationId), ref.position);
    const { expect } = await store.caseAt(ref.evaluationId, casePosition);
    const grade = await gradeOf(dependencies, ref, task, expect, attempt);
    await attempt.confirm();
    await store.finish(ref, grade, task);
  } catch (error) {
    if (attempt.signal.aborted || isDiskFull(error)) throw error;
    await attempt.confirm();
    const grade: Grade = isGone(error)
      ? { state: "cancelled", faults: ["Its task was stopped or deleted while it was graded."] }
      : { state: "error", faults: [`It could not be graded. ${messageOf(error)}`] };
    await store.finish(ref, grade, task);
  }
}

async function gradeOf(
  dependencies: Dependencies,
  ref: TrialRef,
  task: TaskRecord,
  expect: Expectations,
  attempt: Attempt,
): Promise<Grade> {
  const { journal } = dependencies;
  const ending = await endingOf(journal, task);
  if ("state" in ending) return ending;
  const { answer } = ending;
  const { status: wanted = ["completed"], tools, judge: rubric } = expect;
  if (!wanted.some((status) => status === task.status)) {
    const said = oneLine(task.state.reason ?? answer, 600);
    return { state: "failed", faults: [`It ended as ${task.status}, not as ${wanted.join(" or ")}: ${said}`] };
  }

  const calls = tools || rubric ? await callsOf(journal, task.id) : [];
  const faults = [
    ...(await faultsOfCommand(dependencies, task, expect, answer, attempt)),
    ...faultsOfAnswer(expect.answer, answer),
    ...(expect.output === undefined ? [] : faultsOfOutput(expect.output, task.state.output)),
    ...faultsOfTools(tools, calls),
  ];
  // No model is paid to judge a trial that has failed already.
  if (rubric && faults.length === 0)
    faults.push(...(await faultsOfRubric(dependencies, ref, { task, rubric, answer, calls }, attempt.signal)));
  return { state: faults.length > 0 ? "failed" : "passed", faults: faults.slice(0, MAX_FAULTS) };
}
