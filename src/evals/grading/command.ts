// An expectation's command. It is a job like any other of the task's, so it starts once and outlives the worker.
import type { Attempt, Dependencies } from "../../activities/dependencies.js";
import { toolContext } from "../../activities/effects.js";
import type { Room } from "../../computer/room.js";
import { quote } from "../../computer/shell.js";
import { Workspace } from "../../computer/workspace.js";
import { callKey } from "../../core/entries.js";
import { Refusal } from "../../core/errors.js";
import type { Expectations } from "../../core/evals.js";
import type { TaskRecord } from "../../core/task-record.js";
import { oneLine, sliceText } from "../../core/text.js";
import { gradingCallOf } from "../../core/trials.js";
import { runCommand } from "../../tools/commands.js";
import { withSite } from "../running/site.js";

const TIMEOUT_SECONDS = 600;
const TAIL_CHARS = 1500;
const ANSWER_FILE = ".tenax-answer";
/** As the command's own shell says it. A script that it runs puts its own name first. */
const NOT_FOUND = /^(?:\S*\/)?bash: (?:line \d+: )?(\S+): command not found$/gm;

export async function faultsOfCommand(
  dependencies: Dependencies,
  task: TaskRecord,
  { command, files = [] }: Expectations,
  answer: string,
  attempt: Attempt,
): Promise<string[]> {
  if (command === undefined) return [];
  const { boxes, journal } = dependencies;
  if (boxes.computer.asksFirst)
    throw new Error("Its command needs a sandbox, and nobody is there to approve it without one. See tenax doctor.");
  const machine = dependencies.machine(task.id);
  const call = gradingCallOf(task.id);
  const job = machine.jobs.job(callKey(call));
  try {
    if (job.state.phase === "unclaimed") {
      for (const { path, base64 } of files) await machine.workspace.write(path, Buffer.from(base64, "base64"));
      await new Workspace(machine.dirs.scratch).write(ANSWER_FILE, answer);
    }
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind !== "invalid") throw error;
    return [`The task left no place for the expectation's files. ${error.message}`];
  }

  const code = withSite(command, task.spec.trial?.sitePort);
  const inRoom = (room: Room) =>
    room.bash(`export TENAX_ANSWER=${quote(`${room.paths.scratch}/${ANSWER_FILE}`)}; ${code}`);
  const fit = async (text: string) => tailOf(journal.redact(text));
  // The task has ended, so no event would ever take live output off its screen.
  const context = { ...toolContext(dependencies, task, call, attempt), fit, onOutput() {} };
  // What hidden tests import is installed before they run.
  const scripts = files.filter(({ path }) => path.endsWith(".py")).map(({ base64 }) => Buffer.from(base64, "base64"));
  const ran = await runCommand({ code: [code, ...scripts].join("\n"), in: inRoom }, TIMEOUT_SECONDS, context);
  await machine.jobs.stop(call.thread);
  await boxes.closeUnlessBusy(machine.dirs);

  const { state } = job;
  if (state.phase === "unclaimed" || (state.phase === "stopped" && state.reason === "cancelled"))
    throw new Refusal("not_found", "The command was stopped from outside.");
  if (state.phase === "lost") throw new Error("Its command was lost with the machine, and is not run twice.");
  const shown = `The command \`${oneLine(command, 120)}\``;
  if (state.phase === "stopped" && state.reason === "timeout") return [`${shown} did not end in ${TIMEOUT_SECONDS} s.`];
  const missing = missingProgram(ran.text, command, task.spec.prompt);
  if (missing) throw new Error(`${shown} needs ${missing}, which was not found. Correct it, or install that in setup.`);
  return ran.isError ? [`${shown} failed:\n${ran.text}`] : [];
}

/**
 * One that the case lacks, whatever the exit code: `! grpe` gives 0. What the prompt names may have been the agent's
 * to provide, and so is a path such as ./run.sh, of which the shell speaks in other words.
 */
function missingProgram(output: string, command: string, prompt: string): string | undefined {
  const names = (text: string, program: string) => text.match(/[\w+-]+(?:\.\w+)*/g)?.includes(program);
  return [...output.matchAll(NOT_FOUND)]
    .map(([, program = ""]) => program)
    .find((program) => names(command, program) && !names(prompt.toLowerCase(), program.toLowerCase()));
}

const tailOf = (text: string) => (text.length > TAIL_CHARS ? `…${sliceText(text, -TAIL_CHARS)}` : text);
