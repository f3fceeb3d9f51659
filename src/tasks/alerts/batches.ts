// Which alerts go into a task together, and under which rule.
import { sha256 } from "../../computer/hash.js";
import type { Alert } from "../../core/alerts.js";
import { matchesWildcards } from "../../core/wildcards.js";
import type { AlertRule, AlertSettings } from "../../settings/alerts.js";

export interface Batch {
  /** It is the same for the later alerts that may join these. */
  grouping: string;
  rule: AlertRule;
  alerts: [Alert, ...Alert[]];
  wereHeld: boolean;
}

/** What a cap held back is not kept apart by group, so that a storm's rest is one task. */
export function batchesOf(alerts: Alert[], { rules, otherwise }: AlertSettings, wereHeld: boolean): Batch[] {
  const batches = new Map<string, Batch>();
  for (const alert of alerts) {
    const rule = rules.find((each) => matches(each, alert)) ?? otherwise;
    const grouping = sha256(JSON.stringify([rule.task, wereHeld ? alert.source : alert.group]));
    const batch = batches.get(grouping);
    if (batch) batch.alerts.push(alert);
    else batches.set(grouping, { grouping, rule, alerts: [alert], wereHeld });
  }
  return [...batches.values()];
}

const matches = ({ match }: AlertRule, { labels }: Alert) =>
  Object.entries(match).every(
    ([name, pattern]) => Object.hasOwn(labels, name) && matchesWildcards(pattern, labels[name] ?? ""),
  );
