import { sha256 } from "../computer/hash.js";
import type { Jobs } from "../computer/jobs.js";
import { type CallRef, callKey, type Entry, ofKind, type ToolCall } from "../core/entries.js";
import { messageOf } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { cutOffWhen, MOVED } from "../core/placement.js";
import type { PlanDraft } from "../core/plan-draft.js";
import type { Activities, Pending } from "../core/protocol.js";
import type { Resolution } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import { clip, paragraphs } from "../core/text.js";
import { addWork } from "../core/usage.js";
import { workOf } from "../core/work.js";
import { type StoredImage, storeImages } from "../files/images.js";
import type { Journal } from "../store/journal.js";
import type { TaskChange } from "../store/task-change.js";
import type { Observation, ToolResult } from "../tools/tool.js";
import type { ValidCall } from "../tools/toolbox.js";
import { decideOn, describeDenial } from "./approvals.js";
import { faultOfAssignments, readyToRun } from "./assign.js";
import { shorten } from "./claims.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { begin, toolContext } from "./effects.js";
import { type Offer, offerTo } from "./offer.js";
import { ask, resolutionOf } from "./people.js";
import { approvedPlan } from "./plan-approval.js";
import { takeSnapshot, whyUnsaved } from "./snapshot.js";
import { holdUp, slumber } from "./waits.js";

type Acted = Awaited<ReturnType<Activities["act"]>>;

const MAX_LOADED_TOOLS = 40;
/** These effects change nothing that a judge or a snapshot could look at. */
const LEAVE_NO_TRACE = ["read", "control", "memory"];
const UNKNOWN_OUTCOME =
  "Outcome unknown: Tenax was interrupted during this call, and did not run it again. Check what it did before you repeat it.";
const WHILE_UNSAVED =
  "Until it is, the task cannot complete, and new work is lost with this machine. Remove files that you do not need.";

/** One tool call. Whatever goes wrong with the call itself is an observation for the model. */
export async function act(dependencies: Dependencies, ref: CallRef, attempt: Attempt): Promise<Acted> {
  const { journal } = dependencies;
  const { taskId, thread, turn, position } = ref;
  // In this order, an answer that comes in between is seen as a question still open, and never as neither.
  const task = await journal.load(taskId);
  const entries = await journal.turn(ref);
  const call = ofKind(entries, "reply")[0]?.body.calls[position];
  if (!call) throw new Error(`Turn ${turn} of ${thread} has no call at ${position}.`);
  const stored = actedIn(entries, call, position);
  if (stored) return stored;

  const hasBegun = ofKind(entries, "started").some((entry) => entry.position === position);
  const held = !hasBegun && (await holdUp(dependencies, task));
  if (held) return held;
  const wasWaiting = await hasRunningJob(dependencies.machine(taskId).jobs, thread);
  const offer = await offerTo(dependencies, task, thread, attempt.signal);
  const checked = offer.check(call);
  const resolution = resolutionOf(entries, position);
  // A call that has begun and is no longer known is one whose server died with the worker.
  const ran =
    "fault" in checked
      ? { text: hasBegun ? UNKNOWN_OUTCOME : checked.fault, isError: true }
      : (!hasBegun && (await holdBack(dependencies, task, ref, attempt, checked, resolution))) ||
        (await run(dependencies, task, ref, attempt, checked, offer, resolution));
  const waited = await afterWaiting(journal, task, ref, ran, resolution);
  if ("kind" in waited) return waited;
  const result = "draft" in waited ? { draft: await readyToRun(dependencies, task, waited.draft) } : waited;

  const mayHaveWritten = hasBegun || (await touchesFiles(dependencies.machine(taskId).jobs, checked, result));
  const snapshot = mayHaveWritten && (await takeSnapshot(dependencies, taskId, attempt));
  const unsaved = whyUnsaved(dependencies, snapshot);
  if (unsaved && "text" in result) result.text = paragraphs(result.text, `[${unsaved} ${WHILE_UNSAVED}]`);
  const shown = ("images" in result && result.images) || [];
  const images = await storeImages(dependencies.sharedFiles, taskId, shown, attempt.signal);
  const saved = await journal.change(taskId, async (change) => {
    if (snapshot) await change.addSnapshot(snapshot, thread);
    addWork(change.task.state.meter, attempt.startedAt, Date.now());
    // A secondary tool that was called needs no schema, and adding one would empty the provider's cache.
    const used = "tool" in checked && (checked.tool.onDemand || checked.tool.group) ? [call.name] : [];
    load(change.task, thread, [...(("loads" in result && result.loads) || []), ...used]);
    if ("used" in result && result.used) change.addUsed(result.used);
    const entry: Entry<"draft" | "result"> =
      "draft" in result
        ? { turn, kind: "draft", position, body: result.draft }
        : { turn, kind: "result", position, body: await resultBody(change, result, images, wasWaiting) };
    const isFirst = await (entry.kind === "draft"
      ? change.append(thread, entry)
      : change.appendResult(ref, call.name, entry.body, "text" in result ? result : {}));
    return actedIn(isFirst ? [change.asStored(entry)] : await change.turn(ref), call, position);
  });
  if (attempt.isCancelled()) attempt.signal.throwIfAborted();
  if (!saved.result) throw new Error("The call's result was not stored.");
  return saved.result;
}

/** Some results are requests to wait: for an answer, for a time, or for a plan's approval. */
async function afterWaiting(
  journal: Journal,
  task: TaskRecord,
  ref: CallRef,
  result: ToolResult | Pending,
  resolution: Resolution | undefined,
): Promise<Observation | { draft: PlanDraft } | Pending> {
  if ("question" in result) return ask(journal, ref, { kind: "question", text: result.question });
  if ("sleepSeconds" in result) return slumber(journal, ref, result.sleepSeconds);
  return "draft" in result && task.spec.approvePlan ? approvedPlan(journal, ref, result.draft, resolution) : result;
}

/** What comes of a call that may not run, or not yet. */
async function holdBack(
  dependencies: Dependencies,
  task: TaskRecord,
  ref: CallRef,
  { signal }: Attempt,
  { tool, args }: ValidCall,
  resolution: Resolution | undefined,
): Promise<Observation | Pending | undefined> {
  if (resolution && "approve" in resolution && !resolution.approve) {
    const reason = resolution.reason && `Their reason: ${resolution.reason}`;
    return { isError: true, text: paragraphs("The user denied this call, and it was not run.", reason) };
  }
  const decision = decideOn(dependencies, task, tool, args);
  if (decision.verdict === "deny") return { isError: true, text: describeDenial(decision) };
  // A question that is open stays so, even if "always" for another call would now let this one pass.
  const isAsked = task.state.pending.some(
    ({ kind, call }) => kind === "approval" && callKey({ ...ref, ...call }) === callKey(ref),
  );
  if (isAsked) return { kind: "pending" };
  if (resolution || decision.verdict === "allow") return undefined;
  const context = { call: ref, machine: dependencies.machine(task.id), signal };
  const preview = (await tool.preview?.(args, context).catch(asObservation(signal))) ?? {};
  if ("text" in preview) return preview;
  const { diff, details = tool.effect(args) === "command" ? tool.headline(args) : JSON.stringify(args, null, 2) } =
    preview;
  return ask(dependencies.journal, ref, {
    kind: "approval",
    text: `${tool.name}: ${details}`,
    grants: decision.grants,
    callId: callKey(ref),
    diff,
  });
}

async function run(
  dependencies: Dependencies,
  task: TaskRecord,
  ref: CallRef,
  attempt: Attempt,
  { tool, args, ignored }: ValidCall,
  { callable, agent }: Offer,
  resolution: Resolution | undefined,
): Promise<ToolResult> {
  const earlier = LEAVE_NO_TRACE.includes(tool.effect(args)) ? undefined : await begin(dependencies, ref, attempt);
  // The first run of a command or an edit is found by what it left in the folder, and that was another epoch's.
  const isOutOfReach = tool.replay === "attach" && tool.effect(args) !== "remote" && earlier?.epoch !== attempt.epoch;
  if (earlier && isOutOfReach) return { isError: true, text: cutOffWhen(MOVED) };
  if (earlier && tool.replay === "once") return { isError: true, text: UNKNOWN_OUTCOME };
  // A host that froze while the start was being stored may have lost the task since.
  if (tool.replay === "once" || tool.effect(args) === "remote") await attempt.confirm();
  const context = toolContext(dependencies, task, ref, attempt, earlier);
  const answer = resolution && "answer" in resolution ? resolution.answer : undefined;
  const watched = { work: workOf(task, ref.thread), callId: callKey(ref), name: tool.name, args: objectOf(args) };
  const running = dependencies.telemetry.watchTool(watched, () =>
    tool.run(args, { ...context, callable, answer }).catch(asObservation(attempt.signal)),
  );
  const result = await (dependencies.sharedFiles?.keepingUp(task.id, running) ?? running);
  if ("draft" in result && typeof agent !== "string") {
    const fault = faultOfAssignments(dependencies.profiles.read(), agent, result.draft.steps);
    if (fault) return { isError: true, text: fault };
  }
  if (!("text" in result)) return result;
  const { url } = objectOf(args);
  const opened = [...(typeof url === "string" ? [url] : []), ...(result.opened ?? [])];
  const note = ignored.length > 0 && `[Unknown arguments were ignored: ${clip(ignored.join(", "), 200)}]`;
  const text = paragraphs(await context.fit(result.text, context.maxChars), note);
  return { ...result, text, opened: result.isError || opened.length === 0 ? undefined : [...new Set(opened)] };
}

function asObservation(signal: AbortSignal): (error: unknown) => Observation {
  return (error) => {
    signal.throwIfAborted();
    return { isError: true, text: messageOf(error) };
  };
}

/** A call that only reads may still leave its long output or a screenshot, and a background job writes at any time. */
async function touchesFiles(
  jobs: Jobs,
  call: ReturnType<Offer["check"]>,
  result: Observation | { draft: PlanDraft },
): Promise<boolean> {
  if ("tool" in call && !LEAVE_NO_TRACE.includes(call.tool.effect(call.args))) return true;
  if ("text" in result && (result.wroteFiles || result.screenshot || result.text.includes(".tenax/"))) return true;
  return (await jobs.background()).length > 0;
}

function load({ state }: TaskRecord, thread: string, names: string[]): void {
  if (names.length === 0) return;
  const all = new Set([...(state.loaded?.[thread] ?? []), ...names]);
  state.loaded = { ...state.loaded, [thread]: [...all].slice(-MAX_LOADED_TOOLS) };
}

async function resultBody(
  change: TaskChange,
  { loads: _, used: _used, diff: _diff, chart: _chart, wroteFiles: _wrote, ...observation }: Observation,
  hashed: StoredImage[],
  whileWaiting: boolean,
) {
  for (const { ref, bytes } of hashed) await change.addImage(ref, bytes);
  return {
    ...observation,
    isError: observation.isError ?? false,
    images: hashed.length > 0 ? hashed.map(({ ref }) => ref) : undefined,
    whileWaiting: whileWaiting || undefined,
  };
}

async function hasRunningJob(jobs: Jobs, thread: string): Promise<boolean> {
  return (await jobs.background()).some((job) => job.id.startsWith(`${thread}-`) && job.state.phase === "running");
}

function actedIn(turn: Entry[], call: ToolCall, position: number): Acted | undefined {
  const draft = ofKind(turn, "draft").find((entry) => entry.position === position)?.body;
  if (draft) return { kind: "plan", draft };
  const result = ofKind(turn, "result").find((entry) => entry.position === position)?.body;
  if (!result) return undefined;
  const sameness = call.fault
    ? call.fault.kind
    : JSON.stringify([call.name, call.arguments, result.text, result.images]);
  return {
    kind: "observed",
    digest: result.isWait ? undefined : sha256(sameness).slice(0, 12),
    whileWaiting: call.fault ? undefined : result.whileWaiting,
    slept: result.slept,
    claim: result.claim && shorten(result.claim),
  };
}
