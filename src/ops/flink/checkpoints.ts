// Whether checkpoints complete, and in which phase they spend their time.
import { z } from "zod";
import { unlessGone } from "../../core/errors.js";
import { formatBytes, oneLine } from "../../core/text.js";
import { inBatches } from "../batches.js";
import { measured } from "./cluster.js";
import { type Cause, capped, type Digest, duration, highest, quoted } from "./digest.js";
import type { Flow } from "./flow.js";
import type { Job } from "./jobs.js";
import { bottleneckOf } from "./load.js";
import { scanLog } from "./logs.js";
import { JOB_MANAGER } from "./processes.js";
import { deepestCause } from "./stack-trace.js";

const MAX_VERTICES = 40;
/** Such failures follow from a job's failure or its start, and say nothing about checkpoints. */
const INCIDENTAL =
  /suspending|shutdown|shutting down|not all required tasks|not running|not ready|failover|subsumed|task has failed|job has failed|is closing/i;
const TOO_LARGE = /larger than the maximum|exceeds the maximum|framesize/i;
const STORAGE =
  /IOException|IO exception|FileNotFound|FileSystem|FileAlreadyExists|AccessDenied|S3Exception|directory|No space left|Permission denied/i;

const checkpointSchema = z.object({
  id: z.number(),
  status: z.string(),
  trigger_timestamp: z.number(),
  end_to_end_duration: measured,
  state_size: measured,
  failure_message: z.string().nullish(),
});
type Checkpoint = z.output<typeof checkpointSchema>;
const statisticsSchema = z.object({
  counts: z.object({ completed: z.number(), failed: z.number(), in_progress: z.number() }),
  latest: z.object({ completed: checkpointSchema.nullish() }),
  history: z.array(checkpointSchema),
});
const configSchema = z.object({
  interval: z.number(),
  timeout: z.number(),
  min_pause: z.number().catch(0),
  unaligned_checkpoints: z.boolean().catch(false),
});
const detailsSchema = z.object({
  tasks: z.record(
    z.string(),
    z.object({ num_subtasks: z.number(), num_acknowledged_subtasks: z.number(), state_size: measured }),
  ),
});
const longest = z
  .object({ max: measured })
  .transform(({ max }) => max)
  .optional();
const phasesSchema = z.object({
  summary: z
    .object({
      start_delay: longest,
      alignment: z.object({ duration: longest }),
      checkpoint_duration: z.object({ sync: longest, async: longest }),
    })
    .nullish(),
});

async function phasesOf(job: Job, id: number) {
  const path = `${job.path}/checkpoints/details/${id}`;
  const { tasks = {} } = (await job.cluster.get(path, detailsSchema).catch(unlessGone)) ?? {};
  const vertices = job.vertices.flatMap((vertex) => {
    const task = tasks[vertex.id];
    return task ? { ...vertex, ...task } : [];
  });
  return inBatches(vertices.slice(0, MAX_VERTICES), async (vertex) => {
    const { summary } = (await job.cluster.get(`${path}/subtasks/${vertex.id}`, phasesSchema).catch(unlessGone)) ?? {};
    const {
      start_delay: delay,
      alignment,
      checkpoint_duration,
    } = (vertex.num_acknowledged_subtasks > 0 && summary) || {};
    const lacking = vertex.num_subtasks - vertex.num_acknowledged_subtasks;
    return {
      name: vertex.name,
      size: vertex.state_size,
      lacking,
      delay,
      alignment: alignment?.duration,
      ...checkpoint_duration,
    };
  });
}

type Phases = Awaited<ReturnType<typeof phasesOf>>[number];

function describePhases({ name, size, lacking, delay, alignment, sync, async }: Phases): string {
  const times = Object.entries({ "start delay": delay, alignment, sync, async }).flatMap(([phase, ms]) =>
    ms === undefined ? [] : `${phase} ${duration(ms)}`,
  );
  const state = times.length > 0 && size !== undefined ? [`state ${formatBytes(size)}`] : [];
  return `${quoted(name)}: ${[...(lacking > 0 ? [`no acknowledgement from ${lacking} of its subtasks`] : []), ...times, ...state].join(", ")}`;
}

/** The API gives only a failure's outermost message, and nothing of one that came before the checkpoint began. */
async function lastInLog(job: Job, isSinceCompleted: boolean) {
  let last: { line: string; trace: string } | undefined;
  const missing = await scanLog(job.cluster, JOB_MANAGER, (entry) => {
    const { line, trace } = entry;
    if (!line.includes(job.id)) return;
    if (isSinceCompleted && line.includes("Completed checkpoint")) last = undefined;
    if (!/Failed to trigger|Decline checkpoint|expired before/i.test(line)) return;
    if (!INCIDENTAL.test(trace ? deepestCause(trace).text : line)) last = entry;
  });
  const messages = last?.trace.replace(/^\s.*$/gm, "") ?? "";
  const operator = /for operator (.+?) \(\d+\/\d+\)/.exec(messages)?.[1];
  return {
    missing,
    messages,
    operator,
    reason: last && (last.trace ? deepestCause(last.trace).text : oneLine(last.line, 260)),
  };
}

export async function checkpointsDigest(job: Job, flowOf: () => Promise<Flow | undefined>): Promise<Digest> {
  const { cluster, now } = job;
  const path = `${job.path}/checkpoints`;
  const statistics = await cluster.get(path, statisticsSchema).catch(unlessDisabled);
  const config = statistics && (await cluster.get(`${path}/config`, configSchema).catch(unlessDisabled));
  // Without periodic checkpoints, the interval is the greatest 64-bit integer.
  if (!statistics || !config || config.interval > 9e18) return { summary: ["Checkpointing is off."] };
  const { counts, history } = statistics;
  const { completed } = statistics.latest;
  const { end_to_end_duration: took, state_size: size } = completed ?? {};
  const latest = completed
    ? ` The last completed one began ${duration(now - completed.trigger_timestamp)} ago, took ${took === undefined ? "an unknown time" : duration(took)} and holds ${size === undefined ? "an unknown amount" : formatBytes(size)}.`
    : "";
  const summary = [
    `Checkpoints (${config.unaligned_checkpoints ? "unaligned" : "aligned"}, every ${duration(config.interval)}, timeout ${duration(config.timeout)}): ${counts.completed} completed, ${counts.failed} failed.${latest}`,
  ];

  const real = history.filter(
    ({ status, failure_message }) => status === "FAILED" && !INCIDENTAL.test(failure_message ?? ""),
  );
  const since = real.filter(({ id }) => id > (completed?.id ?? 0));
  const failed = since[0] ?? (real.length >= history.length / 3 && real.length > 1 ? real[0] : undefined);
  const isOverdue =
    now - (completed?.trigger_timestamp ?? 0) >
    3 * (config.interval + config.min_pause) + (completed?.end_to_end_duration ?? 0);
  const hasUnlisted = counts.failed > history.filter(({ status }) => status === "FAILED").length && isOverdue;
  // Flink gives one that is under way the time until its latest acknowledgement, which stands still while it hangs.
  const lasted = (each: Checkpoint) =>
    each.status === "IN_PROGRESS" ? now - each.trigger_timestamp : (each.end_to_end_duration ?? 0);
  const slow = [history.findLast(({ status }) => status === "IN_PROGRESS"), completed].find(
    (each) => each && lasted(each) > config.timeout * 0.8,
  );
  const examined = failed ?? slow ?? completed;
  const phases = examined ? await phasesOf(job, examined.id) : [];
  const details =
    phases.length > 0
      ? [
          `Checkpoint ${examined?.id}, by each vertex's slowest subtask:`,
          ...capped(phases, 12, (each) => `- ${describePhases(each)}`),
        ]
      : [];
  if (job.state === "FINISHED" || job.state === "CANCELED") return { summary, details };

  const logged = failed || hasUnlisted ? await lastInLog(job, failed === since[0]) : undefined;
  const isUnexplained = hasUnlisted && job.state === "RUNNING" && logged?.missing.length;
  if (!failed && !slow && !logged?.reason && !isUnexplained) {
    if (counts.failed > 0) summary.push("Those failures are past, or came with a start or stop of the job.");
    return { summary, details, missing: logged?.missing };
  }

  const reason = logged?.reason ?? oneLine(failed?.failure_message ?? "not known", 200);
  const evidence = `${reason}\n${logged?.messages}`;
  const found = (cause: Cause, operator: string | undefined, more = ""): Digest => {
    const what =
      failed || !slow
        ? `Checkpoints fail (${counts.failed} so far). Reason: ${reason}`
        : `Checkpoint ${slow.id} ${slow === completed ? "took" : "is still under way after"} ${duration(lasted(slow))}, most of its timeout.`;
    const text = `${what} ${more}`.trim();
    return {
      summary,
      details,
      missing: logged?.missing,
      findings: [{ fault: "checkpoint_failure", cause, operator, text }],
    };
  };
  const late = phases.find(({ lacking }) => lacking > 0);
  if (TOO_LARGE.test(evidence)) return found("state_too_large", logged?.operator ?? late?.name);
  if (STORAGE.test(evidence)) return found("storage", undefined);
  if (!slow && !/expired/i.test(evidence)) return found("unknown", logged?.operator);

  const waited = (each: Phases) => (each.delay ?? 0) + (each.alignment ?? 0);
  const wrote = (each: Phases) => (each.sync ?? 0) + (each.async ?? 0);
  const slowest = highest(phases, (each) => waited(each) + wrote(each));
  const where = late ?? slowest;
  const more = where ? `Held up at ${describePhases(where)}.` : "";
  const flow = await flowOf();
  const bottleneck = flow && bottleneckOf(flow);
  if (slowest && wrote(slowest) > config.timeout / 2)
    return found(
      (slowest.size ?? 0) > 2 ** 30 ? "state_too_large" : "storage",
      slowest.name,
      `Writing is slow at ${describePhases(slowest)}.`,
    );
  if (bottleneck)
    return found(
      "back_pressure",
      bottleneck.name,
      `Barriers queue behind the records that wait for ${quoted(bottleneck.name)}. ${more}`,
    );
  return found(slowest && waited(slowest) > config.timeout / 2 ? "back_pressure" : "unknown", where?.name, more);
}

function unlessDisabled(error: unknown): undefined {
  if (error instanceof Error && /not (been )?enabled/i.test(error.message)) return undefined;
  throw error;
}
