import { type Activities, isPending } from "../core/protocol.js";
import { hasEnded } from "../core/task.js";
import { act } from "./act.js";
import type { Attempts, Work } from "./attempts.js";
import type { Dependencies } from "./dependencies.js";
import { finish } from "./finish.js";
import { open } from "./open.js";
import { record, startSteps, takeSteering } from "./record.js";
import { think } from "./think.js";
import { verify } from "./verify.js";
import { rest } from "./waits.js";

/** An ended task needs no host. */
const unlessEnded = async ({ journal }: Dependencies, { taskId }: { taskId: string }) =>
  hasEnded((await journal.load(taskId)).status) ? undefined : taskId;

export function createActivities(attempts: Attempts) {
  const hosted = <Name extends keyof Activities>(
    work: Work<Parameters<Activities[Name]>[0], Awaited<ReturnType<Activities[Name]>>>,
  ) => attempts.hosted(work);
  const underWay = new Map<string, number>();
  /** For the activities that may have to wait. The last one of a task to do so lets go of what the task holds. */
  const resting =
    <Input extends { taskId: string }, Output extends { kind: string }>(
      work: Work<Input, Output>,
    ): Work<Input, Output> =>
    async (dependencies, input, attempt) => {
      const count = (change: number) => {
        const left = (underWay.get(input.taskId) ?? 0) + change;
        if (left > 0) underWay.set(input.taskId, left);
        else underWay.delete(input.taskId);
      };
      count(1);
      const output = await work(dependencies, input, attempt).finally(() => count(-1));
      if (isPending(output) && !underWay.has(input.taskId)) await rest(dependencies, input.taskId, output);
      return output;
    };
  return {
    place: attempts.place,
    open: attempts.hosted(open, unlessEnded),
    think: hosted<"think">(resting(think)),
    act: hosted<"act">(resting(act)),
    verify: hosted<"verify">(resting(verify)),
    takeSteering: hosted<"takeSteering">(takeSteering),
    record: hosted<"record">(record),
    startSteps: hosted<"startSteps">(startSteps),
    stopJobs: hosted<"stopJobs">(({ machine }, { taskId, thread }) => machine(taskId).jobs.stop(thread)),
    finish: hosted<"finish">(finish),
  } satisfies Record<keyof Activities | "place", unknown>;
}
