// What a client's message does: it starts a task, goes on from an ended one, or answers or steers an open one.
import type { Message, SendMessageRequest } from "@a2a-js/sdk";
import { PushNotificationNotSupportedError } from "@a2a-js/sdk/errors";
import { sha256 } from "../../computer/hash.js";
import { Refusal, unlessGone } from "../../core/errors.js";
import { objectOf } from "../../core/json.js";
import type { NewTask, PendingItem, Resolution } from "../../core/task.js";
import { paragraphs } from "../../core/text.js";
import { messageSchema, newTaskSchema, parseRequest, resolutionSchema } from "../../tasks/requests.js";
import type { TaskService } from "../../tasks/service.js";
import type { SharedTurns } from "../../tasks/shared-turns.js";
import { CONTEXT_LABEL, checkHistoryLength, checkIsOpen, contextOf } from "./views.js";

export interface Sender {
  tasks: TaskService;
  turns: SharedTurns;
  user?: string;
}

const MESSAGE_LABEL = "a2a-message";
const DECISIONS = new Map([
  ["approve", true],
  ["yes", true],
  ["deny", false],
  ["no", false],
]);

/** Gives the id of the task that took it. The same message again does nothing new. */
export async function takeMessage(sender: Sender, request: SendMessageRequest): Promise<string> {
  const { message, configuration, metadata } = request;
  if (!message?.messageId) throw new Refusal("invalid", "message: must be given, with a messageId.");
  if (message.parts.length === 0 || message.parts.some(({ content }) => !content))
    throw new Refusal("invalid", "message.parts: must be one or more, each with text, data or a file.");
  checkHistoryLength(configuration?.historyLength);
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
  // With its content, because clients written by hand send one id with everything.
  const key = sha256(JSON.stringify([sender.user, message, metadata])).slice(0, 32);
  return sender.turns.take(`a2a/${key}`, () =>
    message.taskId ? tell(sender, message, key) : start(sender, message, { ...metadata, ...message.metadata }, key),
  );
}

async function start({ tasks, user }: Sender, message: Message, metadata: Record<string, unknown>, key: string) {
  // An admin sees the tasks of others, whose clients may have chosen the same id for a context.
  const newest = async (name: string, value: string) =>
    (await tasks.list({ owner: user, labels: [[name, value]], limit: 1 })).tasks.find(({ owner }) => owner === user);
  const earlier = await newest(MESSAGE_LABEL, key);
  if (earlier) return earlier.id;
  const { contextId } = message;
  const options = objectOf(metadata.tenax);
  const labels = { ...objectOf(options.labels), [CONTEXT_LABEL]: contextId || key, [MESSAGE_LABEL]: key };
  const request = parseRequest(newTaskSchema, { agent: metadata.skill, ...options, ...contentOf(message), labels });
  const last = contextId
    ? ((await newest(CONTEXT_LABEL, contextId)) ?? (await tasks.get(contextId).catch(unlessGone)))
    : undefined;
  // A2A's tasks never reopen. A fork has the conversation and the files, and also the options, so new ones start afresh.
  const goesOn = last?.endedAt && metadata.tenax === undefined && (request.agent ?? last.agent) === last.agent;
  if (!goesOn) return (await tasks.create(request, key)).id;
  return (await tasks.fork(last.id, { prompt: withNames(request), labels: request.labels, files: request.files })).id;
}

async function tell({ tasks }: Sender, message: Message, key: string): Promise<string> {
  if (await tasks.hasHeard(message.taskId, key)) return message.taskId;
  const task = await tasks.get(message.taskId);
  checkIsOpen(task);
  if (message.contextId && message.contextId !== contextOf(task))
    throw new Refusal("invalid", `message.contextId: the task's is ${JSON.stringify(contextOf(task))}.`);
  const content = contentOf(message);
  const { text } = parseRequest(messageSchema, { text: withNames(content) });
  const { item, resolution } = responseIn(message, text, task.pending);
  for (const { path, base64 } of content.files) await tasks.writeFile(task.id, path, Buffer.from(base64, "base64"));
  await (item && resolution ? tasks.resolve(task.id, item.id, resolution, key) : tasks.send(task.id, text, key));
  return task.id;
}

/** A data part may be the API's own response, with a `pendingId`. Words go to the item that the status showed. */
function responseIn(
  { parts }: Message,
  text: string,
  pending: PendingItem[],
): { item?: PendingItem; resolution?: Resolution } {
  const data = parts.map(({ content }) => objectOf(content?.$case === "data" && content.value));
  const given = data.find((each) => ["pendingId", "approve", "budget"].some((field) => field in each));
  if (given) {
    const { pendingId, ...resolution } = given;
    const item = pending.find(({ id }) => id === (pendingId ?? id));
    if (!item) throw new Refusal("invalid", "The task waits for no such item. It may have an answer.");
    return { item, resolution: parseRequest(resolutionSchema, resolution) };
  }
  const [item] = pending;
  if (item?.kind === "question") return { item, resolution: { answer: text } };
  const approve = DECISIONS.get(text.trim().toLowerCase().replace(/\.$/, ""));
  return { item, resolution: approve === undefined ? undefined : { approve } };
}

/** A file by its address is left for the agent to fetch, under the task's rules for the network. */
function contentOf({ parts }: Message): Required<Pick<NewTask, "prompt" | "files">> {
  const files = parts.flatMap(({ content, filename }, index) =>
    content?.$case === "raw" ? { path: filename || `file-${index + 1}`, base64: content.value.toString("base64") } : [],
  );
  const texts = parts.map(({ content }) => {
    if (content?.$case === "text") return content.value;
    if (content?.$case === "url") return `A file: ${content.value}`;
    return content?.$case === "data" && JSON.stringify(content.value);
  });
  return { prompt: paragraphs(...texts), files };
}

const withNames = ({ prompt, files = [] }: Pick<NewTask, "prompt" | "files">) =>
  paragraphs(prompt, files.length > 0 && `New files in the workspace: ${files.map(({ path }) => path).join(", ")}`);
