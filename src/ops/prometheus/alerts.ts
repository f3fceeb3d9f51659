import { z } from "zod";
import { count, oneLine } from "../../core/text.js";
import { defineTool, type Tool } from "../../tools/tool.js";
import type { Connections } from "../connection.js";
import { ask, firstLines, labelsSchema, selectorOf, serverArgument } from "./api.js";

const MAX_SHOWN_RULES = 15;
const MAX_SHOWN_OF_RULE = 5;

const alertSchema = z.object({
  labels: labelsSchema,
  annotations: labelsSchema,
  state: z.string(),
  activeAt: z.string().catch("an unknown time"),
  value: z.coerce.string().catch("unknown"),
});
const ruleSchema = z.object({
  name: z.string(),
  type: z.string().catch("alerting"),
  query: z.string(),
  duration: z.number().catch(0),
  health: z.string().catch("unknown"),
  lastError: z.string().optional(),
  // No `catch`: alerts that cannot be read must not pass for none.
  alerts: z
    .array(alertSchema)
    .nullish()
    .transform((alerts) => alerts ?? []),
});
// The rules have their alerts, and also what /alerts lacks: the expression, and whether it can be evaluated.
const rulesSchema = z
  .object({ groups: z.array(z.object({ rules: z.array(ruleSchema) })) })
  .transform(({ groups }) => groups.flatMap(({ rules }) => rules).filter(({ type }) => type === "alerting"));

type Rule = z.output<typeof ruleSchema>;

const inState = (state: string, ...rules: Rule[]) =>
  rules.flatMap(({ alerts }) => alerts).filter((alert) => alert.state === state);

export function activeAlerts(connections: Connections): Tool {
  return defineTool({
    name: "prometheus_alerts",
    description: "Prometheus's firing and pending alerts, each with its rule's expression, and rules that are broken.",
    schema: z.object({
      search: z.string().max(300).optional().describe("part of a rule's name or of a label; shows quiet rules too"),
      ...serverArgument,
    }),
    replay: "safe",
    effect: () => "read",
    headline: ({ search }) => search ?? "all alerts",
    async run({ search = "", server }, { signal, maxChars }) {
      const request = { query: { type: "alert" }, signal };
      const { data: all, warnings } = await ask(connections.pick(server), "rules", request, rulesSchema);
      if (all.length === 0)
        return { text: "This Prometheus has no alerting rules, so nothing can fire. That says nothing about health." };
      const matches = (text: string) => text.toLowerCase().includes(search.trim().toLowerCase());
      const rules = all
        .flatMap((rule) => {
          const alerts = rule.alerts.filter(({ labels }) => matches(rule.name) || matches(selectorOf(labels)));
          const isWanted = alerts.length > 0 || (matches(rule.name) && (search !== "" || rule.health !== "ok"));
          return isWanted ? { ...rule, alerts } : [];
        })
        .sort((a, b) => inState("firing", b).length - inState("firing", a).length);
      const [firing, pending] = ["firing", "pending"].map((state) => inState(state, ...all).length);
      const head = `${firing} firing and ${pending} pending, of ${count(all.length, "rule")}.`;
      const matched = search ? ` The search matches ${count(rules.length, "rule")}.` : "";
      const shown = firstLines(rules.map(describeRule), MAX_SHOWN_RULES, maxChars - 500, " Give search.");
      return { text: [head + matched, ...warnings, ...shown].join("\n") };
    },
  });
}

function describeRule({ name, query, duration, health, lastError, alerts }: Rule): string {
  const firingFirst = alerts.toSorted((a, b) => Number(b.state === "firing") - Number(a.state === "firing"));
  const lines = firingFirst.map(({ state, activeAt, value, labels: { alertname: _, ...labels }, annotations }) => {
    const said = Object.keys(annotations).length > 0 ? ` ${oneLine(JSON.stringify(annotations), 300)}` : "";
    const since = activeAt.replace(/\.\d+/, "");
    const number = Number.isFinite(Number(value)) ? Number(Number(value).toPrecision(6)) : value;
    return `${oneLine(`${state}, true since ${since}, value ${number}: ${selectorOf(labels)}`, 400)}${said}`;
  });
  const trouble = lastError ? `BROKEN, so it cannot fire: ${oneLine(lastError, 300)}` : "not evaluated yet";
  const details = [...(health === "ok" ? [] : [trouble]), ...firstLines(lines, MAX_SHOWN_OF_RULE, 1500)];
  const title = `${oneLine(name, 100)}: ${oneLine(query, 500)}${duration > 0 ? ` for ${duration}s` : ""}`;
  return [title, ...(details.length > 0 ? details : ["not firing"])].join("\n  ");
}
