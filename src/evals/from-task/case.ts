import { Refusal } from "../../core/errors.js";
import type { EvalCase } from "../../core/evals.js";
import { textOf } from "../../core/json.js";
import { hasEnded } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import { count, paragraphs, sliceText } from "../../core/text.js";
import { publicUsage } from "../../core/usage.js";
import type { OpenHome } from "../../tasks/open-home.js";
import { expectationsOf } from "./expectations.js";
import { CaseFiles } from "./files.js";
import { isServed, type PastCall, pastCalls, reachingOutside, recordingsOf, servedTools } from "./recordings.js";

/** A trial's usual budget is too tight for a task that took more. */
const USUAL_TURNS = 25;
const MAX_ANSWERS = 100;

/** A task that has ended, as a case. `notes` say what a person should check or add. */
export async function caseOfTask(home: OpenHome, taskId: string): Promise<{ case: EvalCase; notes: string[] }> {
  const { journal } = home;
  const task = await journal.load(taskId);
  if (!hasEnded(task.status))
    throw new Refusal("conflict", `The task is ${task.status}. Only one that has ended can become a case.`);
  const { agent, mode, check, network, isOutputOfAgent } = task.spec;
  const outputSchema = isOutputOfAgent ? undefined : task.spec.outputSchema;
  const notes: string[] = [];

  const messages = await journal.messagesAfter(taskId, 0);
  const prompt = paragraphs(task.spec.prompt, ...messages.map(({ text }) => text));
  if (messages.length > 0)
    notes.push(`The prompt ends with ${count(messages.length, "later message")}. Make one request of it.`);

  const calls = await pastCalls(journal, taskId);
  const served = calls.some(isServed) ? await servedTools(home, taskId) : [];
  const expect = expectationsOf(task, prompt, calls, served, notes);
  const caseFiles = new CaseFiles(home, task, notes);
  const { files, repo, setup } = await caseFiles.inputs();
  const recorded = await recordingsOf(home, reachingOutside(calls), served, caseFiles, notes);
  const answers = calls.filter(({ tool, isError }) => tool === "ask_human" && !isError).map(({ result }) => result);
  const { modelCalls } = publicUsage(task.state.meter);
  const made: EvalCase = {
    ...{ name: nameOf(task), prompt, agent, mode: mode === "auto" ? undefined : mode },
    ...{ check, setup, network, repo, outputSchema },
    budget: modelCalls > USUAL_TURNS ? { turns: 2 * modelCalls } : undefined,
    files: unlessEmpty(files),
    answers: unlessEmpty(answers.slice(0, MAX_ANSWERS)),
    expect,
    recorded: unlessEmpty(recorded),
  };
  return { case: made, notes: [...new Set([...notes, ...differences(task, made, calls)])] };
}

const unlessEmpty = <T>(list: T[] | undefined) => (list?.length ? list : undefined);

/** The prompt's first words, and the end of the id. */
function nameOf({ id, spec }: TaskRecord): string {
  const words = spec.prompt
    .toLowerCase()
    .replace(/https?:\/\/\S+/g, "")
    .match(/[\p{L}\p{N}]+/gu) ?? ["task"];
  return `${sliceText(words.slice(0, 5).join("-"), 0, 40).replace(/-$/, "")}-${id.slice(-5)}`;
}

/** Where a trial will not be as the task was. */
function differences({ spec }: TaskRecord, { prompt, check, setup, answers }: EvalCase, calls: PastCall[]): string[] {
  const isOnline = ({ tool, arguments: { command, code, connection } }: PastCall) =>
    tool === "chart" ? Boolean(connection) : /https?:\/\//.test(textOf(command) + textOf(code));
  const online = [...new Set(calls.filter((call) => !isServed(call) && isOnline(call)).map(({ tool }) => tool))];
  return [
    online.length > 0 &&
      `Calls of ${online.join(" and ")} seem to reach outside. They are not recorded, and run again.`,
    calls.some(isServed) && "An MCP tool that the task did not call has no recording, and runs for real in a trial.",
    spec.image && `The task had the image ${spec.image}. A trial has that of the settings.`,
    [prompt, check, setup, answers].join().includes("[redacted]") &&
      "A secret in the prompt, check, set-up or answers is masked as [redacted].",
  ].flatMap((note) => note || []);
}
