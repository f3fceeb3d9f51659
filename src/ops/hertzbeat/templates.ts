// What a type of monitor measures, and what it must be told.
import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { oneLine } from "../../core/text.js";
import type { Secret } from "../../settings/network.js";
import { withLabels } from "../names.js";
import { findMonitors, findType, monitorsOf, onlyOne } from "./catalogue.js";
import { reading } from "./define.js";
import { describeField, describeSecrets, formOf, isSecret, mustBeGiven } from "./form.js";
import { describeMetric, metricsLike, metricsOf } from "./metric-tree.js";

export const metrics = reading({
  name: "hertzbeat_metrics",
  description: "The metrics that a monitor, or a type of monitor, has and can alert on, with their units.",
  schema: z.object({
    monitor: z.string().optional().describe("a name, address or id"),
    type: z.string().optional().describe("in place of monitor, such as linux"),
    search: z.string().optional().describe("only metrics like this"),
  }),
  headline: ({ monitor, type }) => monitor ?? type ?? "",
  async read(api, { monitor, type, search }) {
    const app = monitor
      ? onlyOne(findMonitors(await monitorsOf(api), monitor), monitor).app
      : type && (await findType(api, type));
    if (!app) throw new Refusal("invalid", "Give a monitor or a type.");
    const all = await metricsOf(api, app);
    const found = search ? metricsLike(all, search) : [];
    const lines = [...new Set((found.length > 0 ? found : all).map(({ group }) => group))].map((group) => {
      const own = all.filter((metric) => metric.group === group);
      const fields = own.map((metric) => describeMetric({ ...metric, path: metric.field }));
      return `- ${oneLine(`${withLabels(group, own[0]?.groupLabels ?? [])}: ${fields.join("; ")}`, 4000)}`;
    });
    const head = `The metrics of ${app}, each named GROUP.FIELD. A rule can also watch "availability" (可用性).`;
    return { text: [head, ...lines].join("\n") };
  },
});

export const form = (secrets: Secret[]) =>
  reading({
    name: "hertzbeat_form",
    description: "The fields that a new monitor of a type needs. Read it before hertzbeat_add_monitor.",
    schema: z.object({ type: z.string().describe("such as website, api, linux or mysql") }),
    headline: ({ type }) => type,
    async read(api, { type }) {
      const app = await findType(api, type);
      const fields = await formOf(api, app);
      const part = (title: string, some: typeof fields) =>
        some.length > 0 ? [title, ...some.map((field) => `- ${describeField(field)}`)] : [];
      const others = fields.filter((field) => !mustBeGiven(field));
      const lines = [
        `The params of a ${app} monitor.`,
        ...part("Required. Ask for what the person has not said:", fields.filter(mustBeGiven)),
        ...part("Optional:", others),
        ...(fields.some(isSecret) ? [describeSecrets(secrets)] : []),
      ];
      return { text: lines.join("\n") };
    },
  });
