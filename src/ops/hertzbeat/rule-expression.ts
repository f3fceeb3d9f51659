// A rule's expression. HertzBeat picks real-time rules by patterns on their text before it evaluates them, so a space
// or another kind of quote makes a rule that is saved and never fires.
import { z } from "zod";
import { Refusal } from "../../core/errors.js";
import { amountIn } from "./amounts.js";
import { type Api, unlessRejected } from "./api.js";
import type { Metric } from "./metric-tree.js";
import type { Dialect, Monitor, Rule } from "./shapes.js";

export const OPERATORS = [">", ">=", "<", "<=", "==", "!=", "contains"] as const;
export type Operator = (typeof OPERATORS)[number];

export interface Condition {
  metric: Metric;
  operator: Operator;
  /** Digits in the metric's unit, or text. */
  value: string;
}

export interface Watch {
  app: string;
  /** None means all of the type. */
  monitors: Monitor[];
  /** None means that the monitor is down. */
  condition?: Condition;
}

export const typeOf = (kind: "realtime" | "periodic", dialect: Dialect) =>
  dialect === "1.8" ? `${kind}_metric` : kind;

/** Text is refused, not escaped, because the server's patterns know no escapes. */
function quoted(text: string): string {
  if (!/["'\\\p{C}\p{Zl}\p{Zp}]|__\w+__/u.test(text)) return `"${text}"`;
  throw new Refusal("invalid", "Text in a rule cannot hold quotes, backslashes, line breaks or __names__.");
}

function identifier(name: string): string {
  if (/^[A-Za-z_]\w*$/.test(name)) return name;
  throw new Refusal("invalid", `${JSON.stringify(name)} cannot be a name in a rule's expression.`);
}

export function conditionOf(metric: Metric, operator: Operator, value: string): Condition {
  const allowed = OPERATORS.filter((each) => (metric.isNumber ? each !== "contains" : !/[<>]/.test(each)));
  if (!allowed.includes(operator))
    throw new Refusal(
      "invalid",
      `${metric.path} is ${metric.isNumber ? "a number" : "text"}, so the operator is one of: ${allowed.join(" ")}`,
    );
  return { metric, operator, value: metric.isNumber ? amountIn(metric.unit, value) : value };
}

export function realtimeExpression({ app, monitors, condition }: Watch): string {
  const bound = monitors.map(({ id }) => `equals(__instance__,"${id}")`).join(" or ");
  return [
    `equals(__app__,${quoted(app)})`,
    condition ? `equals(__metrics__,${quoted(condition.metric.group)})` : `equals(__available__,"down")`,
    monitors.length > 1 ? `(${bound})` : bound,
    condition && `(${comparison(condition)})`,
  ]
    .filter(Boolean)
    .join(" && ");
}

function comparison({ metric, operator, value }: Condition): string {
  const field = identifier(metric.field);
  if (metric.isNumber) return `${field} ${operator} ${value}`;
  const test = `${operator === "contains" ? "contains" : "equals"}(${field},${quoted(value)})`;
  // A missing value differs from every text.
  return operator === "!=" ? `exists(${field}) && !${test}` : test;
}

/** PromQL on HertzBeat's store. Each store names the series in its own way, so the server is asked which has data. */
export async function periodicExpression(api: Api, dialect: Dialect, { app, monitors, condition }: Watch) {
  // The grammar of periodic rules has no minus sign.
  if (!condition?.metric.isNumber || condition.value.startsWith("-"))
    throw new Refusal("invalid", "A periodic rule compares a number with zero or more. Use a real-time rule.");
  const { metric, operator, value } = condition;
  const isNew = dialect === "1.8";
  const selector = (name: string, label: string, bind: (monitor: Monitor) => string) =>
    (monitors.length > 0 ? monitors.map((each) => `${label},${bind(each)}`) : [label])
      .map((labels) => `${identifier(name)}{${labels}}`)
      .join(" or ");
  const inVictoriaMetrics = selector(
    `${metric.group}_${metric.field}`,
    `job=${quoted(app)}`,
    ({ id }) => `${isNew ? "__monitor_id__" : "instance"}="${id}"`,
  );
  const inGreptime = selector(
    isNew ? `${app}_${metric.group}` : metric.group,
    `__field__=${quoted(metric.field)}`,
    ({ id, address }) => `instance=${quoted(isNew ? address : String(id))}`,
  );
  for (const series of [inVictoriaMetrics, inGreptime]) {
    const expr = `promql('${series}') ${operator} ${value}`;
    const query = { type: typeOf("periodic", dialect), expr };
    const rows = await api
      .call("/api/alert/define/preview/promql", z.array(z.unknown()).nullish(), { query })
      .catch(unlessRejected);
    if (rows?.length) return expr;
  }
  throw new Refusal(
    "invalid",
    `A periodic rule would never fire: the server's preview finds no series for ${metric.path}. That takes HertzBeat 1.7.3 or later, with VictoriaMetrics or GreptimeDB as its store. Use a real-time rule.`,
  );
}

export const boundIds = (expr: string) =>
  [...expr.matchAll(/equals\(__instance__,\s*"(\d+)"\)/g)].map(([, id = ""]) => id);

const SIMPLE =
  /^equals\(__app__,"(?<app>[^"]+)"\) && (?:equals\(__available__,"down"\)|equals\(__metrics__,"(?<group>[^"]+)"\))(?: && \(?(?:equals\(__instance__, ?"\d+"\)(?: or )?)+\)?)?(?: && \(?(?<field>\w+) (?<operator>[<>]=?|[=!]=) (?<value>-?[\d.]+)\)?)?$/;

/** The parts of a real-time rule with at most one comparison of numbers, as made here or on HertzBeat's page. */
export function partsOf(expr: string) {
  const { app, group, field, operator, value } = SIMPLE.exec(expr)?.groups ?? {};
  if (!app || Boolean(group) !== Boolean(field)) return undefined;
  const metric = group ? `${group}.${field}` : "availability";
  return { app, ids: boundIds(expr), metric, operator: OPERATORS.find((each) => each === operator), value };
}

/** Why the server never evaluates it. */
export function flawOf({ type, expr, enable }: Rule, dialect: Dialect): string | undefined {
  if (enable === false) return "it is switched off";
  if (dialect === "1.8" && /^(realtime|periodic)$/.test(type)) return `1.8 needs the type ${type}_metric`;
  const isPicked = type !== typeOf("realtime", dialect) || /equals\(__app__,"[^"]+"\)/.test(expr);
  return isPicked ? undefined : 'it lacks equals(__app__,"TYPE"), spelled just so';
}
