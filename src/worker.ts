// The Temporal worker, which runs workflows and activities.
import { fileURLToPath } from "node:url";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { IllegalStateError } from "@temporalio/common";
import {
  type Logger,
  makeTelemetryFilterString,
  NativeConnection,
  Runtime,
  type RuntimeOptions,
  Worker,
} from "@temporalio/worker";
import type { Dependencies } from "./activities/dependencies.js";
import { createActivities } from "./activities/index.js";
import { Windows } from "./activities/windows.js";
import { Boxes } from "./computer/boxes.js";
import type { Computer } from "./computer/computer.js";
import { TaskFiles } from "./computer/task-files.js";
import { messageOf } from "./core/errors.js";
import { taskIdIn, taskQueueOf } from "./core/protocol.js";
import type { ScheduleActivities } from "./core/schedule.js";
import type { GradingActivities } from "./core/trials.js";
import type { WebhookActivities } from "./core/webhook.js";
import { gradeTrial } from "./evals/grading/grade.js";
import { Models } from "./model/models.js";
import { opsSource } from "./ops/source.js";
import type { Log } from "./settings/log.js";
import type { OpenHome } from "./tasks/open-home.js";
import { ScheduleRuns } from "./tasks/schedule-runs.js";
import { sendWebhook } from "./tasks/webhooks.js";
import { type TemporalTarget, unreachable } from "./temporal/connect.js";
import { builtInTools, ownTools, toolSources } from "./tools/index.js";

export const WORKFLOW_BUNDLE = fileURLToPath(new URL("../dist/workflow-bundle.js", import.meta.url));

/** With these, work goes on within seconds of a worker's death, and a cancel reaches a command within one. */
export const WORKER_TUNING = {
  stickyQueueScheduleToStartTimeout: "1s",
  maxHeartbeatThrottleInterval: "500ms",
  maxCachedWorkflows: 100,
  // Activities mostly wait, for a model or a command.
  maxConcurrentActivityTaskExecutions: 500,
  shutdownForceTime: "2s",
} as const;

const HEARTBEAT_MS = 500;

export interface RunningWorker {
  /** Rejects if the worker breaks. */
  done: Promise<unknown>;
  models: Models;
  /** Commands run on, and the next worker attaches to them. */
  stop(): Promise<void>;
}

export async function startWorker(
  home: OpenHome,
  temporal: TemporalTarget,
  computer: Computer,
  webhookKey: Buffer,
): Promise<RunningWorker> {
  const { settings, journal, hostId, log } = home;
  const own = await ownTools(settings);
  home.profiles.admit(own.map(({ name }) => name));
  installRuntime(log);
  const connection = await NativeConnection.connect(temporal.options).catch((error) => {
    throw unreachable(temporal, error);
  });
  const { tasksDir } = settings.home;
  const models = new Models(settings, journal.redact, home.telemetry.watchModel);
  const boxes = new Boxes(computer, settings);
  const sources = [...(await toolSources(settings)), opsSource(settings), home.knowledge.tools];
  const dependencies = {
    journal: journal.patient(),
    knowledge: home.knowledge,
    profiles: home.profiles,
    hostId,
    models,
    boxes,
    tools: [...builtInTools(settings), ...own],
    sources,
    rules: settings.approvals,
    network: settings.network,
    limits: settings.limits,
    telemetry: home.telemetry,
    machine: (taskId: string) => new TaskFiles(tasksDir, taskId),
    sharedFiles: home.sharedFiles,
  };
  const worker = await Worker.create({
    ...WORKER_TUNING,
    connection,
    namespace: temporal.namespace,
    taskQueue: taskQueueOf(journal.id),
    workflowBundle: { codePath: WORKFLOW_BUNDLE },
    activities: { ...createActivities(dependencies), ...activitiesBesideTasks(home, dependencies, webhookKey) },
  });
  const done = worker.run();
  const stopping = new AbortController();
  void boxes.sweepUntil(stopping.signal, (error) => log.warn(`A sandbox could not be tidied up: ${messageOf(error)}`));
  return {
    done,
    models,
    async stop() {
      stopping.abort();
      if (worker.getState() === "RUNNING") worker.shutdown();
      await Promise.all([models, ...sources].map((each) => each.close()));
      await boxes.closeIdle();
      await done.catch((error) => log.debug(messageOf(error)));
      await connection.close().catch((error) => log.debug(messageOf(error)));
    },
  };
}

function activitiesBesideTasks(
  home: OpenHome,
  given: Omit<Dependencies, "windows">,
  webhookKey: Buffer,
): ScheduleActivities & WebhookActivities & GradingActivities {
  const beating = async <T>(work: Promise<T>): Promise<T> => {
    const context = Context.current();
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await work;
    } catch (error) {
      throw ApplicationFailure.create({ message: home.journal.redact(messageOf(error)) });
    } finally {
      clearInterval(heartbeat);
    }
  };
  const runs = new ScheduleRuns(home);
  const dependencies = { ...given, windows: new Windows(given.journal) };
  return {
    gradeTrial(ref) {
      const { info, cancellationSignal: signal } = Context.current();
      const attempt = {
        key: info.activityId,
        number: info.attempt,
        startedAt: Date.now(),
        signal,
        isCancelled: () => false,
      };
      return beating(gradeTrial(dependencies, ref, attempt));
    },
    fire: ({ scheduleId, at }) => beating(runs.fire(scheduleId, at)),
    sendWebhook: (input) => beating(sendWebhook({ ...home, journal: home.journal.patient() }, webhookKey, input)),
  };
}

let isInstalled = false;

/** A process has one runtime, which logs to the first worker's log, unless the program around Tenax has made it. */
function installRuntime(log: Log): void {
  if (isInstalled) return;
  isInstalled = true;
  const write: Logger["log"] = (level, message, { error, ...meta } = {}) => {
    // A task that fails says so itself.
    const method = message === "Workflow failed" ? "info" : (level.toLowerCase() as Lowercase<typeof level>);
    log[method]({ taskId: taskIdIn(String(meta.workflowId)), ...meta, error: error && messageOf(error) }, message);
  };
  const options: RuntimeOptions = {
    shutdownSignals: [],
    telemetryOptions: {
      logging: { forward: {}, filter: makeTelemetryFilterString({ core: "ERROR", other: "ERROR" }) },
    },
    logger: {
      log: write,
      trace: write.bind(null, "TRACE"),
      debug: write.bind(null, "DEBUG"),
      info: write.bind(null, "INFO"),
      warn: write.bind(null, "WARN"),
      error: write.bind(null, "ERROR"),
    },
  };
  try {
    Runtime.install(options);
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}
