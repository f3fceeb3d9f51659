import type { AgentProfile } from "../core/agents.js";
import { NOTE, ofKind, ROOT_THREAD, type TurnRef } from "../core/entries.js";
import type { ModelFailure } from "../core/model-failure.js";
import type { Activities, Failed, Thought } from "../core/protocol.js";
import type { Role } from "../core/roles.js";
import { stepOf, type TaskRecord } from "../core/task-record.js";
import { cutFor } from "../model/cut.js";
import type { ModelRequest } from "../model/model.js";
import { priceOf } from "../model/prices.js";
import { tokensOfRequest } from "../model/size.js";
import { conversationOf, extend, numberOf, type Window } from "../model/transcript.js";
import { policyOfTask } from "../network/policy.js";
import { admit } from "./admit.js";
import { briefingOf } from "./briefings.js";
import { closingTools, isClosing } from "./closing.js";
import { compact } from "./compact.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { takeCall } from "./directed.js";
import { imagesOf, VisionFailed } from "./images.js";
import { newInputs } from "./inputs.js";
import { ModelCalls } from "./model-calls.js";
import { tell } from "./notices.js";
import { lacksAgent, offerTo } from "./offer.js";
import { type Asked, storeReply, thoughtOf } from "./replies.js";
import { checkImage, needsSetUp, setUp } from "./set-up.js";
import { systemPrompt } from "./system-prompt.js";
import { holdUp } from "./waits.js";

const MAX_OVERFLOWS = 6;
const EXPECTED_REPLY_TOKENS = 1000;

type Frame = Pick<ModelRequest, "role" | "system" | "tools" | "mustCall" | "images" | "onDelta">;

/** One turn's model call, with the compaction that it needs. */
export async function think(
  dependencies: Dependencies,
  ref: TurnRef & { attempt: number },
  attempt: Attempt,
): ReturnType<Activities["think"]> {
  const { journal, windows, boxes } = dependencies;
  const { taskId, thread, turn } = ref;
  const task = await journal.load(taskId);
  if (task.spec.isDirected) return takeCall(dependencies, task, ref, attempt);
  const stored = await windows.read(ref);
  const current = stored.turns.findLast((each) => numberOf(each) === turn) ?? [];
  const hasReply = ofKind(current, "reply").length > 0;
  const held = !hasReply && (await holdUp(dependencies, task));
  if (held) return held;
  const unready =
    !hasReply &&
    ((await checkImage(dependencies, task, ref, attempt)) ??
      (needsSetUp(task) && (await setUp(dependencies, task, ref, attempt))));
  if (unready) return unready.kind === "failure" ? { ...unready, inboxSeen: task.inboxLast } : unready;
  // A pause or a message may have come during the set-up.
  if (!hasReply && needsSetUp(task)) return think(dependencies, ref, attempt);
  const offer = await offerTo(dependencies, task, thread, attempt.signal);
  if (hasReply) return thoughtOf(offer, current);
  const { agent } = offer;
  if (typeof agent === "string") return { ...lacksAgent(agent), inboxSeen: task.inboxLast };
  await tell(journal, task, thread, offer.notices);

  const calls = new ModelCalls(dependencies, task, thread, attempt);
  const inputs = await newInputs(journal, task, ref, stored, () => briefingOf(calls, ref, agent, attempt.signal));
  const inboxSeen = Math.max(task.inboxLast, ...ofKind(inputs, "message").map(({ position }) => position));
  const window = extend(stored, inputs);
  const policy = policyOfTask(dependencies.network, task.spec);
  const tools = offer.definitions(calls.room("agent"), policy);
  const closing = isClosing(window, turn) ? closingTools(tools) : undefined;
  const frame: Frame = {
    role: roleOf(ref, window),
    system: systemPrompt(promptOf(task, agent), {
      computer: boxes.computer.description,
      tools: offer.callable.map(({ name }) => name),
      policy,
      createdAt: task.spec.createdAt,
      instructions: offer.instructions,
    }),
    tools: closing ?? tools,
    mustCall: closing !== undefined,
    images: imagesOf(calls),
    onDelta(kind, text, tried) {
      const data = { id: `${thread}-${turn}`, attempt: `${ref.attempt}.${attempt.number}.${tried}`, kind, text };
      journal.broadcast(taskId, { step: stepOf(task, thread)?.id, data });
    },
  };

  const expected = async () => {
    const inputTokens = tokensOfRequest({ ...frame, messages: [] }) + conversationOf(window).tokens;
    const model = calls.endpoint(frame.role)?.settings;
    const usd = model && (await priceOf(model, { inputTokens, outputTokens: EXPECTED_REPLY_TOKENS }));
    return { turns: 1, tokens: inputTokens + EXPECTED_REPLY_TOKENS, usd };
  };
  const refusal = await admit(journal, task, thread, expected, attempt.signal);
  const outcome =
    refusal ?? (await askWithinWindow(calls, ref, frame, { window, inputs, inboxSeen, offer }).catch(unlessVision));
  if (outcome.kind !== "failure") return outcome;
  await journal.change(taskId, (change) => delete change.task.state.reserved[thread]);
  return { ...outcome, inboxSeen };
}

async function askWithinWindow(calls: ModelCalls, ref: TurnRef, frame: Frame, asked: Asked): Promise<Thought | Failed> {
  const fixed = tokensOfRequest({ ...frame, messages: [] });
  const failed = (failure: ModelFailure): Failed => ({ kind: "failure", failure });
  let { window } = asked;
  let refusedTokens = Number.POSITIVE_INFINITY;
  for (let overflows = 0; ; overflows++) {
    const cut = cutFor(window, ref.turn, calls.room(frame.role) - fixed, overflows > 0);
    const compaction = cut && (await compact(calls, ref, window, cut));
    if (compaction && compaction.kind !== "compaction") return failed(compaction);
    if (compaction) window = extend(window, [compaction]);

    const { messages, tokens } = conversationOf(window);
    const outcome = await calls.ask({ ...frame, messages, tokens: fixed + tokens }, async (completion, change) => {
      if ("failure" in completion) return failed(completion.failure);
      delete change.task.state.reserved[ref.thread];
      return storeReply(change, ref, { ...asked, window }, completion.reply);
    });
    if (outcome.kind === "reply" || outcome.failure.kind !== "overflow") return outcome;
    if (tokens >= refusedTokens || overflows === MAX_OVERFLOWS) {
      const advice =
        "Compacting cannot make it fit. Give the model a larger context window and resume, or put long text in a file.";
      return failed({ kind: "overflow", message: `${outcome.failure.message} ${advice}` });
    }
    refusedTokens = tokens;
  }
}

/** An evaluation's prompt stands in for that of the task's own agent. */
const promptOf = ({ spec }: TaskRecord, { name, prompt }: AgentProfile) =>
  (name === spec.agent && spec.trial?.prompt) || prompt;

function unlessVision(error: unknown): Failed {
  if (!(error instanceof VisionFailed)) throw error;
  return {
    kind: "failure",
    failure: { ...error.failure, message: `An image needs the vision model. ${error.message}` },
  };
}

/** The root plans in its first turn, and in each that follows a plan's outcome. */
function roleOf({ thread, turn }: TurnRef, { turns }: Window): Role {
  const plans = turns
    .slice(-2)
    .flat()
    .some(
      (entry) =>
        (entry.kind === "draft" && entry.turn === turn - 1) ||
        (entry.turn === turn && (entry.kind === "brief" || (entry.kind === "note" && entry.position === NOTE.report))),
    );
  return thread === ROOT_THREAD && plans ? "plan" : "agent";
}
