/** The last three are for a cluster, where another machine must make the task's folder from this alone. */
export interface RecordedSnapshot {
  id: string;
  /** Names, for a person, the files that it lacks. */
  leftOut?: string;
  /** The task's folder where it was taken. */
  root?: string;
  /** It has what users wrote up to this event. */
  written?: number;
  /** A snapshot of what the work began from: the baseline, and what the set-up installed. */
  basis?: { id: string; root: string };
}

/** What came of recording a workspace. */
export type Snapshot = RecordedSnapshot | { fault: string } | { isOff: true };

export function troubleWith(snapshot: Snapshot): string | undefined {
  if ("fault" in snapshot)
    return `The workspace has no snapshot here (${snapshot.fault}), so the task cannot be forked until the next one.`;
  return "id" in snapshot && snapshot.leftOut ? `Snapshots leave out: ${snapshot.leftOut}.` : undefined;
}
