// Alerts are stored first, and then given to tasks as the caps allow. What a crash or a cap left, a sweep takes up.

import { repeatUntil } from "../../computer/repeat.js";
import type { Alert, AlertReceipt } from "../../core/alerts.js";
import { isOutage, messageOf, Refusal, unlessGone } from "../../core/errors.js";
import { count } from "../../core/text.js";
import { AlertStore } from "../../store/alerts.js";
import { checkRequest } from "../create.js";
import type { Dispatcher } from "../dispatcher.js";
import type { OpenHome } from "../open-home.js";
import { type Batch, batchesOf } from "./batches.js";
import { isAtWork, joinTask, startTask, tellResolved } from "./telling.js";
import { countByName } from "./wording.js";

const SWEEP_MS = 1000;
const HOUR_MS = 3600_000;
/** More than these are left for the next task. New ones are bounded by the size of a notification. */
const MAX_HELD_AT_A_TIME = 5000;

export class AlertIntake {
  private readonly store: AlertStore;
  private mayHaveWaiting = true;
  private readonly complaints = new Set<string>();

  constructor(
    private readonly home: OpenHome,
    private readonly dispatcher: Dispatcher,
  ) {
    this.store = new AlertStore(home.journal.access);
  }

  /** With a `fault`, some of the alerts are stored but their task cannot be made as things are set up. */
  receive(alerts: Alert[]): Promise<{ receipt: AlertReceipt; fault?: string }> {
    return this.inTurn(async () => {
      const before = await this.store.find(alerts);
      const firing = alerts.filter(({ isResolved }) => !isResolved);
      const resolved = alerts.filter(({ key, isResolved }) => isResolved && before.get(key)?.is_resolved === 0);
      await this.store.hear(firing);
      this.mayHaveWaiting = true;
      // New alerts go first, so that a task is not told that all is over just before they join it.
      const faults = await this.giveOut();
      await this.passResolutions(resolved);

      const rows = [...(await this.store.find(alerts)).values()];
      const receipt = {
        tasks: [...new Set(rows.flatMap(({ task_id }) => task_id ?? []))],
        new: rows.length - before.size,
        repeated: before.size - resolved.length,
        resolved: resolved.length,
        unknown: alerts.length - rows.length,
        held: rows.filter(({ state }) => state !== "given").length,
        notQuoted: rows.filter(({ state, chars }) => state === "given" && chars === 0).length,
      };
      return { receipt, fault: firing.map(({ key }) => faults.get(key)).find(Boolean) };
    });
  }

  async sweepUntil(signal: AbortSignal): Promise<void> {
    // Better known now than at the first alert.
    for (const { task } of [...this.home.settings.alerts.rules, this.home.settings.alerts.otherwise])
      await checkRequest(this.home, { ...task, prompt: "" }).catch((error) => this.complain(error));
    await repeatUntil(signal, SWEEP_MS, () => this.sweep().catch((error) => signal.aborted || this.complain(error)));
  }

  private async sweep(): Promise<void> {
    // On a cluster, another server may have left some.
    if (this.home.journal.isShared ? await this.hasWaiting() : this.mayHaveWaiting)
      await this.inTurn(() => this.giveOut());
  }

  private async hasWaiting(): Promise<boolean> {
    return [...(await this.store.waiting("new", 1)), ...(await this.store.waiting("held", 1))].length > 0;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.home.turns.take("alerts", work);
  }

  /** Gives the reason for each alert whose task could not be made. */
  private async giveOut(): Promise<Map<string, string>> {
    const { settings, log } = this.home;
    const faults = new Map<string, string>();
    const start = async (batch: Batch) => {
      try {
        void this.dispatcher.deliver(await startTask(this.home, batch));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        for (const { key } of batch.alerts) faults.set(key, error.message);
        this.complain(error);
        if (!batch.wereHeld) await this.store.hold(batch.alerts);
      }
    };
    const waiting = async (state: "new" | "held", limit = Number.MAX_SAFE_INTEGER) =>
      batchesOf(await this.store.waiting(state, limit), settings.alerts, state === "held");

    // Those that have waited go first, or a storm that goes on would keep them out for good.
    for (const batch of (await this.reachedCap()) ? [] : await waiting("held", MAX_HELD_AT_A_TIME))
      if (!(await this.reachedCap())) await start(batch);
    for (const batch of await waiting("new")) {
      if (await this.join(batch)) continue;
      const cap = await this.reachedCap();
      if (cap) {
        await this.store.hold(batch.alerts);
        log.warn(
          `Held until there is room under ${cap}: ${count(batch.alerts.length, "alert")} (${countByName(batch.alerts)}).`,
        );
      } else await start(batch);
    }
    this.mayHaveWaiting = await this.hasWaiting();
    return faults;
  }

  private async join(batch: Batch): Promise<boolean> {
    const { journal, settings } = this.home;
    for (const { id, grouping } of await this.store.openTasks()) {
      if (grouping !== batch.grouping) continue;
      const joined = await journal.change(id, (change) => joinTask(change, batch, settings.alerts)).catch(unlessGone);
      if (!joined?.result) continue;
      void this.dispatcher.deliver(id);
      return true;
    }
    return false;
  }

  private async passResolutions(alerts: Alert[]): Promise<void> {
    const { journal, settings } = this.home;
    const known = await this.store.find(alerts);
    const taskOf = ({ key }: Alert) => known.get(key)?.task_id;
    for (const id of new Set(alerts.map(taskOf))) {
      const own = alerts.filter((alert) => taskOf(alert) === id);
      const mayReopen = settings.alerts.followUp && (await this.tasksAtWork()) < settings.alerts.tasksAtOnce;
      const told =
        id &&
        (await journal.change(id, (change) => tellResolved(change, own, settings.alerts, mayReopen)).catch(unlessGone));
      if (told) void this.dispatcher.deliver(id);
      else await this.store.resolve(own);
    }
  }

  /** The setting that allows no other task now, if one does. */
  private async reachedCap(): Promise<string | undefined> {
    const { tasksAtOnce, tasksPerHour } = this.home.settings.alerts;
    if ((await this.tasksAtWork()) >= tasksAtOnce) return `alerts.tasks_at_once (${tasksAtOnce})`;
    const started = await this.store.tasksStartedSince(new Date(Date.now() - HOUR_MS));
    return started >= tasksPerHour ? `alerts.tasks_per_hour (${tasksPerHour})` : undefined;
  }

  private async tasksAtWork(): Promise<number> {
    const open = await this.store.openTasks();
    const tasks = await Promise.all(open.map(({ id }) => this.home.journal.load(id).catch(unlessGone)));
    return tasks.filter((task) => task && isAtWork(task)).length;
  }

  private complain(error: unknown): void {
    // The journal tells of its own outage.
    if (isOutage(error)) return;
    const text = `Alerts cannot start their task, and wait until they can. ${messageOf(error)}`;
    if (!this.complaints.has(text)) this.home.log.warn(text);
    this.complaints.add(text);
  }
}
