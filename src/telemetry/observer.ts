// What logs, metrics and traces are each told.
import type { JsonObject } from "../core/json.js";
import type { ModelFailure } from "../core/model-failure.js";
import type { Charge } from "../core/usage.js";
import type { StoredChange, Work } from "../core/work.js";
import type { Completion, ModelCall } from "../model/model.js";
import type { ToolResult } from "../tools/tool.js";

export interface ToolRun {
  work: Work;
  /** Tenax's own id of the call. */
  callId: string;
  name: string;
  args: JsonObject;
}

/** `result` is absent if the call was cut short, by a cancel or by its worker's stop. */
export type Timed<Call, Result> = Call & { startedAt: number; seconds: number; result?: Result };
export type ModelCalled = Timed<ModelCall, Completion>;
export type ToolRan = Timed<ToolRun, ToolResult>;

export interface Observer {
  taskChanged(change: StoredChange): void;
  modelCalled(call: ModelCalled): void;
  toolRan(run: ToolRan): void;
}

export function outcomeOfCall({ result }: ModelCalled): "ok" | "interrupted" | ModelFailure["kind"] {
  if (!result) return "interrupted";
  return "failure" in result ? result.failure.kind : "ok";
}

export function outcomeOfRun({ result }: ToolRan): "ok" | "interrupted" | "error" | "waiting" {
  if (!result) return "interrupted";
  if ("question" in result || "sleepSeconds" in result) return "waiting";
  return "text" in result && result.isError ? "error" : "ok";
}

/** Over all of a call's tries. Absent if none of them has the figure. */
export function charged({ result }: ModelCalled, figure: keyof Charge): number | undefined {
  const figures = result?.charges.flatMap((charge) => charge[figure] ?? []) ?? [];
  return figures.length > 0 ? figures.reduce((sum, each) => sum + each) : undefined;
}
