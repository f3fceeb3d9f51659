// The services behind the API, and the work that a server does by itself. A worker alone loads none of it.
import { setMaxListeners } from "node:events";
import type { OfferedTool } from "./core/direct-calls.js";
import { taskQueueOf } from "./core/protocol.js";
import { EvaluationRunner } from "./evals/running/runner.js";
import type { Sites } from "./evals/running/sites.js";
import { EvaluationService } from "./evals/service.js";
import type { Models } from "./model/models.js";
import { createApi } from "./server/api.js";
import { runChats } from "./server/chat/gateway.js";
import { AlertIntake } from "./tasks/alerts/intake.js";
import { Dispatcher } from "./tasks/dispatcher.js";
import { inOneServer } from "./tasks/one-server.js";
import type { OpenHome } from "./tasks/open-home.js";
import { sweepRetention } from "./tasks/retention.js";
import { ScheduleService } from "./tasks/schedules.js";
import { TaskService } from "./tasks/service.js";
import type { Administration } from "./tasks/services.js";
import { WebhookOutbox } from "./tasks/webhook-outbox.js";
import type { Metrics } from "./telemetry/metrics.js";
import type { Temporal } from "./temporal/connect.js";
import { GradingWorkflows } from "./temporal/gradings.js";
import { ScheduleClocks } from "./temporal/schedules.js";
import { TaskWorkflows, workflowUrl } from "./temporal/task-workflows.js";
import { WebhookWorkflows } from "./temporal/webhooks.js";

export function assemble(
  home: OpenHome,
  connect: () => Promise<Temporal>,
  { temporal, models, metrics }: { temporal?: Temporal; models?: Models; metrics?: Metrics } = {},
) {
  const taskQueue = taskQueueOf(home.journal.id);
  const dispatcher = new Dispatcher(home, new TaskWorkflows(connect, taskQueue));
  const urlOf = (id: string) => temporal && workflowUrl(temporal, id);
  const tasks = new TaskService(home, dispatcher, urlOf, (id) => schedules.release(id));
  const schedules: ScheduleService = new ScheduleService(
    home,
    tasks,
    temporal && new ScheduleClocks(temporal, taskQueue),
  );
  const runner = new EvaluationRunner(home, tasks, dispatcher);
  let loading: Promise<Administration> | undefined;
  const administration = () =>
    (loading ??= import("./setup/administration.js").then(({ administer }) => administer({ home, models })));
  let offering: Promise<OfferedTool[]> | undefined;
  const offeredTools = () => (offering ??= import("./direct-tools.js").then((own) => own.offeredTools(home.settings)));
  const evaluations = new EvaluationService(home, tasks, runner);
  const services = {
    tasks,
    schedules,
    alerts: new AlertIntake(home, dispatcher),
    evaluations,
    home,
    administration,
    offeredTools,
  };
  return { handler: createApi(services, metrics), dispatcher, runner, services };
}

export function startSweeps(
  { dispatcher, runner, services }: ReturnType<typeof assemble>,
  { temporal, sites, isTemporary }: { temporal: Temporal; sites: Sites; isTemporary?: boolean },
  stopping: AbortSignal,
) {
  const { home } = services;
  const outbox = new WebhookOutbox(home, new WebhookWorkflows(temporal, taskQueueOf(home.journal.id)));
  const gradings = new GradingWorkflows(temporal, taskQueueOf(home.journal.id));
  // Each sweep listens.
  setMaxListeners(0, stopping);
  const alone = (name: string, sweep: (signal: AbortSignal) => Promise<void>) =>
    inOneServer(home, name, stopping, sweep);
  const sweeping = Promise.all([
    ...[dispatcher, outbox, home.knowledge].map((each) => each.sweepUntil(stopping)),
    // A bot has one connection, which a server that lives inside a command must not take.
    !isTemporary && runChats(services, stopping),
    alone("workflows", (signal) => dispatcher.overseeUntil(signal)),
    alone("schedules", (signal) => services.schedules.sweepUntil(signal)),
    alone("alerts", (signal) => services.alerts.sweepUntil(signal)),
    alone("retention", (signal) => sweepRetention(services, signal)),
    alone("evaluations", (signal) => runner.sweep({ gradings, sites, signal })),
  ]);
  return { outbox, sweeping };
}
