// A task, as a calling model is shown it.
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { hasEnded, type PendingItem, type Task } from "../../core/task.js";
import { clip } from "../../core/text.js";
import { pageUrl } from "../addresses.js";
import { fileUri, resourceOf } from "./resources.js";
import { jsonResult } from "./tool.js";
import type { Visit } from "./visit.js";

/** The caller wrote the prompt, and is sent it again with every look. */
const MAX_PROMPT_CHARS = 1000;
const MAX_LINKS = 20;

export function taskResult(visit: Visit, task: Task): CallToolResult {
  const { prompt, usage, budget, temporalUrl: _, ...rest } = task;
  const { byRole: _roles, byStep: _steps, ...totals } = usage;
  const linked = visit.takesLinks ? task.files.slice(0, MAX_LINKS) : [];
  return jsonResult(
    {
      ...rest,
      prompt: clip(prompt, MAX_PROMPT_CHARS),
      usage: totals,
      budget,
      url: pageUrl(visit.origin, task.id),
      next: adviceOn(visit, task),
    },
    ...linked.map((file) => ({ type: "resource_link" as const, ...resourceOf(task.id, file) })),
  );
}

function adviceOn(visit: Visit, { id, status, pending, isPaused, files }: Task): string {
  // A question can be answered at once. Else it is the last item, so that a wait past it is past them all.
  const item = (visit.caller.role !== "read-only" && pending.find(({ kind }) => kind === "question")) || pending.at(-1);
  if (item) return adviceOnPending(visit, id, item, "get_task");
  if (isPaused) return `A person paused it, and can resume it at ${pageUrl(visit.origin, id)}.`;
  if (!hasEnded(status)) return "It has not ended. Call get_task to wait for it, now or later.";
  const advice = [
    status === "completed" ? "It is done." : `It ended as ${status}.`,
    files.length > 0 && `Read its files as the resources ${fileUri(id, "PATH")}.`,
    visit.caller.role !== "read-only" && "send_message has it go on from there.",
  ];
  return advice.filter(Boolean).join(" ");
}

/** `waiter` is the tool that waits for what comes after. */
export function adviceOnPending(visit: Visit, taskId: string, { id, kind }: PendingItem, waiter: string): string {
  const { role, mayApprove } = visit.caller;
  const thenWait = `Tell your user, then call ${waiter} with waitPast "${id}" to wait for them.`;
  if (role === "read-only") return `It needs a person, at ${pageUrl(visit.origin, taskId)}. ${thenWait}`;
  const call = `Call answer with pendingId "${id}"`;
  if (kind === "question") return `It asks a question. ${call} and your answer. Ask your user if you do not know.`;
  if (mayApprove) return `It waits for approval. ${call} and approve true or false, then ${waiter}.`;
  return `${personMustApprove(visit, taskId)} ${thenWait} You may deny it: answer with approve false.`;
}

export function personMustApprove(visit: Visit, taskId: string): string {
  return `You may not approve this. A person must, at ${pageUrl(visit.origin, taskId)} or with \`tenax answer ${taskId} --approve\`.`;
}
