// The stored events that the page has loaded: an unbroken run that ends with the task's latest.
import type { EventData, StoredEvent } from "@tenax/core/events";
import { hasEnded } from "@tenax/core/task";

/** A tool call, and its result once there is one. */
export interface Action {
  call: EventData["tool_call"];
  result?: EventData["tool_result"];
  step?: string;
  /** `queued` is behind another call's approval. `cancelled` was left without a result. */
  status: "running" | "needs_you" | "queued" | "completed" | "failed" | "denied" | "cancelled";
  /** What a person said to it. */
  approval?: Extract<EventData["resolved"], { approve: boolean }>;
  /** When it was made, or last stopped waiting for a person. */
  at: string;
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
  const actions = actionsIn(events);
  for (const [id, { status, at, approval }] of actions) {
    const known = before?.actions.get(id);
    if (known?.status === status && known.at === at && !known.approval === !approval) actions.set(id, known);
  }
  const resolved = events.flatMap(({ event }) => (event.type === "resolved" ? event.data : []));
  const resolutions = new Map(resolved.map((data) => [data.id, data]));
  return { events, actions, resolutions, hasEarlier: (events[0]?.id ?? 1) > 1 };
}

function actionsIn(events: StoredEvent[]): Timeline["actions"] {
  const actions = new Map<string, Action>();
  const open = new Set<Action>();
  /** By the pending item's id. */
  const asked = new Map<string, Action>();
  const openIn = (step: string | undefined) => [...open].filter((action) => action.step === step);
  const end = (action: Action, endedAt: string, status: Action["status"] = "cancelled") => {
    Object.assign(action, { endedAt, status });
    open.delete(action);
  };

  for (const { id, event } of events) {
    const { at, step } = event;
    switch (event.type) {
      case "tool_call": {
        const action: Action = { call: event.data, step, status: "running", at, eventId: id };
        actions.set(event.data.id, action);
        open.add(action);
        break;
      }
      case "tool_result": {
        const action = actions.get(event.data.id);
        if (!action) break;
        Object.assign(action, { result: event.data, eventId: id });
        end(action, at, action.approval?.approve === false ? "denied" : event.data.isError ? "failed" : "completed");
        break;
      }
      case "pending": {
        const action = actions.get(event.data.callId ?? "");
        if (!action) break;
        asked.set(event.data.id, action);
        for (const each of openIn(step)) if (each.status === "running") each.status = "queued";
        action.status = "needs_you";
        break;
      }
      case "resolved": {
        const action = asked.get(event.data.id);
        if (!action) break;
        if ("approve" in event.data) action.approval = event.data;
        for (const each of openIn(step))
          if (each === action || each.status === "queued") Object.assign(each, { status: "running", at });
        break;
      }
      case "step":
        if (event.data.status !== "in_progress") for (const action of openIn(step)) end(action, at);
        break;
      case "status":
        if (hasEnded(event.data.status)) for (const action of open) end(action, at);
    }
  }
  return actions;
}
