import { z } from "zod";
import type { Database } from "../settings/databases.js";
import { DataCall, sourceArguments, withoutEmpty } from "./data/jobs.js";
import { defineTool, type Tool } from "./tool.js";

const schema = z.object({
  ...sourceArguments,
  saveAs: z
    .string()
    .regex(/\.(csv|json)$/i, "must end in .csv or .json")
    .optional()
    .describe("a .csv or .json file for the whole result"),
});

export function sql(databases: Database[]): Tool {
  const named = databases.map(({ name, kind }) => `${name} (${kind})`).join(", ");
  return defineTool({
    name: "sql",
    description:
      `Run a read-only SQL query on CSV, xlsx, JSON and Parquet files${named && `, or on the connections ${named}`}. ` +
      "Files are queried in DuckDB's SQL: sales.csv is the table sales, or 'dir/sales.csv', and the sheet Q1 of " +
      "book.xlsx is book_q1. Encodings, titles, totals and the spelling of numbers and dates are dealt with. " +
      "With no query it lists the tables and their columns.",
    schema,
    onDemand: true,
    replay: "safe",
    effect: ({ saveAs }) => (saveAs ? "edit" : "read"),
    headline: ({ query, description }) => query ?? description ?? "list the tables",
    normalize: ({ sql, ...args }) => withoutEmpty({ ...args, query: args.query ?? sql }),
    async run(args, context) {
      const call = new DataCall(databases, args, context);
      const run = (query?: string, maxChars = context.maxChars) =>
        call.run({ job: "query", query, saveAs: args.saveAs, maxChars });
      if (args.query || !args.description) return { text: await run(args.query) };
      const task = "Write one read-only SQL query for what is wanted. Reply with the query alone.";
      return {
        text: await call.withHelper(task, (query) => run(query, Math.max(context.maxChars - query.length, 1000))),
      };
    },
  });
}
