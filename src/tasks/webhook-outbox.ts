// Hands the events that the journal marked for a webhook over to Temporal.
import { setTimeout as sleep } from "node:timers/promises";
import { repeatUntil } from "../computer/repeat.js";
import { isOutage, messageOf, rootCause } from "../core/errors.js";
import type { Delivery } from "../core/webhook.js";
import type { WebhookWorkflows } from "../temporal/webhooks.js";
import type { OpenHome } from "./open-home.js";

const SWEEP_MS = 1000;
const BATCH = 100;
const MAX_AWAITED = 20;

export class WebhookOutbox {
  private latest: Delivery[] = [];
  private sweeping = Promise.resolve();
  private nextSweep?: Promise<void>;

  constructor(
    private readonly home: OpenHome,
    private readonly workflows: WebhookWorkflows,
  ) {}

  async sweepUntil(signal: AbortSignal): Promise<void> {
    // A task that ends or begins to wait gives up its place. The timer finds what other processes did.
    const stopWatching = this.home.journal.onVacancy(() => void this.sweep(signal));
    await repeatUntil(signal, SWEEP_MS, () => this.sweep(signal));
    stopWatching();
  }

  /** For a server that is about to stop: gives the latest webhooks their first try. False if one is still owed. */
  async flush(ms: number): Promise<boolean> {
    const signal = AbortSignal.timeout(ms);
    await this.sweep(signal);
    const isOver = async (delivery: Delivery) => {
      for (; !signal.aborted; await sleep(50)) {
        const state = await this.workflows.stateOf(delivery).catch(() => "untried");
        if (state !== "untried") return state === "over";
      }
      return false;
    };
    return (await Promise.all(this.latest.map(isOver))).every(Boolean);
  }

  private sweep(signal: AbortSignal): Promise<void> {
    this.nextSweep ??= this.sweeping
      .then(() => {
        this.nextSweep = undefined;
        return this.startDue(signal);
      })
      .catch((error) => {
        if (signal.aborted || isOutage(error)) return;
        this.home.log.warn(`A webhook waits to be started: ${messageOf(rootCause(error))}`);
      });
    this.sweeping = this.nextSweep;
    return this.sweeping;
  }

  private async startDue(signal: AbortSignal): Promise<void> {
    const { journal } = this.home;
    while (!signal.aborted) {
      const due = await journal.webhooksDue(BATCH);
      for (const { taskId, eventId } of due) {
        await this.workflows.start({ taskId, eventId });
        await journal.markWebhookStarted(taskId, eventId);
        this.latest = [...this.latest, { taskId, eventId }].slice(-MAX_AWAITED);
      }
      if (due.length < BATCH) return;
    }
  }
}
