import type { PendingItem } from "@tenax/core/task";

/** A plan that waits for a person, who may edit it. It stands in the conversation, inside the pending item's frame. */
export function PlanApproval({ item }: { item: PendingItem }) {
  return item.text;
}
