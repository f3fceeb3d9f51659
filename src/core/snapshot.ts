/** What came of recording a workspace. `leftOut` names, for a person, the files that the snapshot lacks. */
export type Snapshot = { id: string; leftOut?: string } | { fault: string } | { isOff: true };

export function troubleWith(snapshot: Snapshot): string | undefined {
  if ("fault" in snapshot)
    return `The workspace has no snapshot here (${snapshot.fault}), so the task cannot be forked until the next one.`;
  return "id" in snapshot && snapshot.leftOut ? `Snapshots leave out: ${snapshot.leftOut}.` : undefined;
}
