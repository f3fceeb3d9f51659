import {
  ActivityFailure,
  type ActivityOptions,
  CancellationScope,
  proxyActivities,
  TimeoutFailure,
  workflowInfo,
} from "@temporalio/workflow";
import { isMisplaced, type Misplaced, type PlacingActivities, type Seat, type Ticket } from "../core/placement.js";
import type { Activities } from "../core/protocol.js";
import { optionsFor } from "./activities.js";

/** How long a call may lie on a host's queue before the workflow asks whether that host still lives. */
const pickUpTimeout = (resends: number) => (resends < QUICK_RESENDS ? "3s" : "60s");
/** A host that lives and still takes nothing up is full, and each resend adds to the workflow's history. */
const QUICK_RESENDS = 20;
/** A frozen worker's open polls would each swallow one of Temporal's own retries. */
const MISSED_HEARTBEAT = "TemporalTimeout:Heartbeat";

type Untyped = Record<string, (input: unknown, ticket?: Ticket) => Promise<unknown>>;

/** Where a workflow's activities run: on its own queue or, once it has a seat in a cluster, on its task's host. */
export class Site {
  private calls = 0;

  constructor(public seat?: Seat) {}

  /** The activities, shown in Temporal's UI with `summary`. */
  activities(summary: string): Activities {
    const options = optionsFor(summary);
    return this.seat ? this.following<Activities>(options) : proxyActivities<Activities>(options);
  }

  /** Activities that are sent again until the task's host has answered. A run's first call gets its seat so. */
  following<Named extends object>(options: ActivityOptions): Named {
    return new Proxy({} as Named, { get: (_, name: string) => (input: unknown) => this.call(name, input, options) });
  }

  private async call(name: string, input: unknown, options: ActivityOptions): Promise<unknown> {
    const key = `${workflowInfo().runId}/call-${++this.calls}`;
    for (let resends = 0; ; resends++) {
      const { seat } = this;
      const result = await (seat
        ? sendTo(seat, name, input, options, { key, resends })
        : proxyActivities<Untyped>(options)[name]?.(input));
      if (!isMisplaced(result)) return result;
      // Another call may have found the new host meanwhile.
      const next = result.to ?? (seat && seat.epoch === this.seat?.epoch ? await place(seat) : undefined);
      if (next && next.epoch >= (this.seat?.epoch ?? 0)) this.seat = next;
    }
  }
}

async function sendTo(
  { queue, ...seat }: Seat,
  name: string,
  input: unknown,
  options: ActivityOptions,
  call: Pick<Ticket, "key" | "resends">,
): Promise<unknown> {
  const onHost = proxyActivities<Untyped>({
    ...options,
    taskQueue: queue,
    scheduleToStartTimeout: pickUpTimeout(call.resends),
    retry: { ...options.retry, nonRetryableErrorTypes: [MISSED_HEARTBEAT] },
  });
  try {
    return await onHost[name]?.(input, { ...seat, ...call });
  } catch (error) {
    const isTimeout = error instanceof ActivityFailure && error.cause instanceof TimeoutFailure;
    // Temporal retries nothing after a cancel, so a worker's stop would pass for a fault. The next call is cancelled.
    if (!isTimeout && !CancellationScope.current().consideredCancelled) throw error;
    return { kind: "misplaced" } satisfies Misplaced;
  }
}

const place = ({ taskId }: Seat) => proxyActivities<PlacingActivities>(optionsFor("find the host")).place({ taskId });
