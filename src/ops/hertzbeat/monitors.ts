import { z } from "zod";
import { count } from "../../core/text.js";
import { pairsOf } from "../names.js";
import { describeMonitor, findType, monitorsLike, monitorsOf } from "./catalogue.js";
import { labelsArgument, reading } from "./define.js";
import { bullets, withTable } from "./digest.js";
import type { Monitor } from "./shapes.js";

const WORST_FIRST = ["down", "unknown", "paused", "up"];
const STATUS_WORDS: [RegExp, string][] = [
  [/^(unhealthy|abnormal|异常|不健康)$/i, "unhealthy"],
  [/^(offline|宕机|离线)$/i, "down"],
  [/^(healthy|online|正常|健康)$/i, "up"],
  [/^暂停$/, "paused"],
];

export const monitors = reading({
  name: "hertzbeat_monitors",
  description: "List HertzBeat's monitors with their status. Every filter is optional.",
  schema: z.object({
    status: z.enum(["all", "unhealthy", "down", "paused", "up"]).optional().describe("unhealthy is all but up"),
    search: z.string().optional().describe("a name, address or id"),
    type: z.string().optional().describe("such as linux, mysql or website"),
    labels: labelsArgument,
  }),
  headline: ({ search, type, status }) => search ?? type ?? status ?? "all",
  normalize: (args) => ({
    ...args,
    status: STATUS_WORDS.find(([words]) => words.test(String(args.status)))?.[1] ?? args.status,
  }),
  async read(api, { status = "all", search, type, labels = {} }, context) {
    const all = await monitorsOf(api);
    const app = type && (await findType(api, type));
    const found = (search ? monitorsLike(all, search) : all)
      .filter((each) => !app || each.app === app)
      .filter((each) => Object.entries(labels).every(([name, value]) => each.labels[name] === value))
      .filter((each) => status === "all" || (status === "unhealthy" ? each.status !== "up" : each.status === status))
      .sort((a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status));
    const totals = `${api.connection.label} has ${count(all.length, "monitor")}${tally(all)}.`;
    const rows = found.map(({ id, name, app, address, status, intervals, labels }) => ({
      ...{ id, name, type: app, address, status },
      ...{ interval_seconds: intervals, labels: pairsOf(labels) },
    }));
    const filters = [status === "all" ? "" : status, search, app, pairsOf(labels)];
    return withTable(context, api, ["monitors", ...filters], rows, () => [
      found.length === 0
        ? `${totals} None matches.`
        : `${totals}${found.length < all.length ? ` Matching: ${found.length}.` : ""}`,
      bullets(found.map((each) => `${each.status}: ${describeMonitor(each)} ${pairsOf(each.labels)}`)),
      found.some((each) => each.status === "paused") &&
        "Nothing is collected from a paused one: its health is unknown.",
    ]);
  },
});

function tally(all: Monitor[]): string {
  const parts = WORST_FIRST.flatMap((status) => {
    const { length } = all.filter((each) => each.status === status);
    return length > 0 ? `${length} ${status}` : [];
  });
  return parts.length > 0 ? `: ${parts.join(", ")}` : "";
}
