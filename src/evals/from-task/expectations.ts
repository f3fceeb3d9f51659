// What a trial must do to match a real task, or to do better than one that was marked wrong.
import { quote } from "../../computer/shell.js";
import type { Expectations } from "../../core/evals.js";
import type { TaskRecord } from "../../core/task-record.js";
import { clipMiddle, paragraphs } from "../../core/text.js";
import type { Tool } from "../../tools/tool.js";
import { isServed, type PastCall } from "./recordings.js";
import { salientFacts } from "./salient-facts.js";

const RUBRIC_PART_CHARS = 4000;
const MAX_REQUIRED = 10;
const CARRIED_OUT = "The request was carried out, as the evidence shows.";
const ONLY_JUDGED =
  "An agent that does nothing passes this case if the judge believes it. Add a command, or facts that the answer must have.";

/** `prompt` is the case's. */
export function expectationsOf(
  { status, spec, state }: TaskRecord,
  prompt: string,
  calls: PastCall[],
  served: Tool[],
  notes: string[],
): Expectations {
  const { check } = spec;
  if (state.mark?.right === false || status === "cancelled") {
    const note = state.mark?.right === false && state.mark.note;
    const fault = note && `A person found an earlier attempt wrong, and wrote:\n${clipMiddle(note, RUBRIC_PART_CHARS)}`;
    notes.push(
      `The task was ${state.mark?.right === false ? "marked wrong" : "cancelled"}, so nothing of its result is expected. If its right end is blocked or failed, set expect.status.`,
      ONLY_JUDGED,
    );
    const judge = paragraphs(CARRIED_OUT, fault, fault && "This attempt does not have that fault.");
    return { status: ["completed"], command: check, judge };
  }
  if (status === "blocked" || status === "failed") {
    if (!state.mark)
      notes.push(`The case expects ${status}. If the task should have completed, mark it wrong and add it again.`);
    notes.push("An agent that does nothing and gives up passes this case. Add the cause to expect.answer.");
    return { status: [status] };
  }

  const paths = state.files.map(({ path }) => path);
  const given = spec.inputs.map(({ path }) => path);
  // A repository's file may have been there before.
  const made = spec.repo ? [] : state.files.filter(({ path, size }) => size > 0 && !given.includes(path));
  const asked = made.filter(({ path }) => prompt.includes(path)).slice(0, MAX_REQUIRED);
  const command = check ?? (asked.map(({ path }) => `test -s ${quote(path)}`).join(" && ") || undefined);

  const isAction = (call: PastCall) => served.find(({ name }) => name === call.tool)?.replay !== "safe";
  const actions = calls.filter((call) => isServed(call) && !call.isError && isAction(call)).map(({ tool }) => tool);
  const used = [...new Set(actions)].slice(0, MAX_REQUIRED);

  const output = state.output === null || JSON.stringify(state.output) === "{}" ? undefined : state.output;
  // What is said about a change to code is not the work.
  const isAnswerBeside = output !== undefined || (spec.repo !== undefined && check !== undefined);
  const evidence = calls.filter(({ tool }) => tool !== "terminate").map(({ result }) => result);
  const contains = isAnswerBeside ? [] : salientFacts(state.answer ?? "", [prompt, ...paths].join("\n"), evidence);
  if (contains.length > 0) notes.push("The facts in expect.answer are a guess. Keep those that any right answer has.");
  if (output !== undefined) notes.push("All of the output is expected. Remove the keys whose values may differ.");

  const isContentChecked = check !== undefined || output !== undefined || contains.length > 0;
  const reference = `It agrees in substance with this answer, which was right:\n${clipMiddle(state.answer ?? "", RUBRIC_PART_CHARS)}`;
  if (output === undefined && contains.length + used.length === 0) {
    if (check !== undefined)
      notes.push(
        "An agent that does nothing passes this case if its check holds from the start. Run tenax eval check.",
      );
    else if (command === undefined) notes.push(ONLY_JUDGED);
  }
  if (check === undefined && command) notes.push("expect.command asks only that the files exist. Check their content.");
  return {
    status: ["completed"],
    command,
    answer: contains.length > 0 ? { contains } : undefined,
    output,
    tools: used.length > 0 ? { used } : undefined,
    judge: isContentChecked ? undefined : paragraphs(CARRIED_OUT, reference),
  };
}
