// `tenax/activities`, for the worker of a team whose workflows use `tenax/workflow`. They speak to Tenax's HTTP API, so
// the team's Temporal need not be the one that Tenax uses.
import { ApplicationFailure, Context } from "@temporalio/activity";
import { ApplicationFailureCategory } from "@temporalio/common";
import { isRefusal } from "../client/transport.js";
import { type ClientOptions, TenaxClient } from "../client.js";
import { withDeadline } from "../core/deadline.js";
import { hasEnded, type Task } from "../core/task.js";
import { resultOf, type TenaxActivities } from "./task-result.js";

export type { TenaxActivities } from "./task-result.js";

const HEARTBEAT_MS = 2000;
const UNAUTHORIZED = 401;

export interface ActivitiesOptions extends ClientOptions {
  /** How often a task that waits, for a person, a timer or a place, is looked at. Default: 30 s. */
  pollMs?: number;
}

export function createActivities({ pollMs = 30_000, ...options }: ActivitiesOptions): TenaxActivities {
  const client = new TenaxClient(options);

  /** The task as it has ended, or as it is after `pollMs`. */
  const watch = (id: string): Promise<Task> =>
    withDeadline(pollMs, [Context.current().cancellationSignal], (signal) =>
      client.wait(id, { until: "ended", signal }).catch((error) => {
        Context.current().cancellationSignal.throwIfAborted();
        if (!signal.aborted) throw error;
        return client.get(id);
      }),
    );

  return {
    tenaxStartTask: (request, idempotencyKey) =>
      attempt(async () => (await client.create(request, { idempotencyKey })).id),

    tenaxWaitForTask: (id) =>
      attempt(async () => {
        let task = await (Context.current().info.attempt === 1 ? watch(id) : client.get(id));
        while (task.status === "running") task = await watch(id);
        if (hasEnded(task.status)) return resultOf(task, task.status);
        // Between tries an activity holds no slot of the worker's, and a try adds nothing to the history.
        throw ApplicationFailure.create({
          type: "TenaxTaskWaits",
          message: `The task ${id} is ${task.status}. ${task.reason ?? ""}`.trim(),
          nextRetryDelay: pollMs,
          category: ApplicationFailureCategory.BENIGN,
        });
      }, UNAUTHORIZED),

    tenaxCancelTask: (id) =>
      attempt(async () => {
        await client.cancel(id).catch((error) => {
          const isOver = isRefusal(error) && (error.status === 404 || error.status === 409);
          if (!isOver) throw error;
        });
      }, UNAUTHORIZED),
  };
}

/** A refusal is final, but for one with the status `mayPass`: a token that is being replaced must not lose a task. */
async function attempt<T>(work: () => Promise<T>, mayPass?: number): Promise<T> {
  const context = Context.current();
  const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    return await work();
  } catch (error) {
    if (!isRefusal(error) || error.status === mayPass) throw error;
    throw ApplicationFailure.nonRetryable(error.message, "TenaxRefusal", error.status);
  } finally {
    clearInterval(heartbeat);
  }
}
