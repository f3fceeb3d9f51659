import { z } from "zod";
import { messageOf } from "../core/errors.js";
import { defineTool } from "./tool.js";

const MAX_EXPRESSIONS = 100;

export const compare = defineTool({
  name: "compare",
  description:
    "Compare or compute numbers with units exactly, such as 20MB > 10MiB or 1500ms > 1s. " +
    "It knows sizes, times, rates, percentages and 万/亿. More examples: 3.2GB / 4GB in %; 1TB / 100Mbps in h; " +
    "15% of 1.2万元. MB is 1000² bytes, MiB is 1024², and Mb is megabits.",
  schema: z.object({
    expression: z.string().trim().min(1).max(2000).describe("one, or several on lines of their own"),
  }),
  onDemand: true,
  replay: "safe",
  effect: () => "read",
  headline: ({ expression }) => expression,
  normalize: (args) => (Array.isArray(args.expression) ? { ...args, expression: args.expression.join("\n") } : args),
  async run({ expression }) {
    const { evaluate } = await import("./data/expression.js");
    const lines = expression.split(/[\n;；]/).flatMap((line) => line.trim() || []);
    if (lines.length > MAX_EXPRESSIONS) return { isError: true, text: `Give at most ${MAX_EXPRESSIONS} expressions.` };
    let isError = false;
    const answers = lines.map((line) => {
      try {
        return `${line}: ${evaluate(line)}`;
      } catch (error) {
        isError = true;
        return `${line}: no result. ${messageOf(error)}`;
      }
    });
    return { isError, text: answers.join("\n") };
  },
});
