import { z } from "zod";
import { sha256 } from "../computer/hash.js";
import { Refusal } from "../core/errors.js";
import { objectsIn } from "../core/json.js";
import { sliceText } from "../core/text.js";
import type { Database } from "../settings/databases.js";
import { coerce } from "./coerce.js";
import { keyOf } from "./data/catalog.js";
import { DataCall, sourceArguments, withoutEmpty } from "./data/jobs.js";
import { type Look, lookArguments } from "./data/look.js";
import { quoteText } from "./data/source.js";
import { defineTool, type Tool } from "./tool.js";

const schema = z.object({
  file: z.string().optional().describe("a table's file, in place of query"),
  ...sourceArguments,
  ...lookArguments,
  name: z.string().max(200).optional().describe("writes NAME.png, NAME.svg and NAME.vl.json; default: from the title"),
});

const designSchema = z.object({ query: z.string(), ...lookArguments }).omit({ spec: true });
const HELPER_TASK = `Design a chart for what is wanted. Reply with one JSON object alone: {"query": a read-only SQL query, "kind": ${lookArguments.kind.unwrap().options.join(" or ")}, "x": a column of the query, "y": [columns of numbers], "series": an optional column, "title": in the language of the request}.`;

export function chart(databases: Database[]): Tool {
  return defineTool({
    name: "chart",
    description:
      "Draw a line, bar, area, scatter or pie chart from a data file or a SQL query, as PNG and SVG. " +
      "Give file, or a query as for the sql tool, and never retype the numbers. The rest has defaults.",
    schema,
    onDemand: true,
    replay: "safe",
    effect: () => "edit",
    headline: ({ title, query, file, description }) => title ?? query ?? file ?? description ?? "",
    normalize: ({ type, path, saveAs, ...args }) =>
      withoutEmpty({ ...args, kind: args.kind ?? type, file: args.file ?? path, name: args.name ?? saveAs }),
    async run(args, context) {
      const call = new DataCall(databases, args, context);
      let name = "";
      const draw = (query: string, look: Look) => {
        name = nameOf(args.name, query, look);
        return call.run({ job: "chart", query, look, name, maxChars: context.maxChars });
      };
      const drawn = async (text: string) => ({
        text,
        chart: await context.machine.workspace.resolve(`${name}.vl.json`),
      });
      if (args.file && args.connection) throw new Refusal("invalid", "A connection needs a query, and no file.");
      const query = args.query ?? (args.file && `FROM ${quoteText(args.file)}`);
      const look = z.object(lookArguments).parse(args);
      if (query && (args.query || !args.description || !context.askHelper)) return drawn(await draw(query, look));
      if (!args.description) throw new Refusal("invalid", "Give file or query. Save your data to a file first.");
      const task = args.file ? `${HELPER_TASK} The data is in ${args.file}.` : HELPER_TASK;
      const text = await call.withHelper(task, async (reply) => {
        const given = coerce(withoutEmpty(objectsIn(reply)[0] ?? {}), z.toJSONSchema(designSchema));
        const { data, error } = designSchema.safeParse(given);
        if (error) throw new Refusal("invalid", z.prettifyError(error));
        return draw(data.query, { ...data, ...withoutEmpty(look) });
      });
      return drawn(text);
    },
  });
}

/** One chart must not replace another just because neither was given a name. */
const nameOf = (given: string | undefined, query: string, look: Look) =>
  given?.replace(/\.(png|svg|(vl\.)?json)$/i, "") ||
  sliceText(keyOf(look.title ?? ""), 0, 60) ||
  `chart_${sha256(JSON.stringify([query, look])).slice(0, 6)}`;
