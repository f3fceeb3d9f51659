// Running a job for a tool, and telling the model what came of it.

import { open } from "node:fs/promises";
import { StringDecoder } from "node:string_decoder";
import { z } from "zod";
import { troublesSince } from "../computer/gateway/client.js";
import type { Job, JobCommand, JobState } from "../computer/job.js";
import type { Room } from "../computer/room.js";
import { callKey } from "../core/entries.js";
import { ignoring } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { clip, formatBytes } from "../core/text.js";
import type { Observation, ToolContext } from "./tool.js";

type CommandContext = Omit<ToolContext, "callable">;

/** Models send 0 or -1 for "whatever is usual". */
export const withoutNoTimeout = ({ timeout, ...args }: JsonObject): JsonObject =>
  Number(timeout) <= 0 ? args : { ...args, timeout };

export const timeoutArgument = z
  .number()
  .positive()
  .max(30 * 24 * 3600)
  .default(300)
  .describe("Seconds");

const MAX_OUTPUT_BYTES = 32 * 1024 * 1024;
const MAX_TROUBLES = 3;
const LIVE_BYTES = 16 * 1024;
const STREAMS = ["stdout", "stderr"] as const;

export interface Command {
  /** What the model wrote. */
  code: string;
  in(room: Room): JobCommand | Promise<JobCommand>;
}

export function enterBox(context: CommandContext): Promise<Room> {
  return context.boxes.open(context.machine.dirs, context.egress.policy, context, context.image);
}

/** Starts this call's job, or finds the one that an earlier attempt started. */
export async function startJob(command: Command, context: CommandContext): Promise<Job> {
  const job = context.machine.jobs.job(callKey(context.call));
  // A claim can be lost with the machine's page cache, so after a reboot its absence proves nothing.
  if (context.rebooted) await job.forbid();
  if (job.state.phase === "unclaimed") {
    await context.boxes.python.provideFor(command.code, context);
    // Until the job is claimed, nothing else shows that the box is in use.
    const letGo = context.boxes.hold(context.call.taskId);
    await enterBox(context)
      .then(async (room) => job.start(await command.in(room), context.confirm))
      .finally(letGo);
  } else if (job.state.phase === "running") {
    // The gateway may have died with the worker.
    await enterBox(context).catch(() => {});
  }
  return job;
}

export async function runCommand(
  command: Command,
  timeoutSeconds: number,
  context: CommandContext,
): Promise<Observation> {
  const job = await startJob(command, context);
  await follow(job, (job.startedAt ?? Date.now()) + timeoutSeconds * 1000, context);
  if (job.state.phase === "running") await job.stop(context.signal.aborted ? "cancelled" : "timeout");
  await context.boxes.touch(context.machine.dirs);
  const observation = await report(job, context, timeoutSeconds);
  const isMended =
    observation.isError &&
    !context.signal.aborted &&
    (await context.boxes.python.provideFor(observation.text, context));
  return isMended
    ? { ...observation, text: `${observation.text}\n[The missing library is installed now.]` }
    : observation;
}

/** Passes the job's output on until it ends, the deadline passes or the work is cancelled. */
export async function follow(job: Job, deadline: number, context: CommandContext): Promise<void> {
  const tails = STREAMS.map((stream) => ({ path: job.spool(stream), offset: 0, decoder: new StringDecoder() }));
  for (let pause = 20; job.state.phase === "running" && Date.now() < deadline; pause = Math.min(pause * 2, 200)) {
    if (context.signal.aborted) {
      if (context.isCancelled()) return;
      throw context.signal.reason;
    }
    if (job.outputBytes > MAX_OUTPUT_BYTES) return job.stop("flood");
    await job.pause(pause, context.signal);
    if (job.state.phase !== "running") return;
    for (const tail of tails) {
      const bytes = await readFrom(tail.path, tail.offset, LIVE_BYTES);
      tail.offset += bytes.length;
      if (bytes.length > 0) context.onOutput(tail.decoder.write(bytes));
    }
  }
}

/** Both streams, each with its own share of the result, and how the job stands. */
export async function report(job: Job, context: CommandContext, timeoutSeconds?: number): Promise<Observation> {
  const { state } = job;
  const [stdout = "", stderr = ""] = await Promise.all(
    STREAMS.map(async (stream) => String(await readFrom(job.spool(stream), 0, MAX_OUTPUT_BYTES)).trimEnd()),
  );
  const troubles = troublesSince(context.machine.dirs.box, job.startedAt ?? 0).slice(-MAX_TROUBLES);
  const network = troubles.map((text) => `[network: ${clip(text, 200)}]`).join("\n");
  const room = context.maxChars - 300 - network.length;
  const share = (other: string) => room - Math.min(other.length, room / 2);
  const parts = [
    await context.fit(stdout, share(stderr)),
    stderr && `[stderr]\n${await context.fit(stderr, share(stdout))}`,
    network,
    `[${describe(state, timeoutSeconds)}]`,
  ];
  const isFine = state.phase === "running" || (state.phase === "exited" && state.code === 0);
  return { text: parts.filter(Boolean).join("\n"), isError: !isFine };
}

function describe(state: JobState, timeoutSeconds?: number): string {
  if (state.phase === "exited") return `exit code ${state.code}`;
  if (state.phase === "running") return "still running";
  if (state.phase !== "stopped") {
    return "outcome unknown: the command was lost before it reported an exit code, and was not run again. Check what it did before you repeat it";
  }
  return {
    timeout: `timed out after ${timeoutSeconds} s and was killed. Give it a longer timeout, or run it in the background`,
    flood: `killed, because it printed more than ${formatBytes(MAX_OUTPUT_BYTES)}`,
    cancelled: "cancelled and killed before it finished",
    killed: "killed",
  }[state.reason];
}

async function readFrom(path: string, offset: number, maxBytes: number): Promise<Buffer> {
  const file = await open(path).catch(ignoring("ENOENT"));
  if (!file) return Buffer.alloc(0);
  try {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min((await file.stat()).size - offset, maxBytes)));
    return buffer.subarray(0, (await file.read(buffer, 0, buffer.length, offset)).bytesRead);
  } finally {
    await file.close();
  }
}
