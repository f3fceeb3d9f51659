// Stays with an evaluation to its end, with a line for each trial that ends.
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "../client.js";
import { isGraded } from "../core/eval-summary.js";
import type { Evaluation } from "../core/evals.js";
import type { Settings } from "../settings/settings.js";
import { type Connection, reconnect } from "./connection.js";
import { describeHeading, describeProgress } from "./evaluation-views.js";
import { onInterrupt } from "./exit.js";
import { progressColors as colors, say } from "./terminal.js";

const POLL_MS = 250;

export class EvaluationFollower {
  private readonly shown = new Set<string>();
  private isLeaving = false;

  constructor(
    private readonly settings: Settings,
    private connection: Connection,
  ) {}

  /** Gives the evaluation as it ended or, after Ctrl-C, the exit code. Closes the connection. */
  async follow(find: (connection: Connection) => Promise<Evaluation>): Promise<Evaluation | number> {
    const interrupted = onInterrupt();
    try {
      const evaluation = await find(this.connection);
      const { id, status } = evaluation;
      if (status !== "running") return evaluation;
      this.connection.allowHandOver?.();
      say(describeHeading(colors, evaluation));
      const end = await Promise.race([this.untilOver(id), interrupted]);
      this.isLeaving = true;
      const state = this.connection.kind === "own" ? "is kept, and waits for you" : "goes on";
      const advice = `Pick it up with \`tenax eval watch ${id}\`, or stop it with \`tenax eval cancel ${id}\`.`;
      say(typeof end === "number" ? `\nThe evaluation ${state}. ${advice}` : "");
      return end;
    } finally {
      await this.connection.close();
    }
  }

  private async untilOver(id: string): Promise<Evaluation> {
    while (!this.isLeaving) {
      try {
        const evaluation = await this.connection.client.evaluations.get(id);
        this.showEnded(evaluation);
        if (evaluation.status !== "running") return evaluation;
        // Each answer holds every trial, so a large evaluation is asked less often.
        await sleep(POLL_MS + evaluation.trials.length);
      } catch (error) {
        if (this.isLeaving) break;
        if (error instanceof ApiError || this.connection.kind === "own") throw error;
        if (this.connection.kind === "found")
          say(colors.dim("The server has gone. Picking the evaluation up again..."));
        this.connection = await reconnect(this.settings, this.connection);
      }
    }
    return new Promise(() => {});
  }

  private showEnded(evaluation: Evaluation): void {
    for (const trial of evaluation.trials) {
      const key = JSON.stringify([trial.case, trial.variant, trial.repeat]);
      if (this.shown.has(key) || !(isGraded(trial) || trial.state === "error")) continue;
      say(describeProgress(colors, evaluation, trial, this.shown.add(key).size));
    }
  }
}
