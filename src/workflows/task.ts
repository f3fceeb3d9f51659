import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  continueAsNew,
  log,
  setHandler,
} from "@temporalio/workflow";
import { ROOT_THREAD } from "../core/entries.js";
import type { Limits } from "../core/limits.js";
import type { Seat } from "../core/placement.js";
import { type Plan, unfinishedSteps } from "../core/plan.js";
import type { Activities, Outcome, TaskInput } from "../core/protocol.js";
import { hasEnded } from "../core/task.js";
import { optionsFor } from "./activities.js";
import { Display } from "./display.js";
import { type LoopState, NOTHING_SPENT, runLoop } from "./loop.js";
import { Planner } from "./planner.js";
import { Site } from "./site.js";
import { historyIsLong, outcomeOfError, Thread } from "./thread.js";
import { statusSignal, steerSignal, Wakes } from "./wakes.js";

interface Carried {
  version: 1;
  seat?: Seat;
  limits: Limits;
  plan?: Plan;
  wasSteered?: boolean;
  state: LoopState;
}

const everyStep = () => true;

/** A task, from being taken up to its end. A message or `resume` after that opens a new run, from the journal. */
export async function task(input: TaskInput, carried?: Carried): Promise<Outcome | undefined> {
  const { taskId } = input;
  const display = new Display(input);
  let planner: Planner | undefined;
  const wakes = new Wakes(() => planner?.wakeSteps());
  setHandler(statusSignal, display.showStatus);

  const site = new Site(carried?.seat);
  const wakesAtStart = wakes.count;
  const start = carried ?? (await CancellationScope.nonCancellable(() => open(site, taskId)));
  if (!start) return wakes.count > wakesAtStart ? continueAsNew<typeof task>(input) : undefined;
  const { limits, state } = start;
  const root = new Thread({ taskId, thread: ROOT_THREAD }, site, wakes, display.showStatus);
  const planning = new Planner(root, limits, start.plan, display.showPlan);
  planner = planning;
  // Temporal keeps a signal until it has a handler.
  setHandler(steerSignal, () => void planning.steer().catch(() => log.warn("Steps could not be retried or skipped.")));
  display.showStatus("running");
  display.showPlan(start.plan);

  const firstTurn = state.turn;
  // Continuing as new would end running children.
  const shouldContinueAsNew = () => planning.isIdle && historyIsLong(state.turn - firstTurn, limits.turnsPerRun);
  let isReopened = !carried;

  const work = async (): Promise<Outcome | "continue as new"> => {
    const hasNews = start.wasSteered || unfinishedSteps(planning.plan).length > 0;
    if (isReopened && hasNews && !(await planning.goOn(state.turn))) {
      await planning.report(state.turn);
    }
    isReopened = false;
    const outcome = await runLoop({ thread: root, state, shouldContinueAsNew, planning });
    // Steps still run here only if a message interrupted the plan. They stop if the root chose to end the task.
    const choseToEnd = outcome !== "continue as new" && outcome.claimTurn !== undefined;
    await (choseToEnd ? planning.stopSteps(everyStep) : planning.awaitSteps(everyStep));
    return outcome;
  };

  for (;;) {
    let inboxSeen: number | undefined;
    const outcome = await work().then(
      (ended) => {
        inboxSeen = state.inboxSeen;
        return ended;
      },
      async (error) => {
        await CancellationScope.nonCancellable(() => planning.stopSteps(everyStep)).catch(() => {});
        return outcomeOfError(error);
      },
    );
    if (outcome === "continue as new")
      return continueAsNew<typeof task>(input, { ...start, plan: planning.plan, seat: site.seat });

    const wakesBefore = wakes.count;
    const finish = () => site.activities(outcome.status).finish({ taskId, outcome, inboxSeen });
    const status = await CancellationScope.nonCancellable(finish);
    display.showStatus(status);
    if (status === "queued" || (hasEnded(status) && wakes.count > wakesBefore))
      return continueAsNew<typeof task>(input);
    if (hasEnded(status)) return close({ ...outcome, status });
    // A message came in at the last moment.
    state.spent = { ...NOTHING_SPENT };
  }
}

async function open(site: Site, taskId: string): Promise<Carried | undefined> {
  const opening = await site.following<Activities>(optionsFor("take up the task")).open({ taskId });
  if (!opening) return undefined;
  const { turn, ...rest } = opening;
  return { version: 1, ...rest, state: { turn, inboxSeen: 0, spent: { ...NOTHING_SPENT } } };
}

/** Closes the workflow so that Temporal's own status tells the same story. */
function close(outcome: Outcome): Outcome {
  if (outcome.status === "failed") throw ApplicationFailure.nonRetryable(outcome.reason, "TaskFailed");
  if (outcome.status === "cancelled" && CancellationScope.current().consideredCancelled)
    throw new CancelledFailure("Cancelled");
  return outcome;
}
