// The one think/act loop. The root and every step run it.
import type { CallRef } from "../core/entries.js";
import { VERIFICATION_RETRIES } from "../core/limits.js";
import type { PlanDraft } from "../core/plan-draft.js";
import type { CallSummary, Failed, Observed, Outcome, ShortClaim, Thought } from "../core/protocol.js";
import { NO_REPEATS, noteTurn, type Repeats } from "../core/repeats.js";
import type { Thread } from "./thread.js";

const REAL_WAIT_SECONDS = 60;

/** What a thread has used up. A person's word renews it. */
export interface Spent {
  turns: number;
  plans: number;
  failedVerifications: number;
  repeats: Repeats;
}

export const NOTHING_SPENT: Spent = { turns: 0, plans: 0, failedVerifications: 0, repeats: NO_REPEATS };

/** Carried through continue-as-new. */
export interface LoopState {
  /** The next turn. It never resets. */
  turn: number;
  inboxSeen: number;
  spent: Spent;
}

/** What the root has and a step has not. */
export interface Planning {
  carryOut(call: CallRef, draft: PlanDraft, spent: Spent): Promise<Observed>;
  /** Runs what is left of an interrupted plan, and reports before `turn`. False if nothing is left. */
  goOn(turn: number): Promise<boolean>;
  unfinishedReason(): string | undefined;
}

export interface Loop {
  thread: Thread;
  state: LoopState;
  /** The root has none: the task's budget limits it. */
  turnCap?: number;
  shouldContinueAsNew(): boolean;
  planning?: Planning;
}

export async function runLoop(loop: Loop): Promise<Outcome | "continue as new"> {
  while (loop.state.spent.turns < (loop.turnCap ?? Number.POSITIVE_INFINITY)) {
    if (loop.shouldContinueAsNew()) return "continue as new";
    const outcome = await takeTurn(loop);
    if (outcome) return outcome;
  }
  return {
    status: "blocked",
    reason: `It reached its cap of ${loop.turnCap} turns without finishing.`,
    stoppedBy: "turns",
  };
}

async function takeTurn(loop: Loop): Promise<Outcome | undefined> {
  const { thread, state } = loop;
  const { turn } = state;
  const thought = await thread.untilServed((attempt) =>
    thread.untilAnswered(() => thread.site.activities(`turn ${turn}`).think({ ...thread.ref, turn, attempt })),
  );
  state.inboxSeen = thought.inboxSeen;
  if (thought.kind === "failure") return blockedBy(thought);
  if (thought.kind === "idle") return { status: "completed" };
  state.turn++;
  if (thought.heard) state.spent = { ...NOTHING_SPENT };
  state.spent.turns++;

  const observed: Observed[] = [];
  for (const batch of batchesOf(thought.calls)) {
    observed.push(...(await Promise.all(batch.map((call) => act(loop, turn, call)))));
  }
  const claim = thought.claim ?? observed.findLast((each) => each.claim)?.claim;
  return claim ? weighClaim(loop, turn, claim) : watchForRepeats(loop, observed, thought);
}

const blockedBy = ({ failure }: Failed): Outcome => ({
  status: "blocked",
  reason: failure.message,
  stoppedBy: failure.kind,
});

/** Neighbouring read-only calls run at once. Any other call runs alone, in the model's order. */
function batchesOf(calls: CallSummary[]): CallSummary[][] {
  const batches: CallSummary[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (call.readOnly && last?.[0]?.readOnly) last.push(call);
    else batches.push([call]);
  }
  return batches;
}

async function act(
  { thread, state, planning }: Loop,
  turn: number,
  { position, summary }: CallSummary,
): Promise<Observed> {
  const call = { ...thread.ref, turn, position };
  const result = await thread.untilAnswered(() => thread.site.activities(summary).act(call));
  if (result.kind === "observed") return result;
  if (!planning) throw new Error("A step was allowed to plan.");
  return planning.carryOut(call, result.draft, state.spent);
}

async function weighClaim(
  { thread, state, planning }: Loop,
  turn: number,
  claim: ShortClaim,
): Promise<Outcome | undefined> {
  if (claim.status !== "success") {
    const { reason, causedBy } = claim;
    return { status: claim.status === "failure" ? "failed" : "blocked", reason, causedBy, claimTurn: turn };
  }
  if (await planning?.goOn(state.turn)) return undefined;
  const unfinished = planning?.unfinishedReason();
  if (unfinished) return { status: "blocked", reason: unfinished, claimTurn: turn, stoppedBy: "unfinished plan" };

  const verify = () => thread.site.activities(`verify turn ${turn}`).verify({ ...thread.ref, turn });
  const verdict = await thread.untilServed(() => thread.untilAnswered(verify));
  if (verdict.kind === "unread") return undefined;
  if (verdict.kind === "failure") return blockedBy(verdict);
  if (verdict.passed) return { status: "completed", verifiedBy: verdict.by, claimTurn: turn };
  if (state.spent.failedVerifications++ < VERIFICATION_RETRIES) return undefined;
  const { reason, causedBy } = verdict;
  return { status: "failed", reason: `Verification kept failing: ${reason}`, causedBy, stoppedBy: "verification" };
}

async function watchForRepeats(
  { thread, state }: Loop,
  observed: Observed[],
  thought: Thought,
): Promise<Outcome | undefined> {
  const slept = observed.find((each) => each.slept !== undefined)?.slept;
  // To look, sleep and look again is patience. After a real wait, it uses up none of a step's turns either.
  if (slept !== undefined) state.spent.repeats = NO_REPEATS;
  if (slept !== undefined && slept >= REAL_WAIT_SECONDS) state.spent.turns = Math.max(0, state.spent.turns - 2);
  if (observed.some(({ digest }) => digest === undefined)) return undefined;
  const whileWaiting = observed.some((each) => each.whileWaiting);
  const { repeats, judged } = noteTurn(state.spent.repeats, observed.map(({ digest }) => digest).join(), whileWaiting);
  state.spent.repeats = repeats;
  if (judged === "fine") return undefined;
  const type = judged === "nudge" ? "nudge" : thought.mayHaveLastWord && "lastWord";
  if (type) {
    await thread.record(type, { type, thread: thread.ref.thread, turn: state.turn });
    return undefined;
  }
  const reason = "No progress: the model kept repeating the same call with the same result.";
  return { status: "blocked", reason, stoppedBy: "repeats" };
}
