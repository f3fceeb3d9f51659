// Paces all the requests of one worker to one model, in the order in which they came.
import type { ModelSettings } from "../settings/models.js";

/** Clocks and networks are not even, so a stated rate is kept with a little to spare. */
const MARGIN = 1.05;
/** A refusal of one among fewer requests than this is no sign of their pace. */
const CROWD = 4;
const LEARNT_GAP_MS = { first: 50, most: 10_000, growth: 1.6, decay: 0.985 };

interface Waiter {
  tokens: number;
  start(): void;
}

export type Rates = Pick<ModelSettings, "requestsPerMinute" | "tokensPerMinute" | "maxConcurrent">;

export interface Ending {
  wasThrottled: boolean;
  /** What the request turned out to use. */
  tokens?: number;
}

export class Limiter {
  private readonly line: Waiter[] = [];
  private inFlight = 0;
  private nextRequestAt = 0;
  private nextTokensAt = 0;
  /** The pause between requests that the provider's refusals have shown to be needed. */
  private learntGapMs = 0;
  private slowedAt = Number.NEGATIVE_INFINITY;
  private timer?: NodeJS.Timeout;

  constructor(private readonly rates: Rates) {}

  /** Waits for the request's turn. What it gives must be called when the request has ended. */
  async enter(tokens: number, signal: AbortSignal): Promise<(ending: Ending) => void> {
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const leave = () => {
        this.line.splice(this.line.indexOf(waiter), 1);
        reject(signal.reason);
      };
      const waiter = {
        tokens,
        start() {
          signal.removeEventListener("abort", leave);
          resolve();
        },
      };
      signal.addEventListener("abort", leave, { once: true });
      this.line.push(waiter);
      this.advance();
    });
    const startedAt = performance.now();
    return (ending) => this.end(startedAt, tokens, ending);
  }

  private end(startedAt: number, expected: number, { wasThrottled, tokens = expected }: Ending): void {
    const { first, most, growth, decay } = LEARNT_GAP_MS;
    const isCrowded = this.learntGapMs > 0 || this.inFlight + this.line.length >= CROWD;
    // Requests that were sent before the last slowing say nothing about the new pace.
    if (wasThrottled && isCrowded && startedAt > this.slowedAt) {
      this.learntGapMs = Math.min(Math.max(this.learntGapMs * growth, first), most);
      this.slowedAt = performance.now();
    } else if (!wasThrottled) {
      const eased = this.learntGapMs * (this.line.length > 0 ? decay : decay ** 10);
      this.learntGapMs = eased < first / 10 ? 0 : eased;
    }
    this.nextTokensAt += this.timeFor(tokens - expected);
    this.inFlight--;
    this.advance();
  }

  private advance(): void {
    clearTimeout(this.timer);
    const { requestsPerMinute, maxConcurrent = Number.POSITIVE_INFINITY } = this.rates;
    for (let [next] = this.line; next && this.inFlight < maxConcurrent; [next] = this.line) {
      const now = performance.now();
      const wait = Math.max(this.nextRequestAt, this.nextTokensAt) - now;
      if (wait > 0) {
        this.timer = setTimeout(() => this.advance(), wait);
        return;
      }
      this.nextRequestAt =
        now + Math.max(requestsPerMinute ? (60_000 * MARGIN) / requestsPerMinute : 0, this.learntGapMs);
      this.nextTokensAt = now + this.timeFor(next.tokens);
      this.inFlight++;
      this.line.shift();
      next.start();
    }
  }

  private timeFor(tokens: number): number {
    const { tokensPerMinute } = this.rates;
    return tokensPerMinute ? (tokens * 60_000 * MARGIN) / tokensPerMinute : 0;
  }
}
