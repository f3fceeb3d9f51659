// The sites of the trials that run.
import { codeOf, messageOf, unlessGone } from "../../core/errors.js";
import type { EvalCase } from "../../core/evals.js";
import { hasEnded } from "../../core/task.js";
import { type TrialRef, trialAt } from "../../core/trials.js";
import { EvaluationStore } from "../../store/evaluations.js";
import type { Journal } from "../../store/journal.js";
import { requestCancel } from "../../tasks/controls.js";
import { type Site, serveSite } from "./site.js";
import { keyOf } from "./trial-task.js";

export class Sites {
  private readonly served = new Map<string, TrialRef & Site>();

  /** Gives the port, if the case has a site. */
  async open(ref: TrialRef, { site }: EvalCase, port?: number): Promise<number | undefined> {
    if (!site?.length) return undefined;
    const { evaluationId, position } = ref;
    const opened = this.served.get(keyOf(ref)) ?? { evaluationId, position, ...(await serveSite(site, port)) };
    this.served.set(keyOf(ref), opened);
    return opened.port;
  }

  /** After a restart, and before any task goes on. A trial whose port is taken ends, which closes that port to it. */
  async reopen(journal: Journal): Promise<void> {
    const store = new EvaluationStore(journal.access);
    for (const id of await store.openIds()) {
      const evaluation = await store.load(id);
      for (const trial of await store.trials(id, "running")) {
        const taskId = (await journal.findByKey(keyOf(trial)))?.task_id;
        const task = taskId === undefined ? undefined : await journal.load(taskId).catch(unlessGone);
        const port = task?.spec.trial?.sitePort;
        if (!task || port === undefined) continue;
        const given = await store.caseAt(id, trialAt(evaluation, trial.position).casePosition);
        await this.open(trial, given, port).catch((error) =>
          journal.change(task.id, async (change) => {
            const fault = `Its site could not have the port ${port} again after a restart (${codeOf(error) ?? messageOf(error)}).`;
            await new EvaluationStore(change.access).finish(trial, { state: "error", faults: [fault] }, task);
            if (!hasEnded(change.task.status)) await requestCancel(change);
          }),
        );
      }
    }
  }

  keepOnly(evaluationId: string, running: TrialRef[]): void {
    for (const [key, site] of this.served) {
      if (site.evaluationId !== evaluationId || running.some(({ position }) => position === site.position)) continue;
      site.close();
      this.served.delete(key);
    }
  }

  close(): void {
    for (const site of this.served.values()) site.close();
  }
}
