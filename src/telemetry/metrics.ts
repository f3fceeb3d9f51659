// Anyone who reaches the port can read these. So a label's values come from Tenax's code or settings, never from a task.
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { ROOT_THREAD } from "../core/entries.js";
import { isTurn } from "../core/roles.js";
import { hasEnded, TASK_STATUSES } from "../core/task.js";
import { type StoredChange, workOf } from "../core/work.js";
import { VERSION } from "../settings/version.js";
import type { Census } from "../store/census.js";
import { charged, type ModelCalled, type Observer, outcomeOfCall, outcomeOfRun, type ToolRan } from "./observer.js";

const REQUEST_SECONDS = [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10];
const CALL_SECONDS = [0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 180, 600];
const RUN_SECONDS = [1, 5, 15, 60, 300, 900, 3600, 4 * 3600, 24 * 3600];
const TOKEN_TYPES = { input: "inputTokens", output: "outputTokens", cached: "cachedTokens" } as const;
const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];

let processFigures: Registry | undefined;

/** One for a process, however many servers it holds: its collectors cannot be stopped. */
function ofProcess(): Registry {
  if (processFigures) return processFigures;
  processFigures = new Registry();
  collectDefaultMetrics({ register: processFigures, eventLoopMonitoringPrecision: 100 });
  // These are gauges with a counter's name, which Prometheus's linter refuses.
  for (const what of ["handles", "requests", "resources"])
    processFigures.removeSingleMetric(`nodejs_active_${what}_total`);
  return processFigures;
}

export class Metrics implements Observer {
  private readonly own = new Registry();
  private readonly ended = this.counter("runs_ended_total", "Runs of tasks that ended.", "status");
  private readonly runSeconds = this.histogram(
    "run_duration_seconds",
    "From acceptance or reopening to the end.",
    RUN_SECONDS,
  );
  private readonly turns = this.counter("turns_total", "Replies in the loops of tasks and steps.");
  private readonly calls = this.counter("model_calls_total", "Calls of models.", "model", "role", "outcome");
  private readonly callSeconds = this.histogram(
    "model_call_duration_seconds",
    "The time of a call of a model.",
    CALL_SECONDS,
    "model",
  );
  private readonly tokens = this.counter(
    "model_tokens_total",
    "Tokens. The cached are a part of the input.",
    "model",
    "type",
  );
  private readonly dollars = this.counter(
    "model_cost_dollars_total",
    "The cost of calls whose price is known.",
    "model",
  );
  private readonly tools = this.counter("tool_calls_total", "Runs of tools.", "tool", "outcome");
  private readonly toolSeconds = this.histogram(
    "tool_call_duration_seconds",
    "The time of a run of a tool.",
    CALL_SECONDS,
    "tool",
  );
  private readonly requests = this.counter("http_requests_total", "Requests to the API.", "method", "route", "status");
  private readonly requestSeconds = this.histogram(
    "http_request_duration_seconds",
    "The time until an answer begins.",
    REQUEST_SECONDS,
    "method",
    "route",
  );

  constructor() {
    ofProcess();
    gauge(this.own, "build_info", "The version of Tenax.", "version").set({ version: VERSION }, 1);
    // A rate misses the first rise of a series that was not there before.
    for (const status of TASK_STATUSES.filter(hasEnded)) this.ended.inc({ status }, 0);
  }

  taskChanged({ task, events, before }: StoredChange): void {
    for (const { type, data, at } of events) {
      if (type !== "status" || !hasEnded(data.status)) continue;
      this.ended.inc({ status: data.status });
      const { runBegan } = workOf(task, ROOT_THREAD, before.began);
      this.runSeconds.observe(Math.max(0, Date.parse(at) - Date.parse(runBegan)) / 1000);
    }
  }

  modelCalled(call: ModelCalled): void {
    // The name at the endpoint may hold an account's number.
    const [model, role, outcome] = [call.model.id, call.request.role, outcomeOfCall(call)];
    this.calls.inc({ model, role, outcome });
    this.callSeconds.observe({ model }, call.seconds);
    if (outcome === "ok" && isTurn(role)) this.turns.inc();
    for (const [type, figure] of Object.entries(TOKEN_TYPES))
      this.tokens.inc({ model, type }, charged(call, figure) ?? 0);
    this.dollars.inc({ model }, charged(call, "usd") ?? 0);
  }

  toolRan(run: ToolRan): void {
    // An MCP server names its own tools, and as many as it likes.
    const tool = run.name.startsWith("mcp_") ? "mcp" : run.name;
    this.tools.inc({ tool, outcome: outcomeOfRun(run) });
    this.toolSeconds.observe({ tool }, run.seconds);
  }

  /** `route` is a pattern, and not the address that was asked for. */
  requestAnswered(given: string, route: string, status: number, seconds: number): void {
    const method = METHODS.includes(given) ? given : "other";
    this.requests.inc({ method, route, status });
    this.requestSeconds.observe({ method, route }, seconds);
  }

  /** In Prometheus's text format. */
  async render(census?: Census): Promise<Response> {
    const all = Registry.merge([this.own, ofProcess()]);
    if (census) {
      const tasks = gauge(all, "tasks", "Tasks in the journal.", "status");
      for (const status of TASK_STATUSES) tasks.set({ status }, census.counts[status] ?? 0);
      const waitedMs = census.queuedSince ? Math.max(0, Date.now() - Date.parse(census.queuedSince)) : 0;
      gauge(all, "queue_age_seconds", "The longest wait at the head of the queue.").set(waitedMs / 1000);
    }
    return new Response(await all.metrics(), { headers: { "content-type": all.contentType } });
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `tenax_${name}`, help, labelNames, registers: [this.own] });
  }

  private histogram(name: string, help: string, buckets: number[], ...labelNames: string[]): Histogram {
    return new Histogram({ name: `tenax_${name}`, help, buckets, labelNames, registers: [this.own] });
  }
}

function gauge(registry: Registry, name: string, help: string, ...labelNames: string[]): Gauge {
  return new Gauge({ name: `tenax_${name}`, help, labelNames, registers: [registry] });
}
