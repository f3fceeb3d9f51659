import type { TaskEvent } from "../core/events.js";
import { hasEnded } from "../core/task.js";
import type { TaskRecord } from "../core/task-record.js";
import { oneLine } from "../core/text.js";
import { publicUsage } from "../core/usage.js";
import type { StoredChange } from "../core/work.js";
import type { Log } from "../settings/log.js";
import { charged, type ModelCalled, type Observer, outcomeOfCall, outcomeOfRun, type ToolRan } from "./observer.js";

const MAX_REASON_CHARS = 300;

/** A task's life at `info`, and each of its calls at `debug`. */
export class LogLines implements Observer {
  constructor(private readonly log: Log) {}

  taskChanged({ task, events }: StoredChange): void {
    for (const event of events) {
      const line = lineOf(task, event);
      if (line) this.log.info({ taskId: task.id, step: event.step, ...line.fields }, line.text);
    }
  }

  modelCalled(call: ModelCalled): void {
    const { model, request, seconds, result } = call;
    const { taskId, stepId: step } = request.origin;
    const fields = { taskId, step, model: model.id, role: request.role, outcome: outcomeOfCall(call), seconds };
    const tokens = { inputTokens: charged(call, "inputTokens"), outputTokens: charged(call, "outputTokens") };
    if (result && "failure" in result)
      this.log.info({ ...fields, reason: shortened(result.failure.message) }, "A model call failed.");
    else this.log.debug({ ...fields, ...tokens }, "A model was called.");
  }

  toolRan(run: ToolRan): void {
    const { work, callId, name: tool, seconds } = run;
    const fields = { taskId: work.taskId, step: work.step?.id, callId, tool, outcome: outcomeOfRun(run), seconds };
    this.log.debug(fields, "A tool ran.");
  }
}

const shortened = (reason: string | undefined) => reason && oneLine(reason, MAX_REASON_CHARS);

function lineOf({ spec, state }: TaskRecord, { type, data }: TaskEvent): { text: string; fields: object } | undefined {
  switch (type) {
    case "status": {
      const { status, reason } = data;
      const { byRole: _roles, byStep: _steps, ...usage } = publicUsage(state.meter);
      const ending = hasEnded(status) && { verifiedBy: state.verifiedBy, ...usage };
      // The reason for such a wait quotes the question or the command.
      const why = state.pending.length > 0 ? undefined : shortened(reason);
      const fields = { status, reason: why, agent: spec.agent, owner: spec.owner, ...ending };
      return { text: "A task's status changed.", fields };
    }
    case "plan":
      return { text: "A task has a plan.", fields: { revision: data.revision, steps: data.steps.length } };
    case "step":
      return { text: "A step's status changed.", fields: { status: data.status, reason: shortened(data.reason) } };
    case "pending":
      return { text: "A task needs a person.", fields: { pendingId: data.id, kind: data.kind } };
    case "resolved":
      return "withdrawn" in data
        ? undefined
        : { text: "A person answered.", fields: { pendingId: data.id, by: data.by } };
    default:
      return undefined;
  }
}
