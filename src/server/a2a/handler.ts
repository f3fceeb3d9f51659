// A2A's methods. The SDK's own handler keeps tasks in a store and on a bus in memory; here the journal is both.
import { AgentCard, type ListTasksRequest, type ListTasksResponse, type StreamResponse, TaskState } from "@a2a-js/sdk";
import {
  ExtendedAgentCardNotConfiguredError,
  PushNotificationNotSupportedError,
  TaskNotCancelableError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { Refusal } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import type { Task } from "../../core/task.js";
import type { Log } from "../../settings/log.js";
import { artifactsOf, type Viewer } from "./artifacts.js";
import { errorOf } from "./errors.js";
import { type Sender, takeMessage } from "./messages.js";
import { checkIsOpen, contextOf, isAtRest, progressOf, stateOf, statusOf, viewOf } from "./views.js";

export interface Asking extends Sender, Viewer {
  card: JsonObject;
  log: Log;
  /** Fires when the client has left. */
  signal: AbortSignal;
}

const MAX_LISTED = 1000;
const PAGE = { usual: 50, most: 100 };

export function handlerFor(asking: Asking): A2ARequestHandler {
  const { tasks } = asking;
  const refusing =
    <Params, Result>(method: (params: Params) => Promise<Result>) =>
    (params: Params) =>
      method(params).catch((error) => Promise.reject(errorOf(error, asking.log)));
  const noPush = () => Promise.reject(new PushNotificationNotSupportedError("Give the task a webhook in its place."));
  const get = async (id: string) => {
    if (!id) throw new Refusal("invalid", "id: must be a task's id.");
    return tasks.get(id);
  };

  return {
    getAgentCard: async () => AgentCard.fromJSON(asking.card),
    getTask: refusing(async ({ id, historyLength }) => viewOf(asking, await get(id), { historyLength })),
    listTasks: refusing((params) => list(asking, params)),

    sendMessage: refusing(async (request) => {
      const { returnImmediately, historyLength } = request.configuration ?? {};
      let { task, after } = await standing(asking, await takeMessage(asking, request));
      if (!returnImmediately && !isAtRest(task)) {
        for await (const _ of untilAtRest(asking, task, after));
        task = await tasks.get(task.id);
      }
      return viewOf(asking, task, { historyLength });
    }),

    async *sendMessageStream(request) {
      const { task, after } = await standing(asking, await takeMessage(asking, request));
      yield {
        payload: { $case: "task", value: await viewOf(asking, task, { ...request.configuration, artifacts: "none" }) },
      };
      if (!isAtRest(task)) yield* untilAtRest(asking, task, after);
      yield* closing(asking, task.id);
    },

    async *resubscribe({ id }) {
      const { task, after } = await standing(asking, (await get(id)).id);
      checkIsOpen(task);
      yield { payload: { $case: "task", value: await viewOf(asking, task, { artifacts: "none" }) } };
      yield* untilAtRest(asking, task, after);
      yield* closing(asking, id);
    },

    cancelTask: refusing(async ({ id }) => {
      const task = await tasks.cancel((await get(id)).id).catch((error) => {
        throw error instanceof Refusal && error.kind === "conflict" ? new TaskNotCancelableError(error.message) : error;
      });
      return viewOf(asking, task, {});
    }),

    getAuthenticatedExtendedAgentCard: () => Promise.reject(new ExtendedAgentCardNotConfiguredError()),
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}

/** In this order, no event falls between the task as it stands and those that follow. */
async function standing({ tasks }: Asking, id: string): Promise<{ task: Task; after: number }> {
  const [last] = await tasks.history(id, { limit: 1 });
  return { after: last?.id ?? 0, task: await tasks.get(id) };
}

/** The task's progress, until it has ended or asks something new. */
async function* untilAtRest({ tasks, signal }: Asking, task: Task, after: number): AsyncGenerator<StreamResponse> {
  for await (const batch of tasks.events(task.id, { after, signal })) {
    for (const each of batch) {
      const status = progressOf(task, each);
      if (status) yield { payload: { $case: "statusUpdate", value: { ...addressOf(task), status } } };
    }
    if (batch.some(({ event }) => event.type === "pending") && isAtRest(await tasks.get(task.id))) return;
  }
}

async function* closing(asking: Asking, id: string): AsyncGenerator<StreamResponse> {
  if (asking.signal.aborted) return;
  const task = await asking.tasks.get(id);
  for (const artifact of await artifactsOf(asking, task, "whole"))
    yield {
      payload: { $case: "artifactUpdate", value: { ...addressOf(task), artifact, append: false, lastChunk: true } },
    };
  yield { payload: { $case: "statusUpdate", value: { ...addressOf(task), status: statusOf(asking, task) } } };
}

const addressOf = (task: Task) => ({ taskId: task.id, contextId: contextOf(task), metadata: undefined });

/** A2A's states are not Tenax's, and it wants a total, so the newest tasks are all read and then sifted. */
async function list(asking: Asking, params: ListTasksRequest): Promise<ListTasksResponse> {
  const { contextId, status, pageToken, pageSize = PAGE.usual, historyLength = 0, statusTimestampAfter } = params;
  const since = statusTimestampAfter ? Date.parse(statusTimestampAfter) : 0;
  if (!(pageSize >= 1 && pageSize <= PAGE.most)) throw new Refusal("invalid", `pageSize: must be 1 to ${PAGE.most}.`);
  if (Number.isNaN(since)) throw new Refusal("invalid", "statusTimestampAfter: must be a time in ISO 8601.");
  if (status === TaskState.UNRECOGNIZED) throw new Refusal("invalid", "status: must be a TASK_STATE.");
  const fitting = (await asking.tasks.list({ limit: MAX_LISTED })).tasks.filter(
    (task) =>
      (!contextId || contextOf(task) === contextId) &&
      (!status || stateOf(task) === status) &&
      (task.endedAt === undefined || Date.parse(task.endedAt) >= since),
  );
  const rest = fitting.filter(({ id }) => !pageToken || id < pageToken);
  const page = rest.slice(0, pageSize);
  const artifacts = params.includeArtifacts ? "links" : "none";
  return {
    tasks: await Promise.all(page.map((task) => viewOf(asking, task, { historyLength, artifacts }))),
    nextPageToken: (rest.length > page.length && page.at(-1)?.id) || "",
    pageSize,
    totalSize: fitting.length,
  };
}
