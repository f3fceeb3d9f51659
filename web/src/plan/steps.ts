// What a step's state allows.
import { ancestors, isDone } from "@tenax/core/plan";
import type { PendingItem, Step } from "@tenax/core/task";
import { api } from "../base/api";
import { useCommand } from "../base/queries";
import type { ShownStatus } from "../parts/status";
import { useFeed } from "../task/context";

export const shownStatusOfStep = ({ id, status }: Step, pending: PendingItem[]): ShownStatus =>
  status === "in_progress" && pending.some(({ step }) => step === id) ? "needs_you" : status;

export const isStopped = ({ status }: Step): boolean => ["blocked", "failed", "cancelled"].includes(status);

/** It has had its turn: it does not wait for a step that it needs. */
export const hasBegun = (step: Step, steps: Step[]): boolean =>
  step.status !== "not_started" && ancestors(steps, step).every(isDone);

export const canRetry = (step: Step, steps: Step[]): boolean =>
  (isStopped(step) || step.status === "skipped") && hasBegun(step, steps);

export function useSteering(verb: "retryStep" | "skipStep", step: Step) {
  const { id } = useFeed();
  return useCommand(() => api[verb](id, step.id), { refreshes: ["tasks"] });
}
