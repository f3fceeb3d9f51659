// Which events the conversation shows.
import type { StoredEvent } from "@tenax/core/events";
import { objectOf, textOf } from "@tenax/core/json";
import { hasEnded } from "@tenax/core/task";
import { isTalk, type Timeline } from "../task/timeline";

/** Open questions, and how the task stands, are not among them: they stay at the end. */
export function rowsOf({ events, resolutions }: Timeline, onlyStep: string | undefined): StoredEvent[] {
  const latestStatus = events.findLast(({ event }) => event.type === "status");
  return events.filter((stored) => {
    const { event } = stored;
    if (onlyStep !== undefined && event.step !== onlyStep) return false;
    switch (event.type) {
      case "tool_call":
        return !isTalk(event.data) || stepsAnswerIn(event) !== "";
      case "step":
        return event.data.status !== "not_started";
      case "pending":
        // A call's approval is shown with the call.
        return resolutions.has(event.data.id) && event.data.callId === undefined;
      case "status":
        return hasEnded(event.data.status) && stored !== latestStatus;
      default:
        return event.type !== "tool_result" && event.type !== "resolved";
    }
  });
}

/** The root's answer comes as a message. A step's is only in its call. */
export const stepsAnswerIn = ({ step, data }: Extract<StoredEvent["event"], { type: "tool_call" }>): string =>
  step !== undefined && data.name === "terminate" ? textOf(objectOf(data.arguments).answer) : "";
