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
import { Attempts } from "./activities/attempts.js";
import { createActivities } from "./activities/index.js";
import { Windows } from "./activities/windows.js";
import { Boxes } from "./computer/boxes.js";
import type { Computer } from "./computer/computer.js";
import { TaskFiles } from "./computer/task-files.js";
import { messageOf } from "./core/errors.js";
import { taskIdIn, taskQueueOf } from "./core/protocol.js";
import type { ScheduleActivities } from "./core/schedule.js";
import type { WebhookActivities } from "./core/webhook.js";
import { gradeTrial, taskOfTrial } from "./evals/grading/grade.js";
import { Models } from "./model/models.js";
import { opsSource } from "./ops/source.js";
import type { Log } from "./settings/log.js";
import { Folders } from "./tasks/hosting/folders.js";
import { joinCluster } from "./tasks/hosting/join.js";
import type { OpenHome } from "./tasks/open-home.js";
import { ScheduleRuns } from "./tasks/schedule-runs.js";
import { sendWebhook } from "./tasks/webhooks.js";
import { type TemporalTarget, unreachable } from "./temporal/connect.js";
import { unstickRunningTasks } from "./temporal/unstick.js";
import { builtInTools, ownTools, toolSources } from "./tools/index.js";

export const WORKFLOW_BUNDLE = fileURLToPath(new URL("../dist/workflow-bundle.js", import.meta.url));

/** With these, work goes on within seconds of a worker's death, and a cancel reaches a command within one. */
export const WORKER_TUNING = {
  stickyQueueScheduleToStartTimeout: "1s",
  maxHeartbeatThrottleInterval: "500ms",
  maxCachedWorkflows: 100,
  // Activities mostly wait, for a model or a command.
  maxConcurrentActivityTaskExecutions: 500,
  // The SDK's 5 s pass while a machine is frozen, and Node aborts when it cuts a workflow's code short. Not in its types.
  isolateExecutionTimeout: "1 day",
} as const;

const HEARTBEAT_MS = 500;
const REACH_MS = 2000;
/** What an activity gets after it was told to stop. */
const LAST_WRITES_MS = 2000;

export interface RunningWorker {
  /** Rejects if the worker breaks. */
  done: Promise<unknown>;
  models: Models;
  /** Takes no new work, and gives what is under way its time. The `stop` that follows gives the lease up. */
  drain(): Promise<void>;
  /** Commands run on for the next worker to attach to, unless a drained host hands their tasks over. */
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
  const releaseTools = (taskId: string) => Promise.all(sources.map((source) => source.release(taskId)));
  const reachTemporal = () =>
    connection.withDeadline(Date.now() + REACH_MS, () => connection.workflowService.getSystemInfo({}));
  const member =
    home.sharedFiles &&
    (await joinCluster(home, home.sharedFiles, new Folders(settings.home, boxes, releaseTools), reachTemporal));
  if (!member)
    void unstickRunningTasks(journal, connection, temporal.namespace).catch((error) => log.debug(messageOf(error)));
  const attempts = new Attempts({ ...dependencies, windows: new Windows(dependencies.journal) }, member?.host);
  const drainMs = settings.cluster.drainSeconds * 1000;
  const common = {
    ...WORKER_TUNING,
    connection,
    namespace: temporal.namespace,
    shutdownGraceTime: drainMs,
    shutdownForceTime: drainMs + LAST_WRITES_MS,
    activities: {
      ...createActivities(attempts),
      ...activitiesBesideTasks(home, webhookKey),
      gradeTrial: attempts.hosted(gradeTrial, async (...given) => (await taskOfTrial(...given))?.id),
    },
  };
  const workers = [
    await Worker.create({
      ...common,
      taskQueue: taskQueueOf(journal.id),
      workflowBundle: { codePath: WORKFLOW_BUNDLE },
    }),
    ...(member ? [await Worker.create({ ...common, taskQueue: member.host.queue })] : []),
  ];
  const runs = workers.map((worker) => worker.run());
  const stopping = new AbortController();
  void boxes.sweepUntil(stopping.signal, (error) => log.warn(`A sandbox could not be tidied up: ${messageOf(error)}`));
  const windDown = () => {
    member?.host.leave();
    for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
    return Promise.all(runs.map((run) => run.catch((error) => log.debug(messageOf(error)))));
  };
  let isDrained = false;
  return {
    done: Promise.all(runs),
    models,
    async drain() {
      isDrained = true;
      // Without a time to drain, `stop` does the same and waits for less.
      if (drainMs > 0) await windDown();
    },
    async stop() {
      stopping.abort();
      const ended = windDown();
      attempts.halt();
      await Promise.all([member?.end({ keepsLease: !isDrained }), ...[models, ...sources].map((each) => each.close())]);
      await boxes.closeIdle();
      await ended;
      await connection.close().catch((error) => log.debug(messageOf(error)));
    },
  };
}

function activitiesBesideTasks(home: OpenHome, webhookKey: Buffer): ScheduleActivities & WebhookActivities {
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
  return {
    fire: ({ scheduleId, at }) => beating(runs.fire(scheduleId, at)),
    sendWebhook: (input) => beating(sendWebhook({ ...home, journal: home.journal.patient() }, webhookKey, input)),
  };
}

/** A task that fails says so itself, and a host's own queue has only activities. */
const EXPECTED = /^Workflow failed$|^No workflows registered/;

let isInstalled = false;

/** A process has one runtime, which logs to the first worker's log, unless the program around Tenax has made it. */
function installRuntime(log: Log): void {
  if (isInstalled) return;
  isInstalled = true;
  const write: Logger["log"] = (level, message, { error, ...meta } = {}) => {
    const method = EXPECTED.test(message) ? "info" : (level.toLowerCase() as Lowercase<typeof level>);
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
