import type { EventData } from "@tenax/core/events";

/** A plan, where it was made in the conversation. */
export function PlanCard({ plan }: { plan: EventData["plan"] }) {
  return plan.title;
}
