import { z } from "zod";
import { count } from "../../core/text.js";
import type { Settings } from "../../settings/settings.js";
import { defineTool, type Tool, type ToolContext } from "../../tools/tool.js";
import { type Connection, Connections } from "../connection.js";
import { Cluster, REAL_CLOCK } from "./cluster.js";
import { Examination, type Measurements, PARTS } from "./examination.js";
import { describeJobs, findJob } from "./jobs.js";
import { searchLogs } from "./logs.js";
import { replay } from "./recording.js";

const READS = { replay: "safe", effect: () => "read" as const } as const;
const job = z.string().trim().max(500).describe("Part of its name, or its id");

export function createTools(settings: Pick<Settings, "opsServers" | "network">): Tool[] {
  const connections = new Connections("flink", settings);
  const measurements: Measurements = new Map();
  const names = connections.all.map(({ server }) => server.name);
  // With one cluster, a model is not troubled with the argument.
  const cluster = z
    .string()
    .optional()
    .describe(`One of ${names.join(", ")}. Default: all`);
  const where = (names.length > 1 ? { cluster } : {}) as { cluster: typeof cluster };

  async function clustersOf(name: string | undefined, { flinkRecording, signal }: ToolContext): Promise<Cluster[]> {
    if (flinkRecording) {
      const { connection, clock } = await replay(await flinkRecording());
      return [new Cluster(connection, clock, signal)];
    }
    const chosen = name || names.length === 0 ? [connections.pick(name)] : connections.all;
    return chosen.map((connection) => new Cluster(connection, REAL_CLOCK, signal));
  }

  async function examine(args: { job: string; cluster?: string }, context: ToolContext): Promise<Examination> {
    const found = await findJob(await clustersOf(args.cluster, context), args.job);
    return new Examination(found, context.flinkRecording ? new Map() : measurements);
  }

  return [
    defineTool({
      ...READS,
      name: "flink_diagnose",
      description:
        "Check one Flink job for failures, backlog, stalls and failing checkpoints, all at once. Start with this.",
      schema: z.object({ job, ...where }),
      headline: ({ job }) => job,
      run: async (args, context) => ({ text: await (await examine(args, context)).diagnose() }),
    }),
    defineTool({
      ...READS,
      name: "flink_inspect",
      description:
        "Look closer at one part of a Flink job. load: busy time, back pressure, skew. progress: records and watermarks.",
      schema: z.object({ job, part: z.enum(PARTS), ...where }),
      headline: ({ job, part }) => `${part} of ${job}`,
      run: async (args, context) => ({ text: await (await examine(args, context)).inspect(args.part) }),
    }),
    defineTool({
      ...READS,
      name: "flink_logs",
      description: "Search the logs of the JobManager, and of the TaskManagers that run a job.",
      schema: z.object({
        job,
        text: z.string().max(200).optional().describe("Plain text. Default: warnings and errors"),
        ...where,
      }),
      headline: ({ job, text }) => text || job,
      async run(args, context) {
        const found = await findJob(await clustersOf(args.cluster, context), args.job);
        return { text: await searchLogs(found, args.text) };
      },
    }),
    defineTool({
      ...READS,
      name: "flink_jobs",
      description: "List Flink jobs and their states.",
      schema: z.object({ job: job.optional(), ...where }),
      headline: ({ job }) => job || "all jobs",
      run: async (args, context) => ({ text: await describeJobs(await clustersOf(args.cluster, context), args.job) }),
    }),
  ];
}

const overviewSchema = z.object({ "flink-version": z.string(), taskmanagers: z.number(), "jobs-running": z.number() });

/** For the doctor: what answers there, such as its version. It throws what is wrong. */
export async function probe(connection: Connection, signal: AbortSignal): Promise<string> {
  const overview = await new Cluster(connection, REAL_CLOCK, signal).get("/overview", overviewSchema);
  return `Flink ${overview["flink-version"]}, ${count(overview.taskmanagers, "TaskManager")}, ${count(overview["jobs-running"], "running job")}`;
}
