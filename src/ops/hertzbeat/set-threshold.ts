import { z } from "zod";
import { messageOf, Refusal } from "../../core/errors.js";
import type { Connections } from "../connection.js";
import { listed, pairsOf } from "../names.js";
import type { Api } from "./api.js";
import { describeMonitor, dialectOf, findType, monitorsOf, rulesOf } from "./catalogue.js";
import { type Change, labelsArgument, writing } from "./define.js";
import { type Metric, metricsOf, monitorWith, oneMetric } from "./metric-tree.js";
import {
  boundIds,
  conditionOf,
  OPERATORS,
  partsOf,
  periodicExpression,
  realtimeExpression,
  typeOf,
  type Watch,
} from "./rule-expression.js";
import { type Monitor, type Rule, SEVERITIES } from "./shapes.js";

const MAX_CHARS = 2048;
const DEFAULT_PERIOD = 300;
const AVAILABILITY = /^(availab(le|ility)|down|可用性?|宕机)$/i;
const OPERATOR_WORDS: Record<string, string> = {
  ...{ gt: ">", above: ">", over: ">", 大于: ">", 超过: ">", gte: ">=", "≥": ">=" },
  ...{ lt: "<", below: "<", under: "<", 小于: "<", 低于: "<", lte: "<=", "≤": "<=" },
  ...{ "=": "==", eq: "==", equals: "==", 等于: "==", ne: "!=" },
};

const schema = z.object({
  name: z.string().trim().min(1).max(100).describe("an existing rule's name changes it, and keeps what you leave out"),
  monitors: z.array(z.string()).optional().describe("names, addresses or ids"),
  type: z.string().optional().describe("in place of monitors: all of this type"),
  metric: z.string().optional().describe('such as response time or cpu.usage; "availability" alerts when it is down'),
  operator: z.enum(OPERATORS).optional().describe("default >"),
  value: z.string().max(200).optional().describe("with the person's unit, such as 5s, 80% or 2GB; it is converted"),
  severity: z.enum(SEVERITIES).optional().describe("default warning"),
  times: z.number().int().min(1).max(1000).optional().describe("matches in a row before it fires; default 1"),
  kind: z.enum(["realtime", "periodic"]).optional().describe("default realtime, at each collection"),
  periodSeconds: z.number().int().min(10).max(604_800).optional().describe("for periodic"),
  labels: labelsArgument,
  template: z.string().max(MAX_CHARS).optional().describe(`the message, with \${__instancename__} and \${FIELD}`),
  enable: z.boolean().optional(),
});
type Args = z.output<typeof schema>;
type Draft = Pick<Rule, "type" | "expr" | "period" | "times" | "labels" | "template" | "datasource" | "enable">;

export const setThreshold = (servers: Connections) =>
  writing(servers, {
    name: "hertzbeat_set_threshold",
    description: "Make or change an alert rule. Its expression is built for you. The person is asked to approve.",
    schema,
    headline: ({ name }) => name,
    normalize: ({ monitor, threshold, ...args }) => ({
      ...args,
      monitors: args.monitors ?? monitor,
      value: args.value ?? threshold,
      operator: OPERATOR_WORDS[String(args.operator).toLowerCase()] ?? args.operator,
    }),
    plan,
  });

async function plan(api: Api, args: Args): Promise<Change> {
  const [rules, monitors] = await Promise.all([rulesOf(api), monitorsOf(api)]);
  const old = rules.find(({ name }) => name === args.name);
  const { draft, meaning } = await draftOf(api, args, old, monitors);
  const [before, after] = [old && factsOf(old, monitors), factsOf(draft, monitors)];
  const title = `rule ${JSON.stringify(args.name)} in ${api.connection.label}`;
  const keys = Object.keys({ ...after, ...before });
  const shown = Object.entries(after).map(([key, value]) => `  ${key}: ${value}`);
  const state = [`${title}${meaning}`, ...shown].join("\n");
  // Only 1.7 has this type.
  const finish = draft.type === "periodic" ? () => schedule(api, args.name) : undefined;
  if (before && keys.every((key) => before[key] === after[key])) return { done: `It is there: the ${state}`, finish };

  const changes = keys.flatMap((key) =>
    before?.[key] === after[key]
      ? `  ${key}: ${after[key]}`
      : [`- ${key}: ${before?.[key] ?? "none"}`, `+ ${key}: ${after[key] ?? "none"}`],
  );
  return {
    text: old ? [`Change the ${title}${meaning}`, ...changes].join("\n") : `Add the ${state}`,
    async apply() {
      const body = { annotations: {}, ...old, name: args.name, ...draft };
      await api.call("/api/alert/define", z.unknown(), { method: old ? "PUT" : "POST", body });
      if (!old) await finish?.();
      return `${old ? "Changed" : "Added"} the ${state}`;
    },
  };
}

/** 1.7 tries to schedule a new periodic rule before it has an id, and so never runs it until it is saved again. */
async function schedule(api: Api, name: string): Promise<void> {
  try {
    const body = (await rulesOf(api)).find((rule) => rule.name === name);
    await api.call("/api/alert/define", z.unknown(), { method: "PUT", body });
  } catch (error) {
    const fix = "Switch it off and on again, with enable.";
    throw new Refusal("conflict", `The rule is saved, but may not be running. ${fix} ${messageOf(error)}`);
  }
}

async function draftOf(api: Api, args: Args, old: Rule | undefined, monitors: Monitor[]) {
  if (old?.type.endsWith("_log")) throw new Refusal("conflict", "That is the name of a rule on logs. Choose another.");
  const dialect = await dialectOf(api, monitors);
  const wasPeriodic = old?.type.startsWith("periodic") ?? false;
  const kind = args.kind ?? (args.periodSeconds || wasPeriodic ? "periodic" : "realtime");
  const isPeriodic = kind === "periodic";
  const isSameKind = old !== undefined && isPeriodic === wasPeriodic;
  const labels = { ...old?.labels, ...args.labels };
  labels.severity = args.severity ?? labels.severity ?? "warning";
  const common = {
    type: typeOf(kind, dialect),
    period: isPeriodic ? (args.periodSeconds ?? old?.period ?? DEFAULT_PERIOD) : old?.period,
    datasource: isPeriodic && !isSameKind ? "promql" : old?.datasource,
    times: args.times ?? old?.times ?? 1,
    enable: args.enable ?? old?.enable ?? true,
    labels,
  };
  const parts = old && partsOf(old.expr);
  const keepsExpression = isSameKind && !(args.monitors || args.type || args.metric || args.operator || args.value);
  if (keepsExpression && !(parts && args.template))
    return { draft: { ...common, expr: old.expr, template: args.template ?? old.template }, meaning: "" };

  const { watch, metrics } = await watchOf(api, args, parts, monitors);
  const expr = isPeriodic ? await periodicExpression(api, dialect, watch) : realtimeExpression(watch);
  if (expr.length > MAX_CHARS) throw new Refusal("too_large", "Those are too many monitors for one rule. Give a type.");
  if (args.template && !isPeriodic) checkTemplate(args.template, watch, metrics, labels);
  const { condition } = watch;
  const stillFits = isSameKind && parts?.metric === (condition?.metric.path ?? "availability");
  const template = args.template ?? (stillFits ? old.template : defaultTemplate(watch, isPeriodic, args.name));
  const when = condition
    ? `${condition.metric.path} ${condition.operator} ${condition.value} ${condition.metric.unit}`.trim()
    : "the monitor is down";
  const draft: Draft = { ...common, expr, template, ...(isPeriodic && { datasource: "promql" }) };
  const where = listed(watch.monitors.map(({ name }) => JSON.stringify(name))) || `any ${watch.app} monitor`;
  return { draft, meaning: `\nIt matches when ${when}, on ${where}.` };
}

/** What is left out is as in the old rule, where that can be read. */
async function watchOf(api: Api, args: Args, old: ReturnType<typeof partsOf>, all: Monitor[]) {
  const name = args.metric ?? old?.metric;
  if (!name)
    throw new Refusal("invalid", 'Give the whole condition: monitors, metric and value, or the metric "availability".');
  const isAvailability = AVAILABILITY.test(name) && !/\d/.test(args.value ?? "");
  const bound = new Set<Monitor>();
  for (const given of args.monitors ?? (args.type ? [] : (old?.ids ?? [])))
    bound.add(await monitorWith(api, all, given, isAvailability ? undefined : name));
  const monitors = [...bound];
  const app = monitors[0]?.app ?? (args.type ? await findType(api, args.type) : old?.app);
  if (!app) throw new Refusal("invalid", "Give monitors, or a type for all monitors of that type.");
  if (monitors.some((each) => each.app !== app))
    throw new Refusal(
      "invalid",
      `A rule is for one type. Make one for each: ${listed(monitors.map(describeMonitor))}.`,
    );
  if (isAvailability) return { watch: { app, monitors }, metrics: [] };

  const metrics = await metricsOf(api, app);
  const metric = oneMetric(metrics, name, app);
  const kept = old?.metric === metric.path ? old : undefined;
  const value = args.value ?? kept?.value;
  if (value === undefined) throw new Refusal("invalid", `Give the value for ${metric.path}.`);
  const condition = conditionOf(metric, args.operator ?? kept?.operator ?? (metric.isNumber ? ">" : "=="), value);
  return { watch: { app, monitors, condition }, metrics };
}

/** It leaves out the threshold, which may be changed later. A rule with a Chinese name speaks Chinese. */
function defaultTemplate({ condition }: Watch, isPeriodic: boolean, name: string): string {
  const isChinese = /\p{sc=Han}/u.test(name);
  const who = isPeriodic ? `\${instance}` : `\${__instancename__} (\${__instancehost__})`;
  if (!condition) return `${who} ${isChinese ? "不可用" : "is down"}`;
  const { path, field, labels, unit } = condition.metric;
  const value = `\${${isPeriodic ? "__value__" : field}} ${unit}`.trim();
  return `${who}: ${isChinese ? `${labels[1] || path} (${path}) 为` : `${path} is`} ${value}`;
}

/** The server would write "NullValue" for a name that it does not know. */
function checkTemplate(template: string, { monitors, condition }: Watch, metrics: Metric[], labels: object): void {
  const known = [
    ...["instancename", "instancehost", "instance", "app", "metrics", "labels"].map((name) => `__${name}__`),
    ...metrics.filter(({ group }) => group === condition?.metric.group).map(({ field }) => field),
    ...[labels, ...monitors.map((each) => each.labels)].flatMap(Object.keys),
  ];
  const unknown = template.match(/\$\{[^}]*\}/g)?.filter((name) => !known.includes(name.slice(2, -1))) ?? [];
  if (unknown.length > 0)
    throw new Refusal(
      "invalid",
      `The template cannot use ${listed(unknown)}. It can use: ${listed([...new Set(known)], 60)}.`,
    );
}

/** All that a write can change, as a person reads it. */
function factsOf(rule: Draft, all: Monitor[]): Record<string, string> {
  const { severity = "none", ...labels } = rule.labels;
  const bound = boundIds(rule.expr).map((id) => {
    const monitor = all.find((each) => String(each.id) === id);
    return monitor ? describeMonitor(monitor) : `id ${id} (deleted)`;
  });
  return {
    expression: rule.expr,
    ...(bound.length > 0 && { monitors: bound.join(", ") }),
    type: rule.type.startsWith("periodic") ? `${rule.type}, ${rule.datasource} every ${rule.period} s` : rule.type,
    severity,
    "matches in a row": String(rule.times ?? 1),
    ...(pairsOf(labels) && { labels: JSON.stringify(labels, Object.keys(labels).sort()) }),
    message: JSON.stringify(rule.template),
    enabled: rule.enable === false ? "no" : "yes",
  };
}
