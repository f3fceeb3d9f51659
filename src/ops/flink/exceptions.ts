// A job's failures, grouped by their deepest cause.
import { z } from "zod";
import { count } from "../../core/text.js";
import { measured } from "./cluster.js";
import { type Cause, capped, type Digest, duration, type Finding, quoted } from "./digest.js";
import type { Job } from "./jobs.js";
import { scanLog } from "./logs.js";
import { JOB_MANAGER } from "./processes.js";
import { type DeepestCause, deepestCause } from "./stack-trace.js";

/** A job that has run this long since its last failure has recovered. */
export const RECENT_MS = 15 * 60_000;
const DEFAULT_HISTORY_SIZE = 16;

const SYMPTOM = /Exceeded checkpoint tolerable failure threshold/;
/** What a failure elsewhere brings about. */
const SEQUEL = /NoResourceAvailable|RemoteTransportException|CancelTaskException|Exceeded checkpoint tolerable/;

/** The first that fits a line of the trace which is no frame. */
const CAUSES: [Cause, RegExp][] = [
  ["out_of_memory", /OutOfMemoryError|OOMKilled|beyond (physical|virtual) memory/],
  ["state_too_large", /state is larger than the maximum/],
  [
    "infrastructure",
    /TaskManager with id|TaskExecutor.* (shutting down|no longer)|NoResourceAvailable|RemoteTransportException|Heartbeat of|has no more allocated slots|Insufficient number of network buffers/i,
  ],
  ["storage", /No space left on device|Disk quota exceeded/],
  [
    "bad_record",
    /NumberFormat|\w*Parse\w*Exception|Deseriali[sz]|JsonMapping|MismatchedInput|Malformed(Input|Json)|Cannot (cast|parse)|Failed to parse|is NOT NULL, however/i,
  ],
  [
    "external_system",
    /ConnectException|Socket\w*Exception|UnknownHost|SQL\w*Exception|SSL\w*Exception|kafka\.common\.errors|Connection (refused|reset)/,
  ],
];

// Only the history is read: `root-exception` is often absent in 1.20, and is gone in 2.0.
const historySchema = z.object({
  exceptionHistory: z.object({
    entries: z.array(z.object({ stacktrace: z.string(), timestamp: z.number(), taskName: z.string().nullish() })),
    truncated: z.boolean().catch(false),
  }),
});
const slotsSchema = z.object({ taskmanagers: measured, "slots-available": measured });

interface Failure extends DeepestCause {
  cause: Cause;
  isSequel: boolean;
  task?: string;
}

function failureOf(trace: string, taskName?: string | null): Failure {
  const deepest = deepestCause(trace);
  const messages = trace.replace(/^\s.*$/gm, "");
  const task = taskName?.replace(/ \(\d+\/\d+\).*$/s, "");
  const known = CAUSES.find(([, pattern]) => pattern.test(messages))?.[0];
  return {
    ...deepest,
    task,
    isSequel: SEQUEL.test(messages),
    cause: known ?? (task && deepest.frame ? "code_error" : "unknown"),
  };
}

const kindOf = ({ text }: Failure) => text.replace(/"[^"]*"|'[^']*'|[0-9a-f]*\d[0-9a-f]*/g, "");
const describeFailure = ({ text, task, frame, cause }: Failure) =>
  `${text}${task && cause !== "infrastructure" ? `, in ${quoted(task)}` : ""}${frame ? `, at ${frame}` : ""}`;

/** A task's failure is logged without its job's id, right before the line on which the job changes state. */
async function firstInLog(job: Job): Promise<{ first?: Failure; missing: string[] }> {
  let latest: { trace: string; task?: string } | undefined;
  let first: Failure | undefined;
  const missing = await scanLog(job.cluster, JOB_MANAGER, ({ line, trace }) => {
    if (first) return;
    if (/switched from \w+ to FAILED|global failure/.test(line) && trace)
      latest = { trace, task: job.vertices.find(({ id }) => line.includes(id))?.name };
    if (!/switched from state \w+ to (RESTARTING|FAILING|FAILED)/.test(line)) return;
    const found = trace || latest?.trace;
    if (line.includes(job.id) && found) first = failureOf(found, latest?.task);
    latest = undefined;
  });
  return { first, missing };
}

export async function exceptionsDigest(job: Job): Promise<Digest> {
  const { cluster, state, now } = job;
  const { entries, truncated } = (await cluster.get(`${job.path}/exceptions`, historySchema, { maxExceptions: 100 }))
    .exceptionHistory;
  const newest = entries[0]?.timestamp ?? 0;
  const failedVertex = job.vertices.find(({ status }) => status === "FAILED");
  const groups = new Map<string, Failure & { times: number; last: number }>();
  for (const { stacktrace, taskName, timestamp } of entries) {
    // The failure that ends a job is recorded without its task.
    const failure = failureOf(stacktrace, taskName ?? (timestamp === newest ? failedVertex?.name : undefined));
    const group = groups.get(kindOf(failure)) ?? { ...failure, times: 0, last: timestamp };
    groups.set(kindOf(failure), { ...group, times: group.times + 1 });
  }

  const isOld = ({ last }: { last: number }) => Number(newest - last > RECENT_MS);
  const ranked = [...groups.values()].sort(
    (a, b) => isOld(a) - isOld(b) || Number(a.isSequel) - Number(b.isSequel) || b.times - a.times,
  );
  const lineOf = (group: (typeof ranked)[number]) =>
    `${describeFailure(group)} (${count(group.times, "time")}, last ${duration(now - group.last)} ago)`;

  // Flink drops the oldest entries without a word, and `truncated` does not tell.
  const size = Number(await cluster.setting("web.exception-history-size")) || DEFAULT_HISTORY_SIZE;
  const isFull = truncated || entries.length >= size;

  const isDown = state !== "FINISHED" && state !== "CANCELED" && !job.isRunning;
  const isFailing = isDown || (state === "RUNNING" && now - newest < RECENT_MS);
  const { first, missing } =
    isFailing && (isFull || entries.length === 0) ? await firstInLog(job) : { first: undefined, missing: [] };

  const [main] = ranked;
  const summary = isFailing
    ? capped(ranked.slice(1), 2, (group) => `Also: ${lineOf(group)}`)
    : [main ? `Earlier failure, not current: ${lineOf(main)}` : "No exceptions."];
  if (first && main)
    summary.push(
      `The history is full. The first failure in the JobManager's log ${kindOf(first) === kindOf(main) ? "is of the same kind." : `differs: ${describeFailure(first)}`}`,
    );
  const details = ["Exceptions by deepest cause:", ...capped(ranked, 8, (group) => `- ${lineOf(group)}`)];
  const digest = { summary, missing, details: ranked.length > (isFailing ? 3 : 1) ? details : [] };
  if (!isFailing) return digest;

  const failure = first && (!main || (main.isSequel && !first.isSequel)) ? first : main;
  if (!failure || failure.cause === "infrastructure") {
    const slots = await cluster.get("/overview", slotsSchema);
    summary.push(
      `TaskManagers now: ${slots.taskmanagers ?? "missing"}. Free slots: ${slots["slots-available"] ?? "missing"}.`,
    );
    if (!failure) {
      const text = `The job is ${state} with no exception on record, and not all of its tasks run.`;
      const cause = !job.hasEnded && slots["slots-available"] === 0 ? "infrastructure" : "unknown";
      return { ...digest, findings: [{ fault: "job_failure", cause, text }] };
    }
  }
  const times = `${isFull ? "at least " : ""}${count(entries.length, "time")}`;
  const what = job.hasEnded
    ? "The job failed."
    : `The job failed ${times} and ${isDown ? "is between restarts now" : "restarted, so RUNNING misleads"}.`;
  const isSymptom = SYMPTOM.test(failure.text);
  const finding: Finding = {
    fault: isSymptom ? "checkpoint_failure" : "job_failure",
    cause: failure.cause,
    operator: failure.cause === "infrastructure" ? undefined : failure.task,
    text: isSymptom
      ? `${what} Too many checkpoints failed, which is only a symptom.`
      : `${what} Deepest cause: ${main && failure === main ? lineOf(main) : `${describeFailure(failure)} (from the JobManager's log)`}`,
  };
  return { ...digest, findings: [finding] };
}
