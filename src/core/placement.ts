// Where a task of a cluster runs. A single machine has none of this.

/** The epoch of a task on a single machine. A cluster's come after it, since a home can be moved to one. */
export const UNPLACED_EPOCH = 1;

export interface Placement {
  host: string;
  /** Rises each time the task is restored from its last snapshot. Writes of an older one are refused. */
  epoch: number;
}

/** What a host believes itself to hold. */
export interface Claim {
  taskId: string;
  epoch: number;
}

/** A placement, as a workflow knows it. */
export interface Seat extends Claim {
  /** The host's own task queue. */
  queue: string;
}

/** Goes with each activity that is sent to a host. */
export interface Ticket extends Claim {
  /** Stays the same when the call is sent again, as Temporal's id of the activity does not. */
  key: string;
  /** How often the call was sent before. */
  resends: number;
}

/** In place of an activity's result: it is to be sent again, `to` a host or to the one that `place` names. */
export interface Misplaced {
  kind: "misplaced";
  to?: Seat;
}

export const isMisplaced = (result: unknown): result is Misplaced =>
  typeof result === "object" && result !== null && "kind" in result && result.kind === "misplaced";

export interface PlacingActivities {
  /** Keeps the task on its host if that lives, and else takes it. While that is in doubt, it waits. */
  place(input: { taskId: string }): Promise<Seat>;
}

export class Displaced extends Error {
  override readonly name = "Displaced";

  constructor() {
    super("The task has moved to another host.");
  }
}

export const hostQueueOf = (sharedQueue: string, host: string) => `${sharedQueue}-${host}`;

export const MOVED = "moved to another machine";

/** The result of a call that had begun before the task was `what`. */
export const cutOffWhen = (what: string) =>
  `Outcome unknown: this call was cut off when the task was ${what}, and was not run again. Check what it did before you repeat it.`;
