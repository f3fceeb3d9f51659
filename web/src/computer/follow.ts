// Which action the computer shows while nobody has chosen one.
import type { PendingItem } from "@tenax/core/task";
import { type Action, isTalk, type Timeline } from "../task/timeline";

/** Those that the computer steps through, oldest first. */
export const shownActions = (actions: Timeline["actions"]): Action[] =>
  [...actions.values()].filter(({ call }) => !isTalk(call));

const isWork = ({ call }: Action) => call.name !== "sleep";

export const isUnderWay = (action: Action | undefined): boolean =>
  action !== undefined && !action.endedAt && isWork(action);

/** It keeps to the step that is shown for as long as that has something under way. */
export function actionToFollow(actions: Action[], pending: PendingItem[], shown?: Action): Action | undefined {
  const open = actions.filter(isUnderWay);
  // A step's later calls wait behind the one that needs approval.
  const held = pending.filter(({ kind }) => kind === "approval");
  const running = open.filter((action) => !held.some(({ step }) => step === action.step));
  return (
    running.find(({ step }) => step === shown?.step) ??
    running[0] ??
    open[0] ??
    lastToEnd(actions.filter(isWork)) ??
    actions.at(-1)
  );
}

const lastToEnd = (actions: Action[]) =>
  actions.reduce((last, action) => (last && last.eventId > action.eventId ? last : action), actions[0]);
