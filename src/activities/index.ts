import { ApplicationFailure, Context } from "@temporalio/activity";
import { isOutage, messageOf, Refusal } from "../core/errors.js";
import { type Activities, isPending } from "../core/protocol.js";
import { isDiskFull } from "../store/disk.js";
import { act } from "./act.js";
import type { Attempt, Dependencies } from "./dependencies.js";
import { finish } from "./finish.js";
import { open } from "./open.js";
import { record, startSteps, takeSteering } from "./record.js";
import { think } from "./think.js";
import { verify } from "./verify.js";
import { rest } from "./waits.js";
import { Windows } from "./windows.js";

const HEARTBEAT_MS = 250;
/** Attempts that die with their worker are not limited. One that throws this late has met a fault that stays. */
const LAST_ATTEMPT = 10;

export function createActivities(given: Omit<Dependencies, "windows">): Activities {
  const dependencies = { ...given, windows: new Windows(given.journal) };
  const activity =
    <Input, Output>(run: (dependencies: Dependencies, input: Input, attempt: Attempt) => Promise<Output>) =>
    async (input: Input): Promise<Output> => {
      const context = Context.current();
      const { workflowExecution, activityId, attempt: number } = context.info;
      const signal = context.cancellationSignal;
      const isCancelled = () => context.cancellationDetails?.cancelRequested === true;
      const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
      try {
        return await run(dependencies, input, {
          key: `${workflowExecution?.runId}/${activityId}`,
          number,
          startedAt: Date.now(),
          signal,
          isCancelled,
        });
      } catch (error) {
        signal.throwIfAborted();
        const mayPass = isDiskFull(error) || isOutage(error);
        const nonRetryable = error instanceof Refusal || (number >= LAST_ATTEMPT && !mayPass);
        throw ApplicationFailure.create({ message: dependencies.journal.redact(messageOf(error)), nonRetryable });
      } finally {
        clearInterval(heartbeat);
      }
    };
  const underWay = new Map<string, number>();
  /** For the activities that may have to wait. The last one of a task to do so lets go of what the task holds. */
  const resting = <Input extends { taskId: string }, Output extends { kind: string }>(
    run: (dependencies: Dependencies, input: Input, attempt: Attempt) => Promise<Output>,
  ) =>
    activity(async (_, input: Input, attempt) => {
      const count = (change: number) => {
        const left = (underWay.get(input.taskId) ?? 0) + change;
        if (left > 0) underWay.set(input.taskId, left);
        else underWay.delete(input.taskId);
      };
      count(1);
      const output = await run(dependencies, input, attempt).finally(() => count(-1));
      if (isPending(output) && !underWay.has(input.taskId)) await rest(dependencies, input.taskId, output);
      return output;
    });
  return {
    open: activity(open),
    think: resting(think),
    act: resting(act),
    verify: resting(verify),
    takeSteering: activity(takeSteering),
    record: activity(record),
    startSteps: activity(startSteps),
    stopJobs: activity(({ machine }, { taskId, thread }) => machine(taskId).jobs.stop(thread)),
    finish: activity(finish),
  };
}
