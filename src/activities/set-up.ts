// What must hold before a task's first turn: its image can be had, and its set-up command has succeeded.
import { cannotRunImage } from "../computer/boxes.js";
import { Baseline } from "../computer/repository/baseline.js";
import { forgetSetUp, listingVariables, saveSetUp } from "../computer/set-up.js";
import { followUp, type TurnRef } from "../core/entries.js";
import { messageOf, Refusal } from "../core/errors.js";
import { MAX_CALLS_PER_TURN } from "../core/limits.js";
import type { Failed, Pending } from "../core/protocol.js";
import type { TaskRecord } from "../core/task-record.js";
import { clipMiddle, oneLine } from "../core/text.js";
import { isDiskFull } from "../store/disk.js";
import { bash } from "../tools/bash.js";
import { type Command, enterBox, runCommand } from "../tools/commands.js";
import { decideOn, describeDenial } from "./approvals.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { begin, toolContext } from "./effects.js";
import { ask, resolutionOf } from "./people.js";
import { takeSnapshot } from "./snapshot.js";

const TIMEOUT_SECONDS = 3600;
/** After a turn's calls and its check. */
const POSITION = MAX_CALLS_PER_TURN + 1;
const MAX_OUTPUT_CHARS = 2000;

const blocked = (message: string): Failed => ({ kind: "failure", failure: { kind: "refused", message } });

export const needsSetUp = ({ spec, state }: TaskRecord) => spec.setup !== undefined && !state.isSetUp;

/** The image is tried before the first turn, so that no model is paid to find out that it cannot be pulled. */
export async function checkImage(
  dependencies: Dependencies,
  task: TaskRecord,
  ref: TurnRef,
  attempt: Attempt,
): Promise<Failed | undefined> {
  const { image } = task.spec;
  if (image === undefined) return undefined;
  let fault = cannotRunImage(dependencies.boxes.computer, image);
  if (!fault && task.state.meter.ledger.length === 0) {
    const context = toolContext(dependencies, task, { ...ref, position: POSITION }, attempt);
    fault = await enterBox(context).then(() => undefined, messageOf);
    attempt.signal.throwIfAborted();
  }
  return fault ? blocked(`${fault} Then resume the task.`) : undefined;
}

/** Gives nothing once the command has succeeded. */
export async function setUp(
  dependencies: Dependencies,
  task: TaskRecord,
  ref: TurnRef,
  attempt: Attempt,
): Promise<Failed | Pending | undefined> {
  const { journal, boxes } = dependencies;
  const { setup: code = "", repo } = task.spec;
  // Each run of the workflow has one try, which all its attempts share. A resume begins another run.
  const { result: tried } = await journal.change(task.id, (change) =>
    change.once(`set-up/${attempt.key.split("/")[0]}`, async () => change.task.inboxLast),
  );
  const call = { ...ref, position: followUp(POSITION, tried) };
  const decision = task.spec.hasUnapprovedCommands ? decideOn(dependencies, task, bash, { command: code }) : undefined;
  if (decision?.verdict === "deny") return blocked(`The set-up command was not run. ${describeDenial(decision)}`);
  if (boxes.computer.asksFirst || decision?.verdict === "ask") {
    const resolution = resolutionOf(await journal.turn(ref), call.position);
    if (!resolution) return ask(journal, call, { kind: "approval", text: `the set-up of the task: ${code}` });
    if ("approve" in resolution && !resolution.approve)
      return blocked("The set-up command was denied. Resume the task to be asked again.");
  }

  const earlier = await begin(dependencies, call, attempt, true);
  const context = toolContext(dependencies, task, call, attempt, earlier);
  const { dirs } = context.machine;
  await forgetSetUp(dirs);
  if (!earlier) await journal.change(task.id, (change) => change.notice(ref.thread, `Set-up: ${oneLine(code, 200)}`));
  const command: Command = { code, in: (room) => room.bash(listingVariables(code, room.paths)) };
  const ran = await runCommand(command, TIMEOUT_SECONDS, context).catch((error) => {
    if (isDiskFull(error)) throw error;
    return { text: messageOf(error), isError: true };
  });
  attempt.signal.throwIfAborted();
  if (ran.isError) {
    const output = clipMiddle(ran.text, MAX_OUTPUT_CHARS);
    return blocked(`The set-up command failed. Resume the task to run it again. It gave:\n${output}`);
  }
  const left = repo && (await (await Baseline.open(dirs)).versions().catch(unlessRefusal));
  await saveSetUp(dirs, left ?? []);
  const snapshot = await takeSnapshot(dependencies, task.id, attempt, true);
  await journal.change(task.id, async (change) => {
    await change.addSnapshot(snapshot, ref.thread);
    change.task.state.isSetUp = true;
  });
  return undefined;
}

/** A workspace that cannot be compared is no reason not to work. Its diff will name the cause. */
function unlessRefusal(error: unknown): undefined {
  if (!(error instanceof Refusal)) throw error;
  return undefined;
}
