import { z } from "zod";

/** The arguments of `chart` that say how the rows are drawn. */
export const lookArguments = {
  kind: z.enum(["line", "bar", "stacked_bar", "area", "scatter", "pie"]).optional(),
  x: z.string().optional().describe("the column of times, categories or slices; default: the first"),
  y: z.array(z.string()).min(1).optional().describe("columns of numbers, each a series; default: all"),
  series: z.string().optional().describe("a column whose values split one y into series"),
  title: z.string().max(300).optional(),
  xTitle: z.string().max(200).optional(),
  yTitle: z.string().max(200).optional(),
  spec: z.record(z.string(), z.unknown()).optional().describe("for any other chart: Vega-Lite with no data"),
};
export type Look = z.output<z.ZodObject<typeof lookArguments>>;
