import {
  CancellationScope,
  ChildWorkflowFailure,
  condition,
  executeChild,
  getExternalWorkflowHandle,
  log,
  TerminatedFailure,
} from "@temporalio/workflow";
import type { CallRef } from "../core/entries.js";
import type { Limits } from "../core/limits.js";
import {
  blockDependants,
  changeSteps,
  type Plan,
  type PlanStep,
  readySteps,
  revisePlan,
  type StepChange,
  startableSteps,
  unfinishedReason,
} from "../core/plan.js";
import type { PlanDraft } from "../core/plan-draft.js";
import type { Change, Observed, Outcome, StartedStep } from "../core/protocol.js";
import { changesFor, type StepControl } from "../core/steering.js";
import { oneLine } from "../core/text.js";
import { NOTHING_SPENT, type Planning, type Spent } from "./loop.js";
import { step } from "./step.js";
import { outcomeOfError, type Thread } from "./thread.js";
import { wakeSignal } from "./wakes.js";

/** Owns the root's plan, and runs its steps as child workflows. */
export class Planner implements Planning {
  private readonly running = new Map<string, CancellationScope>();
  /** Steps that are being stopped because a person skipped them. */
  private readonly skipping = new Set<string>();
  private steeringsUnderWay = 0;
  private saving: Promise<void> = Promise.resolve();

  constructor(
    private readonly root: Thread,
    private readonly limits: Limits,
    public plan: Plan | undefined,
    private readonly showPlan: (plan: Plan) => void,
  ) {}

  get isIdle(): boolean {
    return this.running.size === 0 && this.steeringsUnderWay === 0;
  }

  async carryOut({ turn, position }: CallRef, draft: PlanDraft, spent: Spent): Promise<Observed> {
    if (spent.plans > this.limits.replans) {
      await this.root.record("refuse the plan", { type: "planRefused", turn, position });
      return { kind: "observed", digest: "no plans left" };
    }
    spent.plans++;
    const kept = revisePlan(this.plan, draft).steps.map(({ thread }) => thread);
    await this.stopSteps((thread) => !kept.includes(thread));
    // Steps may have ended meanwhile, so the revision is made from the plan as it now stands.
    const plan = revisePlan(this.plan, draft);
    this.save(plan, `plan: ${oneLine(plan.title, 70)}`, { type: "plan", plan });
    await this.runSteps();
    await this.report(turn, position);
    return { kind: "observed" };
  }

  async goOn(turn: number): Promise<boolean> {
    if (!this.plan || (this.isIdle && readySteps(this.plan).length === 0)) return false;
    await this.runSteps();
    await this.report(turn);
    return true;
  }

  report(turn: number, position?: number): Promise<void> {
    return this.root.record("report on the plan", { type: "report", turn, position });
  }

  unfinishedReason(): string | undefined {
    return unfinishedReason(this.plan);
  }

  /** Carries out the retries and skips that wait in the journal. */
  async steer(): Promise<void> {
    this.steeringsUnderWay++;
    const take = () => this.root.site.activities("retry or skip steps").takeSteering({ taskId: this.root.ref.taskId });
    try {
      for (const control of await CancellationScope.nonCancellable(take)) {
        const scope = control.verb === "skip" ? this.running.get(control.thread) : undefined;
        if (scope) this.skipping.add(control.thread);
        else this.apply(control);
        scope?.cancel();
      }
    } finally {
      this.steeringsUnderWay--;
    }
  }

  private apply(control: StepControl): void {
    const changes = this.plan ? changesFor(this.plan, control) : [];
    if (this.plan && changes.length > 0)
      this.save(changeSteps(this.plan, changes), `${control.verb} a step`, { type: "steps", changes });
  }

  wakeSteps(): void {
    for (const thread of this.running.keys()) {
      getExternalWorkflowHandle(this.workflowId(thread))
        .signal(wakeSignal)
        // A step that is just starting or ending has no wait to be woken from.
        .catch(() => log.debug("A step was not open for a wake.", { thread }));
    }
  }

  /** Cancels the running steps that are chosen, and waits until they and their jobs have stopped. */
  async stopSteps(chosen: (thread: string) => boolean): Promise<void> {
    for (const [thread, scope] of this.running) if (chosen(thread)) scope.cancel();
    await this.awaitSteps(chosen);
  }

  async awaitSteps(chosen: (thread: string) => boolean): Promise<void> {
    await condition(() => ![...this.running.keys()].some(chosen));
    await this.saving;
  }

  /** Runs until no step can go further, or until the root must read a message before another starts. */
  private async runSteps(): Promise<void> {
    const startable = () =>
      (this.plan ? startableSteps(this.plan) : []).slice(0, this.limits.parallelSteps - this.running.size);
    for (;;) {
      await condition(() => this.isIdle || startable().length > 0);
      const steps = startable();
      await this.saving;
      if (steps.length === 0) return;
      const summary = oneLine(`start step ${steps.map(({ id }) => id).join(", ")}`, 80);
      const started = await this.root.site.activities(summary).startSteps({
        taskId: this.root.ref.taskId,
        threads: steps.map(({ thread }) => thread),
      });
      if (started === "unread") return;
      for (const each of steps)
        this.launch(
          each,
          started.find(({ thread }) => thread === each.thread),
        );
    }
  }

  private launch({ id, title, thread }: PlanStep, { turn = 1, turnCap }: Partial<StartedStep> = {}): void {
    // It may have been skipped while it was being marked as running.
    if (!this.plan || this.plan.steps.some((each) => each.thread === thread && each.status === "skipped")) return;
    this.plan = changeSteps(this.plan, [{ thread, status: "in_progress" }]);
    this.showPlan(this.plan);
    const scope = new CancellationScope();
    this.running.set(thread, scope);
    const { ref, site } = this.root;
    const summary = oneLine(`Step ${id}: ${title}`, 80);
    const state = { turn, inboxSeen: 0, spent: NOTHING_SPENT };
    const limits = { ...this.limits, stepTurns: turnCap ?? this.limits.stepTurns };
    const child = scope.run(() =>
      executeChild(step, {
        workflowId: this.workflowId(thread),
        args: [{ version: 1, taskId: ref.taskId, thread, title: summary, seat: site.seat, limits, state }],
        // The UI shows this both as plain text and as Markdown, so only what could make a link or a tag is escaped.
        staticSummary: summary.replace(/[[<]/g, "\\$&"),
        workflowTaskTimeout: "3s",
      }),
    );
    void child
      .catch((error) => this.cleanUpAfter(thread, error))
      .then((outcome) => this.settle(thread, outcome, scope.consideredCancelled));
  }

  /** A step that was stopped or broke takes its jobs with it, and nothing else. */
  private async cleanUpAfter(thread: string, error: unknown): Promise<Outcome> {
    const stopJobs = () => this.root.site.activities("stop the step's jobs").stopJobs({ ...this.root.ref, thread });
    await CancellationScope.nonCancellable(stopJobs).catch(() =>
      log.warn("A step's jobs could not be stopped.", { thread }),
    );
    const terminated = error instanceof ChildWorkflowFailure && error.cause instanceof TerminatedFailure;
    return terminated
      ? { status: "cancelled", reason: "Its workflow was terminated in Temporal." }
      : outcomeOfError(error);
  }

  private settle(thread: string, { verifiedBy, stoppedBy: _, ...outcome }: Outcome, stoppedByRoot: boolean): void {
    this.running.delete(thread);
    const isSkipped = this.skipping.delete(thread) && outcome.status !== "completed";
    if (isSkipped) this.apply({ verb: "skip", thread });
    if (isSkipped || !this.plan) return;
    const ended: StepChange = { thread, ...outcome, verifiedBy: verifiedBy === "steps" ? undefined : verifiedBy };
    const changes = stoppedByRoot ? [ended] : [ended, ...blockDependants(changeSteps(this.plan, [ended]))];
    this.save(changeSteps(this.plan, changes), `step ${outcome.status}`, { type: "steps", changes });
  }

  /** Steps end at any time, so changes queue up and reach the journal in the order in which they were made. */
  private save(plan: Plan, summary: string, change: Change): void {
    this.plan = plan;
    this.showPlan(plan);
    this.saving = this.saving.then(() => CancellationScope.nonCancellable(() => this.root.record(summary, change)));
    // Whoever next awaits the queue gets its failure.
    this.saving.catch(() => {});
  }

  private workflowId(thread: string): string {
    return `${this.root.ref.taskId}.${thread}`;
  }
}
