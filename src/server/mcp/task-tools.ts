// The tools with which another agent hands a task over and follows it.
import { z } from "zod";
import { isYes } from "../../core/callers.js";
import { Refusal } from "../../core/errors.js";
import { hasEnded, type PendingItem, type Resolution, TASK_STATUSES, type Task } from "../../core/task.js";
import { MAX_SEARCH_CHARS, wordsIn } from "../../core/task-search.js";
import { oneLine } from "../../core/text.js";
import { budgetSchema } from "../../settings/schema.js";
import { idempotencyKeySchema, messageSchema, newTaskSchema, resolutionSchema } from "../../tasks/requests.js";
import { personMustApprove, taskResult } from "./results.js";
import { jsonResult, type McpTool, mcpTool } from "./tool.js";
import { waitAliases, waitArguments, waitFor } from "./waiting.js";

const taskId = z.string().max(100);
const idempotencyKey = idempotencyKeySchema.optional().describe("With the same key, a repeat takes effect only once");
const aliases = { id: ["taskId"], task: ["taskId"] };
const READS = { readOnlyHint: true, openWorldHint: false };

const startTask = mcpTool({
  name: "start_task",
  description:
    "Hand a job to Tenax, which works on it alone with a shell, Python, data tools and the web, for minutes or days. " +
    "It sees neither this conversation nor your files: say all in the prompt, and send files or a repo. " +
    "Returns at once. Follow it with get_task.",
  schema: newTaskSchema.extend({ idempotencyKey }),
  run: async ({ idempotencyKey: key, ...request }, call) => taskResult(call, await call.tasks.create(request, key)),
});

const getTask = mcpTool({
  name: "get_task",
  description:
    "Wait until a task ends or needs someone, and get its status, plan, pending items, answer and files. " +
    "If the wait runs out first, the task goes on: call again.",
  annotations: READS,
  schema: z.object({ taskId, ...waitArguments }),
  aliases: { ...aliases, ...waitAliases },
  async run({ taskId, wait, waitPast }, call) {
    const task = await waitFor(call, {
      taskId,
      seconds: wait,
      look: () => call.tasks.get(taskId),
      isOver: ({ status, pending }) => hasEnded(status) || isNew(pending, waitPast),
    });
    return taskResult(call, task);
  },
});

/** Items are listed as they came, so the caller has seen all up to the one that it names. */
const isNew = (pending: PendingItem[], seen: string | undefined) => pending.length > 0 && pending.at(-1)?.id !== seen;

const listTasks = mcpTool({
  name: "list_tasks",
  description: "List tasks in short, newest first. get_task has the rest.",
  annotations: READS,
  schema: z.object({
    status: z.preprocess((given) => [given].flat(), z.array(z.enum(TASK_STATUSES))).optional(),
    search: z.string().max(MAX_SEARCH_CHARS).optional().describe("Words that are all in the prompt or the id"),
    labels: newTaskSchema.shape.labels,
    limit: z.coerce.number().int().min(1).max(100).default(20),
    cursor: taskId.optional().describe("The nextCursor of the page before"),
  }),
  aliases: { q: ["search"], query: ["search"] },
  async run({ status, search = "", labels = {}, limit, cursor }, { tasks }) {
    const page = await tasks.list({
      statuses: status?.length ? status : undefined,
      words: wordsIn(search),
      labels: Object.entries(labels),
      limit,
      before: cursor,
    });
    const inShort = ({ id, status, reason, prompt, createdAt }: Task) => ({
      ...{ id, status, createdAt },
      prompt: oneLine(prompt, 200),
      reason: reason && oneLine(reason, 200),
    });
    return jsonResult({ tasks: page.tasks.map(inShort), nextCursor: page.next });
  },
});

const sendMessage = mcpTool({
  name: "send_message",
  description:
    "Steer a running task, or have an ended one go on with its context and files. For a pending item, use answer.",
  schema: z.object({ taskId, ...messageSchema.shape, idempotencyKey }),
  aliases: { ...aliases, message: ["text"] },
  run: async ({ taskId, text, idempotencyKey: key }, call) =>
    taskResult(call, await call.tasks.send(taskId, text, key)),
});

const answer = mcpTool({
  name: "answer",
  description:
    "Respond to a task's pending item: to a question with `answer`; to an approval, a plan or a request for budget " +
    "with `approve`. Only a token that may approve can say yes.",
  schema: z.object({
    taskId,
    pendingId: z.string().max(100).optional().describe("The item's id"),
    answer: messageSchema.shape.text.optional(),
    approve: z.boolean().optional(),
    reason: z.string().max(10_000).optional().describe("Why it is denied"),
    always: z.boolean().optional().describe("Also allow the item's `always` rules for the rest of the task"),
    budget: budgetSchema.optional().describe("New totals, in place of `approve`"),
  }),
  aliases: { ...aliases, id: ["taskId", "pendingId"], text: ["answer"] },
  async run({ taskId, pendingId, ...response }, call) {
    const { pending } = await call.tasks.get(taskId);
    const resolution = resolutionSchema.safeParse(response).data;
    if (!resolution) throw new Refusal("invalid", "Give one of answer, approve and budget.");
    if (isYes(resolution) && !call.caller.mayApprove) throw new Refusal("forbidden", personMustApprove(call, taskId));
    const id = pendingId ?? onlyItem(pending, resolution);
    return taskResult(call, await call.tasks.resolve(taskId, id, resolution));
  },
});

/** A yes must name its item, or one that is sent again would approve whatever came next. */
function onlyItem(pending: PendingItem[], resolution: Resolution): string {
  const [item, other] = pending;
  if (!item) throw new Refusal("conflict", "The task has no pending item. To tell it something, use send_message.");
  if (!other && !isYes(resolution)) return item.id;
  throw new Refusal("invalid", `pendingId: required. It waits for: ${pending.map(({ id }) => id).join(", ")}.`);
}

const cancelTask = mcpTool({
  name: "cancel_task",
  description: "Stop a task and all that it runs. Its files stay.",
  annotations: { idempotentHint: true, openWorldHint: false },
  schema: z.object({ taskId }),
  aliases,
  run: async ({ taskId }, call) => taskResult(call, await call.tasks.cancel(taskId)),
});

export const TASK_TOOLS: McpTool[] = [startTask, getTask, listTasks, sendMessage, answer, cancelTask];
