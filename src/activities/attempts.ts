// Runs one attempt of an activity that works on a task: its heartbeat, its failures and, in a cluster, its fence.
import { ApplicationFailure, Context } from "@temporalio/activity";
import { ApplicationFailureCategory } from "@temporalio/common";
import { Turns } from "../computer/turns.js";
import { isOutage, messageOf, Refusal } from "../core/errors.js";
import { type Claim, Displaced, type Misplaced, type Seat, type Ticket, UNPLACED_EPOCH } from "../core/placement.js";
import type { Access } from "../store/access.js";
import { isDiskFull } from "../store/disk.js";
import type { Attempt, Dependencies } from "./dependencies.js";

const HEARTBEAT_MS = 250;
/** Attempts that die with their worker are not limited. One that throws this late has met a fault that stays. */
const LAST_ATTEMPT = 10;
/** Temporal counts a call's attempts anew each time that it is sent. */
const ATTEMPTS_A_SEND = 1000;
const BEGAN_ALONE = "The task's workflow began on a single machine, and cannot go on in a cluster. Resume the task.";

/** This worker's part in a cluster. Where the task is another host's, each but `place` throws `Displaced`. */
export interface TaskHost {
  place(taskId: string, signal: AbortSignal): Promise<Seat>;
  enter(claim: Claim, signal: AbortSignal): Promise<void>;
  require(claim: Claim, access: Access): Promise<unknown>;
  confirm(claim: Claim): Promise<void>;
}

export type Work<Input, Output> = (dependencies: Dependencies, input: Input, attempt: Attempt) => Promise<Output>;
type TaskFinder<Input> = (dependencies: Dependencies, input: Input) => Promise<string | undefined>;

export class Attempts {
  private readonly underWay = new Set<AbortController>();
  private readonly sends = new Turns();

  constructor(
    private readonly dependencies: Dependencies,
    private readonly host?: TaskHost,
  ) {}

  /** An activity for the task's host. With `taskOf` it may be a run's first, which is told where that is. */
  hosted<Input, Output>(work: Work<Input, Output>, taskOf?: TaskFinder<Input>) {
    const { dependencies, host } = this;
    return (input: Input, ticket?: Ticket): Promise<Output | Misplaced | undefined> =>
      this.run(async (attempt, stop) => {
        if (!host) return work(dependencies, input, attempt);
        // One that Temporal has given up may still be about to store what the next would ask for again.
        if (ticket) return this.sends.take(ticket.key, () => this.fenced(host, ticket, work, input, attempt, stop));
        if (!taskOf) throw new Refusal("conflict", BEGAN_ALONE);
        const taskId = await taskOf(dependencies, input);
        return taskId === undefined ? undefined : { kind: "misplaced", to: await host.place(taskId, attempt.signal) };
      });
  }

  readonly place = ({ taskId }: { taskId: string }): Promise<Seat> =>
    this.run(async ({ signal }) => {
      if (!this.host) throw new Refusal("conflict", "The task's workflow began in a cluster. Resume the task.");
      return this.host.place(taskId, signal);
    });

  /** Gives up every attempt, for another worker to make again. Commands run on. */
  halt(): void {
    const reason = ApplicationFailure.create({
      message: "The worker is stopping.",
      category: ApplicationFailureCategory.BENIGN,
    });
    for (const stop of this.underWay) stop.abort(reason);
  }

  private async fenced<Input, Output>(
    host: TaskHost,
    ticket: Ticket,
    work: Work<Input, Output>,
    input: Input,
    given: Attempt,
    stop: AbortController,
  ): Promise<Output | Misplaced> {
    // Tools make observations of errors, but never of one that comes with the signal.
    const stopIfDisplaced = (error: unknown) => {
      if (error instanceof Displaced) stop.abort(error);
      throw error;
    };
    const { key, epoch, resends } = ticket;
    const confirm = async () => {
      await host.confirm(ticket).catch(stopIfDisplaced);
      if (!given.isCancelled()) stop.signal.throwIfAborted();
    };
    const attempt = { ...given, key, epoch, confirm, number: resends * ATTEMPTS_A_SEND + given.number };
    const journal = this.dependencies.journal.guarded(({ task, access }) =>
      task.id === ticket.taskId ? host.require(ticket, access).catch(stopIfDisplaced) : undefined,
    );
    try {
      stop.signal.throwIfAborted();
      await host.enter(ticket, stop.signal).catch(stopIfDisplaced);
      return await work({ ...this.dependencies, journal }, input, { ...attempt, startedAt: Date.now() });
    } catch (error) {
      if (stop.signal.reason instanceof Displaced) return { kind: "misplaced" };
      throw error;
    }
  }

  private async run<Output>(work: (attempt: Attempt, stop: AbortController) => Promise<Output>): Promise<Output> {
    const context = Context.current();
    const { workflowExecution, activityId, attempt: number } = context.info;
    const { cancellationSignal } = context;
    const stop = new AbortController();
    const pass = () => stop.abort(cancellationSignal.reason);
    if (cancellationSignal.aborted) pass();
    else cancellationSignal.addEventListener("abort", pass);
    const attempt: Attempt = {
      key: `${workflowExecution?.runId}/${activityId}`,
      number,
      startedAt: Date.now(),
      signal: stop.signal,
      isCancelled: () => context.cancellationDetails?.cancelRequested === true,
      epoch: UNPLACED_EPOCH,
      async confirm() {},
    };
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    this.underWay.add(stop);
    try {
      return await work(attempt, stop);
    } catch (error) {
      stop.signal.throwIfAborted();
      const mayPass = isDiskFull(error) || isOutage(error);
      const nonRetryable = error instanceof Refusal || (number >= LAST_ATTEMPT && !mayPass);
      throw ApplicationFailure.create({ message: this.dependencies.journal.redact(messageOf(error)), nonRetryable });
    } finally {
      clearInterval(heartbeat);
      this.underWay.delete(stop);
    }
  }
}
