// Takes evaluations forward. Each look starts from the journal, so it makes no difference when the last one was cut off.
import { setMaxListeners } from "node:events";
import { repeatUntil } from "../../computer/repeat.js";
import { TaskFiles } from "../../computer/task-files.js";
import { callKey } from "../../core/entries.js";
import { isGone, isOutage, messageOf, Refusal, rootCause, unlessGone, unlessOver } from "../../core/errors.js";
import type { EvalCase } from "../../core/evals.js";
import { hasEnded } from "../../core/task.js";
import type { TaskRecord } from "../../core/task-record.js";
import {
  type EvaluationRecord,
  type Grade,
  gradingCallOf,
  sizeOf,
  type TrialRecord,
  trialAt,
} from "../../core/trials.js";
import { isDiskFull } from "../../store/disk.js";
import { EvaluationStore } from "../../store/evaluations.js";
import type { Dispatcher } from "../../tasks/dispatcher.js";
import type { OpenHome } from "../../tasks/open-home.js";
import type { TaskService } from "../../tasks/service.js";
import type { GradingWorkflows } from "../../temporal/gradings.js";
import { TrialClock } from "./clock.js";
import type { Sites } from "./sites.js";
import { createTrialTask, keyOf, standIn } from "./trial-task.js";

const SWEEP_MS = 1000;
const CANCELLED: Grade = { state: "cancelled", faults: [] };

/** What only a server has. Without it, an evaluation can be stopped and does not go on. */
export interface Serving {
  gradings: GradingWorkflows;
  sites: Sites;
  signal: AbortSignal;
}

export class EvaluationRunner {
  private readonly store: EvaluationStore;
  /** The evaluations with a look that waits for its turn. */
  private readonly due = new Set<string>();
  /** These two go by a trial's key. */
  private readonly clocks = new Map<string, TrialClock>();
  private readonly beingGraded = new Set<string>();
  private open = new Set<string>();
  private serving?: Serving;

  constructor(
    private readonly home: OpenHome,
    private readonly tasks: TaskService,
    private readonly dispatcher: Dispatcher,
  ) {
    this.store = new EvaluationStore(home.journal.access);
  }

  async sweep(serving: Serving): Promise<void> {
    const { signal } = serving;
    this.serving = serving;
    // Each trial that is being graded listens.
    setMaxListeners(0, signal);
    const lookAtAll = () => {
      for (const id of this.open) this.lookSoon(id);
    };
    // A task that ends or begins to wait gives up its place. The timer finds what other processes did.
    const stopWatching = this.home.journal.onVacancy(lookAtAll);
    await repeatUntil(signal, SWEEP_MS, async () => {
      this.open = new Set(await this.store.openIds().catch((error) => this.complain(error)));
      lookAtAll();
    });
    stopWatching();
    // Another server has the sweep now. This one can still stop an evaluation.
    if (this.home.journal.isShared) this.serving = undefined;
    this.clocks.clear();
  }

  lookSoon(id: string): void {
    if (this.due.has(id)) return;
    this.due.add(id);
    this.open.add(id);
    this.look(id).catch((error) => this.complain(error));
  }

  look(id: string): Promise<void> {
    return this.home.turns.take(`evaluation/${id}`, async () => {
      this.due.delete(id);
      const { serving, store } = this;
      if (serving?.signal.aborted) return;
      const evaluation = await store.load(id);
      if (evaluation.status === "running") await (serving && this.advance(evaluation, serving));
      else await Promise.all((await store.trials(id, "running")).map((trial) => this.cancel(trial)));
      serving?.sites.keepOnly(id, await store.trials(id, "running"));
    });
  }

  private async advance(evaluation: EvaluationRecord, serving: Serving): Promise<void> {
    const { store } = this;
    const { id, parallel } = evaluation;
    for (const trial of await store.trials(id, "running"))
      await this.tend(evaluation, trial, serving).catch((error) => this.complain(error));
    const running = (await store.trials(id, "running")).length;
    const begun = await store.countBegun(id);
    const end = Math.min(sizeOf(evaluation), begun + parallel - running);
    for (let position = begun; position < end; position++)
      await this.start(evaluation, await store.begin({ evaluationId: id, position }), serving);
    if (running === 0 && begun === sizeOf(evaluation)) await store.end(id, "completed");
  }

  private async start(evaluation: EvaluationRecord, trial: TrialRecord, { sites }: Serving): Promise<void> {
    const given = await this.caseOf(evaluation, trial);
    const place = trialAt(evaluation, trial.position);
    let taskId: string;
    try {
      taskId = await createTrialTask(this.home, trial, given, place, await sites.open(trial, given));
    } catch (error) {
      if (isDiskFull(error) || isOutage(error) || (error instanceof Refusal && error.kind === "no_room")) return;
      return this.store.finish(trial, { state: "error", faults: [`Its task could not be made. ${messageOf(error)}`] });
    }
    await this.store.update(trial, { taskId });
    void this.dispatcher.admit();
  }

  private async tend(evaluation: EvaluationRecord, trial: TrialRecord, serving: Serving): Promise<void> {
    const task = await this.taskOf(trial);
    if (!task || hasEnded(task.status)) this.clocks.delete(keyOf(trial));
    if (!task && !trial.taskId) return this.start(evaluation, trial, serving);
    if (!task) return this.store.finish(trial, { state: "cancelled", faults: ["Its task was deleted."] });
    if (!trial.taskId) await this.store.update(trial, { taskId: task.id });
    if (task.status === "cancelled") return this.store.finish(trial, trial.stopped ?? CANCELLED, task);
    if (hasEnded(task.status)) return this.grade(trial, serving);

    const clock = this.clocks.get(keyOf(trial)) ?? new TrialClock();
    this.clocks.set(keyOf(trial), clock);
    const stopped = trial.stopped ?? clock.look(task);
    if (stopped) {
      await this.store.update(trial, { stopped });
      await this.tasks.cancel(task.id).catch(unlessOver);
    } else if (task.state.pending.length > 0) {
      await standIn(this.home, trial, task, (await this.caseOf(evaluation, trial)).answers);
      void this.dispatcher.deliver(task.id);
    }
  }

  private grade(trial: TrialRecord, { gradings, signal }: Serving): void {
    const key = keyOf(trial);
    if (this.beingGraded.has(key)) return;
    this.beingGraded.add(key);
    void gradings
      .run(trial, signal)
      .finally(() => this.beingGraded.delete(key))
      .then(
        () => this.lookSoon(trial.evaluationId),
        (error) => this.complain(error),
      );
  }

  private async cancel(trial: TrialRecord): Promise<void> {
    const found = await this.taskOf(trial);
    if (found && !hasEnded(found.status)) await this.tasks.cancel(found.id).catch(unlessOver);
    const task = found && (await this.taskOf(trial));
    await this.store.finish(trial, CANCELLED, task);
    this.clocks.delete(keyOf(trial));
    if (!task) return;
    const { jobs } = new TaskFiles(this.home.settings.home.tasksDir, task.id);
    await jobs.job(callKey(gradingCallOf(task.id))).stop("cancelled");
  }

  /** A crash may have come between making the task and noting its id. */
  private async taskOf(trial: TrialRecord): Promise<TaskRecord | undefined> {
    const { journal } = this.home;
    const id = trial.taskId ?? (await journal.findByKey(keyOf(trial)))?.task_id;
    return id === undefined ? undefined : journal.load(id).catch(unlessGone);
  }

  private caseOf(evaluation: EvaluationRecord, { position }: TrialRecord): Promise<EvalCase> {
    return this.store.caseAt(evaluation.id, trialAt(evaluation, position).casePosition);
  }

  private complain(error: unknown): undefined {
    if (!isGone(error) && !isOutage(error) && !this.serving?.signal.aborted)
      this.home.log.warn(`An evaluation is held up, and will be tried again: ${messageOf(rootCause(error))}`);
    return undefined;
  }
}
