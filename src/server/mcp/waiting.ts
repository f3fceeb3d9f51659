import { z } from "zod";
import { withDeadline } from "../../core/deadline.js";
import type { TaskEvent } from "../../core/events.js";
import { oneLine } from "../../core/text.js";
import { describeProgress } from "../progress.js";
import type { Call } from "./tool.js";
import { MAX_WAIT_SECONDS } from "./visit.js";

export const waitArguments = {
  wait: z.coerce.number().min(0).optional().describe(`Seconds to wait, at most ${MAX_WAIT_SECONDS}. 0 returns at once`),
  waitPast: z.string().optional().describe("The id of a pending item that a person is seeing to"),
};
export const waitAliases = { waitseconds: ["wait"], timeout: ["wait"], timeoutseconds: ["wait"] };

interface Wait<State> {
  taskId: string;
  /** Default: the visit's. */
  seconds?: number;
  look(): Promise<State>;
  isOver(state: State): boolean;
}

/** Looks again after each stored event of a task, and tells the client of them, until it is over or the time is up. */
export async function waitFor<State>(call: Call, { taskId, seconds, look, isOver }: Wait<State>): Promise<State> {
  const { tasks, progress } = call;
  const ms = Math.min(seconds ?? call.waitSeconds, MAX_WAIT_SECONDS) * 1000;
  // In this order, nothing that happens in between is missed.
  const [last] = await tasks.history(taskId, { limit: 1 });
  const first = await look();
  if (ms === 0 || isOver(first)) return first;
  progress((last && newsIn(last.event)) ?? "Waiting for the task");
  return withDeadline(ms, [call.signal], async (signal) => {
    for await (const batch of tasks.events(taskId, { after: last?.id ?? 0, signal })) {
      if (batch.every(({ id }) => id === undefined)) continue;
      for (const news of batch.flatMap(({ event }) => newsIn(event) ?? [])) progress(news);
      const state = await look();
      if (isOver(state)) return state;
    }
    return look();
  });
}

function newsIn(event: TaskEvent): string | undefined {
  const { type, data } = event;
  const news = type === "status" ? (data.reason ?? `The task is ${data.status}`) : describeProgress(event);
  return news && oneLine(news.split("\n", 1)[0] ?? "", 200);
}
