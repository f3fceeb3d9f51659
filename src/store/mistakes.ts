// Finds what went wrong in a task, without reading its turns.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { CallRef, EntryBodies, TurnRef } from "../core/entries.js";
import type { EventDraft } from "../core/events.js";
import type { TaskRecord } from "../core/task-record.js";
import type { Access } from "./access.js";

/** Each list is newest first. */
export interface Mistakes {
  calls: CallRef[];
  verdicts: (TurnRef & { verdict: EntryBodies["verdict"] })[];
  /** Plans, and the steps that failed in them. */
  planning: EventDraft<"plan" | "step">[];
}

const EVENTS_A_BATCH = 2000;
const MAX_CALLS = 50;

/** Since the task last completed or was forked: what came before has had its chance to teach. */
export async function mistakesOf({ db }: Access, { id: taskId, spec, lastEvent }: TaskRecord): Promise<Mistakes> {
  const calls: Mistakes["calls"] = [];
  const planning: Mistakes["planning"] = [];
  let since = spec.forkedFrom?.afterEvent ?? 0;
  for (let to = lastEvent; to > since; to -= EVENTS_A_BATCH) {
    const rows = await db
      .selectFrom("events")
      .select(["id", "type", "data", "thread", "turn", "position"])
      .where("task_id", "=", taskId)
      .where("id", "<=", to)
      .where("id", ">", Math.max(to - EVENTS_A_BATCH, since))
      .where((eb) => {
        const has = (type: EventDraft["type"], json: string) => eb("type", "=", type).and("data", "like", `%${json}%`);
        return eb.or([
          has("tool_result", '"isError":true'),
          has("status", '"status":"completed"'),
          has("step", '"status":"failed"'),
          has("step", '"causedBy":'),
          eb("type", "=", "plan"),
        ]);
      })
      .orderBy("id", "desc")
      .execute();
    for (const { id, type, data, thread, turn, position } of rows) {
      if (type === "status") since = Math.max(since, id);
      else if (id < since) break;
      else if (type === "plan" || type === "step") planning.push({ type, data: JSON.parse(data) });
      else if (thread !== null && turn !== null && position !== null) calls.push({ taskId, thread, turn, position });
    }
    await nextTurn();
  }
  const verdicts = await db
    .selectFrom("entries")
    .select(["thread", "turn", "body"])
    .where("task_id", "=", taskId)
    .where("kind", "=", "verdict")
    .where("after_event", ">=", since)
    .orderBy("after_event", "desc")
    .execute();
  return {
    calls: calls.slice(0, MAX_CALLS),
    verdicts: verdicts.map(({ body, ...ref }) => ({ taskId, ...ref, verdict: JSON.parse(body) })),
    planning,
  };
}
