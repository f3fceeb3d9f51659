import { basename } from "node:path";
import type { Workspace } from "../computer/workspace.js";
import { type Claim, claimIn, type Entry, type EntryBodies, ofKind, type TurnRef } from "../core/entries.js";
import { messageOf } from "../core/errors.js";
import { MAX_CALLS_PER_TURN, MAX_REASON_CHARS } from "../core/limits.js";
import { filesClaimedIn, filesWantedIn } from "../core/named-files.js";
import type { Activities, Failed, Pending, Verdict } from "../core/protocol.js";
import { agentNameOf, stepOf, type TaskRecord } from "../core/task-record.js";
import { clipMiddle } from "../core/text.js";
import { addWork } from "../core/usage.js";
import { outputOfTask } from "../settings/output-schema.js";
import { bash } from "../tools/bash.js";
import { type Command, runCommand } from "../tools/commands.js";
import { decideOn, describeDenial } from "./approvals.js";
import { faultOfCitations } from "./citations.js";
import { isLastWord } from "./closing.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { begin, toolContext } from "./effects.js";
import { judge } from "./judge.js";
import { lacksAgent, mustPlanFirst } from "./offer.js";
import { ask, resolutionOf } from "./people.js";
import { takeSnapshot } from "./snapshot.js";
import { holdUp } from "./waits.js";

type Finding = EntryBodies["verdict"];

const CHECK_TIMEOUT_SECONDS = 3600;
/** A turn's check has the position after its last possible call. */
const CHECK_POSITION = MAX_CALLS_PER_TURN;

/** Weighs the claim of success in one turn. */
export async function verify(
  dependencies: Dependencies,
  ref: TurnRef,
  attempt: Attempt,
): ReturnType<Activities["verify"]> {
  const { journal } = dependencies;
  const { taskId, thread, turn } = ref;
  const entries = await journal.turn(ref);
  const stored = verdictIn(entries);
  if (stored) return stored;
  const hasBegun = ofKind(entries, "started").some(({ position }) => position === CHECK_POSITION);
  if (!hasBegun && (await journal.hasUnreadMessages(ref))) {
    await journal.change(taskId, (change) => change.stopWaiting((waiter) => waiter === thread));
    return { kind: "unread" };
  }

  const task = await journal.load(taskId);
  const held = !hasBegun && (await holdUp(dependencies, task));
  if (held) return held;
  const claim = claimIn(entries);
  if (!claim) throw new Error(`Turn ${turn} of ${thread} claims nothing.`);
  const found = await examine(dependencies, task, ref, entries, claim, attempt);
  if ("kind" in found) return found;
  const missing =
    found.passed && task.spec.trial?.verify !== false
      ? await missingFiles(dependencies.machine(taskId).workspace, filesClaimedIn(claim.answer ?? ""), claim.files)
      : [];
  const body =
    missing.length > 0
      ? { passed: false, reason: `The answer names files that are not in the workspace: ${missing.join(", ")}.` }
      : found;

  const snapshot = found.by === "check" && (await takeSnapshot(dependencies, taskId, attempt));
  const { result } = await journal.change(taskId, async (change) => {
    if (snapshot) await change.addSnapshot(snapshot, thread);
    addWork(change.task.state.meter, attempt.startedAt, Date.now());
    if ((await change.append(thread, { turn, kind: "verdict", position: 0, body })) && !body.passed) {
      change.notice(thread, `Verification failed. ${body.reason}`);
    }
    return verdictIn(await change.turn(ref));
  });
  if (!result) throw new Error("The verdict was not stored.");
  return result;
}

async function examine(
  dependencies: Dependencies,
  task: TaskRecord,
  ref: TurnRef,
  entries: Entry[],
  claim: Claim,
  attempt: Attempt,
): Promise<Finding | Failed | Pending> {
  const step = stepOf(task, ref.thread);
  if (mustPlanFirst(task, ref.thread))
    return {
      passed: false,
      reason: `This task must be done through a ${task.state.plan ? "new " : ""}plan, and there is none. Call planning.`,
    };
  if (task.spec.trial?.verify === false) return { passed: true, reason: "" };
  const output = !step && outputOfTask(task, claim);
  if (output && "fault" in output) return { passed: false, reason: output.fault, lacksOutput: true };
  const agent = dependencies.profiles.read().find(agentNameOf(task, ref.thread));
  if (typeof agent === "string") return lacksAgent(agent);
  const miscited = agent.citesOnlyOpenedPages && (await faultOfCitations(dependencies, ref, claim));
  if (miscited) return { passed: false, reason: miscited };
  const check = step ? step.check : task.spec.check;
  const resolution = resolutionOf(entries, CHECK_POSITION);
  // A step's check is a command that the model wrote. The task's is the user's, but it runs what the model has written.
  const isUnderRules = step || task.spec.hasUnapprovedCommands;
  const decision = isUnderRules && check ? decideOn(dependencies, task, bash, { command: check }) : undefined;
  const isRisky = isUnderRules
    ? decision?.verdict === "ask"
    : dependencies.boxes.computer.asksFirst && (task.state.rootChanged || task.state.plan);
  if (check && isRisky && !resolution) {
    const text = `the check of ${step ? `step ${step.id}` : "the task"}: ${check}`;
    const grants = decision?.verdict === "ask" ? decision.grants : undefined;
    return ask(dependencies.journal, { ...ref, position: CHECK_POSITION }, { kind: "approval", text, grants });
  }
  const isDenied = decision?.verdict === "deny" || (resolution && "approve" in resolution && !resolution.approve);
  if (isDenied && !step) {
    const advice = decision?.verdict === "deny" ? describeDenial(decision) : "Resume it to be asked again.";
    const message = `The task's check was denied, so its work is not verified. ${advice}`;
    return { kind: "failure", failure: { kind: "refused", message } };
  }
  if (check && !isDenied) return runCheck(dependencies, task, ref, check, attempt);
  const { rootChanged, dropped } = task.state;
  if (step || rootChanged || dropped || isLastWord(entries) || (await seemsUndone(dependencies, task, ref)))
    return judge(dependencies, task, ref, claim, attempt);
  return { passed: true, reason: "", by: task.state.plan && "steps" };
}

/**
 * For a root that changed nothing. A weak model describes a file that it never opened, gives up in prose,
 * or reads and does not write.
 */
async function seemsUndone({ journal, machine }: Dependencies, task: TaskRecord, ref: TurnRef): Promise<boolean> {
  const { inputs, images = [], prompt } = task.spec;
  if (inputs.length <= images.length) return false;
  const last = await journal.lastEntry(ref, "result", ref.turn - 1);
  if (!last || last.body.isError) return true;
  const { workspace } = machine(task.id);
  return !task.state.plan && (await missingFiles(workspace, filesWantedIn(prompt))).length > 0;
}

/** In a fresh shell, so that no folder, variable or function of the model's changes what the check means. */
async function runCheck(
  dependencies: Dependencies,
  task: TaskRecord,
  ref: TurnRef,
  check: string,
  attempt: Attempt,
): Promise<Finding | Failed> {
  const call = { ...ref, position: CHECK_POSITION };
  const context = toolContext(dependencies, task, call, attempt, await begin(dependencies, call, attempt, true));
  const command: Command = { code: check, in: (room) => room.bash(check) };
  const ran = await runCommand(command, CHECK_TIMEOUT_SECONDS, context).catch(messageOf);
  attempt.signal.throwIfAborted();
  if (typeof ran === "string")
    return {
      kind: "failure",
      failure: { kind: "refused", message: `The check could not be run. ${ran} Then resume the task.` },
    };
  return { passed: !ran.isError, by: "check", reason: `The check \`${check}\` gave:\n${ran.text}` };
}

/** Those in `prose` may be in any folder. */
async function missingFiles(workspace: Workspace, prose: string[], files: string[] = []): Promise<string[]> {
  // A path outside the workspace is not for Tenax to look at.
  const exists = (path: string) => workspace.stat(path).then(Boolean, () => true);
  const missing = new Set<string>();
  for (const path of [...files, ...prose]) if (!(await exists(path))) missing.add(path);
  if (missing.size === 0) return [];
  for await (const { path } of workspace.walk()) if (!files.includes(basename(path))) missing.delete(basename(path));
  return [...missing];
}

function verdictIn(turn: Entry[]): Verdict | undefined {
  const body = ofKind(turn, "verdict")[0]?.body;
  if (!body) return undefined;
  const { passed, reason, by, causedBy } = body;
  return { kind: "verdict", passed, reason: passed ? "" : clipMiddle(reason, MAX_REASON_CHARS), by, causedBy };
}
