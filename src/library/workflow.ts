// `tenax/workflow`, for a team's own workflows. It runs in Temporal's sandbox, and the commands that it makes are in
// those teams' histories: change them only with `patched()`.
import {
  ActivityCancellationType,
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  isCancellation,
  proxyActivities,
  uuid4,
} from "@temporalio/workflow";
import { jsonBytes, type TaskResult, type TenaxActivities, type WorkflowTaskRequest } from "./task-result.js";

export type { TaskResult, WorkflowTaskRequest } from "./task-result.js";

const MAX_REQUEST_BYTES = 1_500_000;

export interface TaskOptions {
  /** Where a worker has Tenax's activities. Default: the workflow's own queue. */
  taskQueue?: string;
}

export interface StartOptions extends TaskOptions {
  /** Gives the same task to every workflow, and every retry of one, that has this key. Default: one for this call. */
  idempotencyKey?: string;
}

function activities({ taskQueue }: TaskOptions, more?: ActivityOptions) {
  return proxyActivities<TenaxActivities>({
    taskQueue,
    // A start may have a repository to clone.
    startToCloseTimeout: "15 minutes",
    heartbeatTimeout: "20 seconds",
    retry: { maximumInterval: "30 seconds" },
    ...more,
  });
}

/** A second copy of the SDK would not see the caller's scopes, and so would miss their cancels without a word. */
function currentScope(): CancellationScope {
  const scope: unknown = CancellationScope.current();
  if (scope instanceof CancellationScope) return scope;
  throw new Error(
    'The workflow bundle has two copies of @temporalio/workflow. Give Tenax yours, with "overrides" in package.json.',
  );
}

/** Starts a task and waits for its end, whatever its status. Cancelling the workflow, or the scope, cancels it. */
export async function runTask<Output = unknown>(
  request: WorkflowTaskRequest,
  options: StartOptions = {},
): Promise<TaskResult<Output>> {
  return waitForTask<Output>(await startTask(request, options), options);
}

/** Gives the task's id. However often its activity is tried, there is one task. */
export async function startTask(request: WorkflowTaskRequest, options: StartOptions = {}): Promise<string> {
  const scope = currentScope();
  if (scope.consideredCancelled) await scope.cancelRequested;
  if (jsonBytes(request) > MAX_REQUEST_BYTES)
    throw ApplicationFailure.nonRetryable(
      "The request is over 1.5 MB, which is too much for Temporal. Create the task in an activity of your own, and give its id to waitForTask.",
      "TenaxRefusal",
    );
  const key = options.idempotencyKey ?? `temporal/${uuid4()}`;
  // A start that was given up could leave a task of which nobody has the id.
  return CancellationScope.nonCancellable(() => activities(options).tenaxStartTask(request, key));
}

/** One activity, however long it takes. Cancelling the workflow, or the scope, cancels the task. */
export async function waitForTask<Output = unknown>(
  id: string,
  options: TaskOptions = {},
): Promise<TaskResult<Output>> {
  currentScope();
  const long = { startToCloseTimeout: "30 days", cancellationType: ActivityCancellationType.TRY_CANCEL } as const;
  try {
    return (await activities(options, long).tenaxWaitForTask(id)) as TaskResult<Output>;
  } catch (error) {
    if (isCancellation(error)) await cancelTask(id, options);
    throw error;
  }
}

/** Returns once the task has stopped. One that has completed or failed stays so. */
export function cancelTask(id: string, options: TaskOptions = {}): Promise<void> {
  return CancellationScope.nonCancellable(() => activities(options).tenaxCancelTask(id));
}
