// A task in A2A's terms.
import { type Task as A2aTask, type Message, type Part, Role, TaskState, type TaskStatus } from "@a2a-js/sdk";
import { Refusal } from "../../core/errors.js";
import type { StreamedEvent } from "../../core/events.js";
import { hasEnded, type PendingItem, type Task } from "../../core/task.js";
import { paragraphs } from "../../core/text.js";
import { pageUrl } from "../addresses.js";
import { describeProgress } from "../progress.js";
import { artifactsOf, dataPart, textPart, type Viewer } from "./artifacts.js";

export const CONTEXT_LABEL = "a2a-context";

const HISTORY = { usual: 20, most: 1000 };

/** A task that came by another way is a context of its own. */
export const contextOf = ({ id, labels }: Task) => labels[CONTEXT_LABEL] ?? id;

export function stateOf({ status, pending, usage }: Task): TaskState {
  if (status === "completed") return TaskState.TASK_STATE_COMPLETED;
  if (status === "failed") return TaskState.TASK_STATE_FAILED;
  if (status === "cancelled") return TaskState.TASK_STATE_CANCELED;
  // A message goes on from `blocked`, which it could not from any of A2A's endings.
  if (status === "blocked" || pending.length > 0) return TaskState.TASK_STATE_INPUT_REQUIRED;
  return status === "queued" && usage.turns === 0 ? TaskState.TASK_STATE_SUBMITTED : TaskState.TASK_STATE_WORKING;
}

export const isAtRest = ({ status, pending }: Task) => hasEnded(status) || pending.length > 0;
const isTerminal = ({ status }: Task) => ["completed", "failed", "cancelled"].includes(status);

export function checkIsOpen(task: Task): void {
  if (isTerminal(task))
    throw new Refusal(
      "conflict",
      `The task has ended as ${task.status}. To go on from it, send a message with its contextId and no taskId.`,
    );
}

const messageOf = (task: Task, name: string | number, parts: Part[], role = Role.ROLE_AGENT): Message => ({
  ...{ messageId: `${task.id}/${name}`, taskId: task.id, contextId: contextOf(task), role, parts },
  ...{ metadata: undefined, extensions: [], referenceTaskIds: [] },
});

const describePending = ({ kind, text }: PendingItem, page: string) =>
  kind === "question"
    ? text
    : `This needs approval. Reply "approve" or "deny". If your token may not approve, a person must, at ${page}\n\n${text}`;

export function statusOf({ origin }: Viewer, task: Task): TaskStatus {
  const { status, pending, reason, endedAt, usage } = task;
  const [item] = pending;
  const words = item
    ? describePending(item, pageUrl(origin, task.id))
    : paragraphs(reason, status === "blocked" && "Send a message to go on.");
  const parts = [textPart(words), ...(item ? [dataPart({ pending })] : [])];
  const message = words ? messageOf(task, item?.id ?? `${status}-${usage.turns}`, parts) : undefined;
  return { state: stateOf(task), message, timestamp: endedAt };
}

export function progressOf(task: Task, { id = 0, event }: StreamedEvent): TaskStatus | undefined {
  const words = describeProgress(event);
  if (words === undefined) return undefined;
  return { state: TaskState.TASK_STATE_WORKING, message: messageOf(task, id, [textPart(words)]), timestamp: event.at };
}

export function checkHistoryLength(length = 0): void {
  if (!Number.isInteger(length) || length < 0) throw new Refusal("invalid", "historyLength: must be 0 or more.");
}

export async function viewOf(
  viewer: Viewer,
  task: Task,
  {
    historyLength = HISTORY.usual,
    artifacts = "whole",
  }: { historyLength?: number; artifacts?: "whole" | "links" | "none" },
): Promise<A2aTask> {
  checkHistoryLength(historyLength);
  const said = await viewer.tasks.history(task.id, { type: "message", limit: Math.min(historyLength, HISTORY.most) });
  const { agent, status, verifiedBy, plan } = task;
  return {
    id: task.id,
    contextId: contextOf(task),
    status: statusOf(viewer, task),
    artifacts: artifacts === "none" ? [] : await artifactsOf(viewer, task, artifacts),
    history: said.flatMap(({ id, event: { type, data } }) =>
      type === "message" && data.text
        ? messageOf(task, id, [textPart(data.text)], data.role === "user" ? Role.ROLE_USER : Role.ROLE_AGENT)
        : [],
    ),
    metadata: { skill: agent, status, verifiedBy, plan },
  };
}
