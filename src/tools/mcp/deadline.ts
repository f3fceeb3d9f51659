/** How long a request may take in all, however much progress it reports. */
const MAX_TOTAL_MS = 3_600_000;

/** A request's time limit. Progress renews it, and it stands still while a person is asked. */
export class Deadline {
  private timer?: NodeJS.Timeout;
  private totalLeft: number;
  private runningSince?: number;

  constructor(
    private readonly silenceMs: number,
    private readonly onPassed: (why: string) => void,
  ) {
    this.totalLeft = Math.max(silenceMs, MAX_TOTAL_MS);
  }

  start(): void {
    this.stop();
    this.runningSince = Date.now();
    const why =
      this.totalLeft < this.silenceMs
        ? "it had not finished in the longest time that a call may take"
        : `it gave no answer in ${this.silenceMs / 1000} s`;
    this.timer = setTimeout(this.onPassed, Math.min(this.silenceMs, this.totalLeft), why);
  }

  renew(): void {
    if (this.runningSince !== undefined) this.start();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.totalLeft -= Date.now() - (this.runningSince ?? Date.now());
    this.runningSince = undefined;
  }
}
