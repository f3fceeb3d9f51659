// Tells a task of alerts. The same transaction notes that it was told, so no crash loses or repeats it.
import type { Alert } from "../../core/alerts.js";
import { ROOT_THREAD } from "../../core/entries.js";
import { hasEnded } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import { count } from "../../core/text.js";
import type { AlertSettings } from "../../settings/alerts.js";
import { AlertStore } from "../../store/alerts.js";
import type { TaskChange } from "../../store/task-change.js";
// Not `sendMessage`, which takes a message for a person's and may draw a correction from it.
import { postMessage } from "../controls.js";
import { createTask } from "../create.js";
import type { OpenHome } from "../open-home.js";
import type { Batch } from "./batches.js";
import {
  countByName,
  joiningOf,
  labelsOf,
  promptOf,
  type Quoted,
  quote,
  resolutionOf,
  summaryOfResolved,
} from "./wording.js";

/** One that waits for a person would read no new alert, and must not keep others from starting. */
export const isAtWork = ({ status, state }: TaskRecord): boolean =>
  !hasEnded(status) && state.pending.length === 0 && !state.isPaused && state.cancelRow === undefined;

export function startTask(home: OpenHome, batch: Batch): Promise<string> {
  const { alerts, rule, wereHeld } = batch;
  const { alertsPerTask, charsPerTask, labels } = home.settings.alerts;
  const quoted = quote(alerts, { alerts: alertsPerTask, chars: charsPerTask });
  const request = { ...rule.task, prompt: promptOf(alerts, quoted, wereHeld), labels: labelsOf(alerts, labels) };
  return createTask(home, request, undefined, {
    alongside: (change) => give(change, batch, quoted, new Date().toISOString()),
  });
}

/** False if the task is no longer at work, or is about what is over. */
export async function joinTask(change: TaskChange, batch: Batch, caps: AlertSettings): Promise<boolean> {
  const used = await new AlertStore(change.access).totalsOf(change.task.id);
  if (!isAtWork(change.task) || used.firing === 0) return false;
  const room = { alerts: caps.alertsPerTask - used.quoted, chars: caps.charsPerTask - used.chars };
  const quoted = quote(batch.alerts, room);
  if (quoted.lines.size > 0) await postMessage(change, joiningOf(batch.alerts, quoted));
  await give(change, batch, quoted, null);
  return true;
}

async function give(change: TaskChange, { alerts, grouping }: Batch, quoted: Quoted, started_at: string | null) {
  const { lines, others } = quoted;
  const chars = new Map([...lines].map(([key, line]) => [key, line.length]));
  await new AlertStore(change.access).give(alerts, chars, { task_id: change.task.id, grouping, started_at });
  if (others.length === 0) return;
  change.notice(
    ROOT_THREAD,
    `Not quoted to the agent: ${count(others.length, "alert")} over alerts_per_task or chars_per_task (${countByName(others)}).`,
  );
}

/** The model is told where it is still at work, or can follow its finding up. Otherwise people are. */
export async function tellResolved(change: TaskChange, alerts: Alert[], caps: AlertSettings, mayReopen: boolean) {
  const { id, status, state } = change.task;
  const store = new AlertStore(change.access);
  const known = await store.find(alerts);
  const resolved = alerts.filter(({ key }) => !known.get(key)?.is_resolved);
  if (resolved.length === 0) return;
  await store.resolve(resolved);
  const { firing } = await store.totalsOf(id);
  const summary = summaryOfResolved(resolved, firing);
  const ofQuoted = resolved.filter(({ key }) => known.get(key)?.chars);
  // Reopening would drop a person's mark, and a message after a cancel would undo that.
  const isForModel = hasEnded(status)
    ? mayReopen && status === "completed" && !state.mark && firing === 0
    : state.cancelRow === undefined && (ofQuoted.length > 0 || firing === 0);
  if (!isForModel) return change.notice(ROOT_THREAD, summary);
  const brief = ofQuoted.map((alert) => ({ ...alert, annotations: {} }));
  await postMessage(
    change,
    resolutionOf(summary, quote(brief, { alerts: caps.alertsPerTask, chars: caps.charsPerTask })),
  );
}
