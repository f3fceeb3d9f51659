// The worker's side of `sql` and `chart`.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { messageOf, Refusal } from "../../core/errors.js";
import { clip } from "../../core/text.js";
import type { Database } from "../../settings/databases.js";
import { runIsolated } from "../isolated.js";
import type { ToolContext } from "../tool.js";
import type { ChartJob } from "./run-chart.js";
import type { QueryJob } from "./run-query.js";
import { MEGABYTES, readArgument, SECONDS, type Source } from "./source.js";

export type Job = QueryJob | ChartJob;

const MAX_SCHEMA_CHARS = 12_000;
/** So that a server's own time-out comes first, and stops the work there too. */
const GRACE_SECONDS = 5;

export const sourceArguments = {
  query: z.string().max(100_000).optional(),
  connection: z.string().optional().describe("a database from the settings; default: the workspace's files"),
  description: z
    .string()
    .max(4000)
    .optional()
    .describe("in place of query: what you want, for a helper model to write"),
  read: readArgument,
  timeout: z
    .number()
    .min(1)
    .transform((seconds) => Math.min(Math.ceil(seconds), 600))
    .optional()
    .describe(`seconds; default ${SECONDS}, at most 600`),
};
type SourceArguments = z.output<z.ZodObject<typeof sourceArguments>>;

/** Models fill the arguments that they do not use with empty values. */
export const withoutEmpty = (args: Record<string, unknown>) =>
  Object.fromEntries(
    Object.entries(args).filter(([, value]) => ![undefined, '""', "[]", "{}"].includes(JSON.stringify(value))),
  );

/** One call's tables. */
export class DataCall {
  private readonly database?: Database;

  constructor(
    databases: Database[],
    private readonly args: SourceArguments,
    private readonly context: ToolContext,
  ) {
    const { connection } = args;
    this.database = databases.find(({ name }) => name === connection);
    if (!connection || this.database) return;
    const known = databases.map(({ name }) => name).join(", ") || "none";
    throw new Refusal(
      "not_found",
      `There is no such connection. The settings name: ${known}. Leave connection out to query the workspace's files.`,
    );
  }

  async run(job: Job): Promise<string> {
    const { database, context } = this;
    const { read, timeout: seconds = SECONDS } = this.args;
    const scratch = await mkdtemp(join(tmpdir(), "tenax-data-"));
    const source: Source = { root: context.machine.workspace.root, scratch, seconds, database, read };
    const limits = {
      subject: job.job === "query" ? "The query" : "The chart",
      seconds: seconds + (database ? GRACE_SECONDS : 0),
      megabytes: MEGABYTES,
      signal: context.signal,
    };
    try {
      return await runIsolated("data/process.js", { source, job }, limits);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  /** Has the helper model write for the description, and `use`s its reply. It is shown an error once. */
  async withHelper(task: string, use: (reply: string) => Promise<string>): Promise<string> {
    const { askHelper, signal } = this.context;
    if (!askHelper) throw new Refusal("invalid", "No helper model is set, so description cannot be used. Give query.");
    const tables = clip(await this.run({ job: "query", maxChars: MAX_SCHEMA_CHARS }), MAX_SCHEMA_CHARS);
    const system = `${task} The SQL dialect is ${this.database?.kind ?? "DuckDB"}. Use only the tables and columns given.`;
    const request = `Tables:\n${tables}\n\nWanted: ${this.args.description}`;
    const ask = async (text: string) => {
      const reply = await askHelper(system, text);
      return (/```\w*\n([\s\S]*?)```/.exec(reply)?.[1] ?? reply).trim();
    };
    const attempt = (reply: string) => {
      const shown = `The helper wrote: ${clip(reply, 2000)}`;
      return use(reply).then(
        (text) => `${shown}\n${text}`,
        (error) => Promise.reject(new Error(`${shown}\n${messageOf(error)}`)),
      );
    };
    return attempt(await ask(request)).catch(async (error) => {
      signal.throwIfAborted();
      return attempt(await ask(`${request}\n\nThe first try failed. Correct it.\n${clip(messageOf(error), 4000)}`));
    });
  }
}
