import { messageOf } from "../core/errors.js";
import type { Redact } from "../core/secrets.js";
import type { StoredChange } from "../core/work.js";
import type { WatchModel } from "../model/model.js";
import type { Log } from "../settings/log.js";
import type { TracingSettings } from "../settings/tracing.js";
import type { ToolResult } from "../tools/tool.js";
import { LogLines } from "./log-lines.js";
import type { Metrics } from "./metrics.js";
import type { Observer, Timed, ToolRun } from "./observer.js";
import type { Traces } from "./traces.js";

/** Tells the log, the metrics and the traces what this process does. */
export class Telemetry {
  private readonly observers: Observer[];
  private traces?: Traces;

  constructor(
    private readonly log: Log,
    private readonly redact: Redact,
  ) {
    this.observers = [new LogLines(log)];
  }

  /** For a server or a worker. A short command has only the log, and loads no more. */
  async start(tracing: TracingSettings | undefined): Promise<Metrics> {
    const metrics = new (await import("./metrics.js")).Metrics();
    this.traces = tracing && new (await import("./traces.js")).Traces(tracing, this.redact, this.log);
    this.observers.push(metrics, ...(this.traces ? [this.traces] : []));
    return metrics;
  }

  readonly taskChanged = (change: StoredChange): void => {
    if (change.events.length > 0) this.tell((observer) => observer.taskChanged(change));
  };

  readonly watchModel: WatchModel = (call, complete) =>
    this.time(call, complete, (observer, timed) => observer.modelCalled(timed));

  watchTool(run: ToolRun, perform: () => Promise<ToolResult>): Promise<ToolResult> {
    return this.time(run, perform, (observer, timed) => observer.toolRan(timed));
  }

  async close(): Promise<void> {
    await this.traces?.close();
  }

  private async time<Call, Result>(
    call: Call,
    perform: () => Promise<Result>,
    report: (observer: Observer, timed: Timed<Call, Result>) => void,
  ): Promise<Result> {
    const [startedAt, clock] = [Date.now(), performance.now()];
    let result: Result | undefined;
    try {
      result = await perform();
      return result;
    } finally {
      const timed = { ...call, startedAt, seconds: (performance.now() - clock) / 1000, result };
      this.tell((observer) => report(observer, timed));
    }
  }

  /** What has been paid for or stored must not be lost to a fault in reporting it. */
  private tell(report: (observer: Observer) => void): void {
    for (const observer of this.observers) {
      try {
        report(observer);
      } catch (error) {
        // A log that cannot be written cannot say so.
        if (!(observer instanceof LogLines)) this.log.warn(`Telemetry missed something: ${messageOf(error)}`);
      }
    }
  }
}
