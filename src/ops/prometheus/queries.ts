import { z } from "zod";
import { sha256 } from "../../computer/hash.js";
import { Refusal } from "../../core/errors.js";
import type { JsonObject } from "../../core/json.js";
import { clip, count } from "../../core/text.js";
import { defineTool, type Observation, type Tool, type ToolContext } from "../../tools/tool.js";
import type { Connections } from "../connection.js";
import { ask, firstLines, serverArgument } from "./api.js";
import { describeSeries, resultSchema, type Series, tableOf } from "./series.js";
import { parseMoment, parseSpan, showSpan, showTime, stepFor } from "./times.js";

const MAX_SHOWN_SERIES = 15;
const EMPTY =
  "No series matched. That is missing data, and not zero: a name or label may be wrong (see prometheus_metrics), a comparison may have filtered everything out, or nothing was scraped then.";

const query = z.string().trim().min(1).max(8000).describe("PromQL");
const moment = z.string().optional();
const normalize = ({ expr, promql, ...args }: JsonObject) => ({ ...args, query: args.query ?? expr ?? promql });

export function instantQuery(connections: Connections): Tool {
  return defineTool({
    name: "prometheus_query",
    description: "The values of a PromQL query at one moment, highest first. All rows are saved as CSV.",
    schema: z.object({
      query,
      time: moment.describe('such as 2030-01-31T08:00:00Z or "2h ago"; default: now'),
      ...serverArgument,
    }),
    replay: "safe",
    effect: () => "read",
    headline: ({ query }) => query,
    normalize,
    async run({ query, server, ...args }, context) {
      const time = parseMoment(args.time, Date.now() / 1000);
      const request = { query: { query, time }, signal: context.signal };
      const { data, warnings } = await ask(connections.pick(server), "query", request, resultSchema);
      const at = showTime(data[0]?.points.at(-1)?.[0] ?? time ?? Date.now() / 1000);
      return report(context, data, [`${data.length} series at ${at}.`, ...warnings], describeSeries(data));
    },
  });
}

export function rangeQuery(connections: Connections): Tool {
  return defineTool({
    name: "prometheus_range",
    description:
      "A PromQL query over time: each series' first, last, min, mean, max and gaps. All points are saved as CSV, for sql and chart.",
    schema: z.object({
      query,
      last: z.string().optional().describe("how far back from end, such as 30m, 6h or 7d; default: 1h"),
      start: moment.describe("in place of last"),
      end: moment.describe("such as 2030-01-31T08:00:00Z; default: now"),
      ...serverArgument,
    }),
    replay: "safe",
    effect: () => "read",
    headline: ({ query }) => query,
    normalize: ({ range, duration, ...args }) => ({ ...normalize(args), last: args.last ?? range ?? duration }),
    async run({ query, server, ...args }, context) {
      const now = Date.now() / 1000;
      // Prometheus would carry the latest value into the future.
      const end = Math.floor(Math.min(parseMoment(args.end, now) ?? now, now));
      const span = end - (parseMoment(args.start, now) ?? end - parseSpan(args.last || "1h"));
      if (span <= 0) throw new Refusal("invalid", `start must be before the end, which is ${showTime(end)}.`);
      const step = stepFor(span);
      const steps = Math.ceil(span / step);
      const start = end - steps * step;
      const request = { query: { query, start, end, step }, signal: context.signal };
      const { data, warnings } = await ask(connections.pick(server), "query_range", request, resultSchema);
      const head = `${data.length} series from ${showTime(start)} to ${showTime(end)}, read every ${showSpan(step)}. A spike between two steps does not show.`;
      return report(context, data, [head, ...warnings], describeSeries(data, { count: steps + 1, end }));
    },
  });
}

async function report(context: ToolContext, all: Series[], head: string[], lines: string[]): Promise<Observation> {
  if (all.length === 0) return { text: [...head, EMPTY].join("\n") };
  const { names, rows, csv } = await tableOf(all);
  // Named by its content, so that no result replaces another.
  const table = `prometheus_${sha256(csv).slice(0, 6)}`;
  if (rows > 0) await context.machine.workspace.write(`${table}.csv`, csv);
  const saved = `${count(rows, "row")} in ${table}.csv, the table ${table}: ${clip(names.join(", "), 400)}.`;
  const shown = firstLines(lines, MAX_SHOWN_SERIES, context.maxChars - head.join().length - 600);
  return { text: [...head, ...shown, ...(rows > 0 ? [saved] : [])].join("\n"), wroteFiles: rows > 0 };
}
