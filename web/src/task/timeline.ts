// The stored events that the page has loaded: an unbroken run that ends with the task's latest.
import type { EventData, StoredEvent } from "@tenax/core/events";
import { hasEnded } from "@tenax/core/task";

/** A tool call, and its result once there is one. */
export interface Action {
  call: EventData["tool_call"];
  result?: EventData["tool_result"];
  step?: string;
  at: string;
  /** When it had its result, or was left without one. A call with neither is under way. */
  endedAt?: string;
  /** The id of its last event. */
  eventId: number;
}

/** What these calls do is shown as a plan, a question or an answer, and not as work on the computer. */
export const isTalk = ({ name }: Action["call"]): boolean => ["planning", "ask_human", "terminate"].includes(name);

export interface Timeline {
  events: StoredEvent[];
  /** By the call's id, oldest first. */
  actions: Map<string, Action>;
  /** By the pending item's id. */
  resolutions: Map<string, EventData["resolved"]>;
  hasEarlier: boolean;
}

/** An action that has not changed since `before` is the same object, so that its row is not drawn again. */
export function timelineOf(events: StoredEvent[], before?: Timeline): Timeline {
  const actions = new Map<string, Action>();
  const resolutions: Timeline["resolutions"] = new Map();
  const open = new Set<Action>();
  const end = (action: Action, endedAt: string) => {
    action.endedAt = endedAt;
    open.delete(action);
  };
  for (const { id, event } of events) {
    const { at, step } = event;
    if (event.type === "tool_call") {
      const action = { call: event.data, step, at, eventId: id };
      actions.set(event.data.id, action);
      open.add(action);
    } else if (event.type === "tool_result") {
      const action = actions.get(event.data.id);
      if (action) end(Object.assign(action, { result: event.data, eventId: id }), at);
    } else if (event.type === "resolved") resolutions.set(event.data.id, event.data);
    else if (event.type === "status" && hasEnded(event.data.status)) for (const action of open) end(action, at);
    else if (event.type === "step" && event.data.status !== "in_progress")
      for (const action of open) if (action.step === step) end(action, at);
  }
  for (const [id, { result, endedAt }] of actions) {
    const known = before?.actions.get(id);
    if (known && known.result === result && known.endedAt === endedAt) actions.set(id, known);
  }
  return { events, actions, resolutions, hasEarlier: (events[0]?.id ?? 1) > 1 };
}
