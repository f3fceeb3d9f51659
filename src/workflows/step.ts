import { continueAsNew, getExternalWorkflowHandle, log } from "@temporalio/workflow";
import type { ThreadRef } from "../core/entries.js";
import type { Limits } from "../core/limits.js";
import type { Seat } from "../core/placement.js";
import type { Outcome } from "../core/protocol.js";
import type { TaskStatus } from "../core/task.js";
import { type LoopState, runLoop } from "./loop.js";
import { Site } from "./site.js";
import { historyIsLong, Thread } from "./thread.js";
import { statusSignal, Wakes } from "./wakes.js";

export interface StepInput extends ThreadRef {
  version: 1;
  /** For Temporal's UI. */
  title: string;
  seat?: Seat;
  limits: Limits;
  state: LoopState;
}

/** One step of a plan: the loop, in a thread of its own. */
export async function step(input: StepInput): Promise<Outcome> {
  const { taskId, thread, limits, state } = input;
  const site = new Site(input.seat);
  const showStatus = (status: TaskStatus) => {
    getExternalWorkflowHandle(taskId)
      .signal(statusSignal, status)
      .catch(() => log.debug("The task closed before it heard its step's status."));
  };
  const firstTurn = state.turn;
  const outcome = await runLoop({
    thread: new Thread({ taskId, thread }, site, new Wakes(), showStatus),
    state,
    turnCap: limits.stepTurns,
    shouldContinueAsNew: () => historyIsLong(state.turn - firstTurn, limits.turnsPerRun),
  });
  return outcome === "continue as new" ? continueAsNew<typeof step>({ ...input, seat: site.seat }) : outcome;
}
