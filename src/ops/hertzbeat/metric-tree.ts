// The metrics of a type of monitor, and which of them a person means.
import { Refusal } from "../../core/errors.js";
import { closest, listed, plain, withLabels, wordsOf } from "../names.js";
import type { Api } from "./api.js";
import { findMonitors, LANGUAGES, onlyOne } from "./catalogue.js";
import { hierarchy, type Monitor } from "./shapes.js";

/** The others are numbers and times. */
const TEXT_TYPES = [1, 2];

/** Everyday words, as the templates spell them. */
const SPELLINGS: [RegExp, string][] = [
  [/utili[sz]ation|使用率|利用率|占用率/gi, " usage "],
  [/磁盘|硬盘/g, " disk "],
  [/\b(ram|mem)\b|内存/gi, " memory "],
  [/processor|处理器/gi, " cpu "],
  [/latency|延迟|耗时|响应时[间长]/gi, " response time "],
];

export interface Metric {
  /** Such as `cpu.usage`. */
  path: string;
  group: string;
  field: string;
  /** In the order of `LANGUAGES`. */
  groupLabels: string[];
  labels: string[];
  unit: string;
  isNumber: boolean;
}

export async function metricsOf(api: Api, app: string): Promise<Metric[]> {
  const trees = await Promise.all(
    LANGUAGES.map(async (lang) => {
      const [root] = await api.call(`/api/apps/hierarchy/${encodeURIComponent(app)}`, hierarchy, { query: { lang } });
      return (root?.children ?? []).flatMap((group) => group.children.map((field) => ({ group, field })));
    }),
  );
  return (trees[0] ?? []).map(({ group, field }, index) => ({
    path: `${group.value}.${field.value}`,
    group: group.value,
    field: field.value,
    groupLabels: trees.map((tree) => tree[index]?.group.label ?? ""),
    labels: trees.map((tree) => tree[index]?.field.label ?? ""),
    unit: field.unit,
    isNumber: !TEXT_TYPES.includes(field.type ?? 0),
  }));
}

export async function metricsByType(api: Api, monitors: Monitor[]): Promise<Map<string, Metric[]>> {
  const byType = new Map<string, Metric[]>();
  for (const app of new Set(monitors.map(({ app }) => app))) byType.set(app, await metricsOf(api, app));
  return byType;
}

/** A group's name alone means its usage where it has one, as in "CPU", and otherwise all of it, as does `cpu.*`. */
export function metricsLike(metrics: Metric[], given: string): Metric[] {
  const exact = metrics.filter(({ path, group }) => given === `${group}.*` || `.${given}`.endsWith(`.${path}`));
  if (exact.length > 0) return exact;
  const respelled = SPELLINGS.reduce((text, [from, to]) => text.replace(from, to), given);
  const isWanted = (name: string) => name !== "" && [given, respelled].some((each) => plain(each) === name);
  const groupNames = ({ group, groupLabels }: Metric) =>
    [group, ...groupLabels].flatMap((name) => [plain(name), plain(name).replace(/(info|信息)$/, "")]);
  const fieldNames = ({ field, labels }: Metric) => [field, ...labels].map(plain);
  const hasWords = (text: string) => (metric: Metric) => {
    const [words, names] = [wordsOf(text), [...groupNames(metric), ...fieldNames(metric)].join(" ")];
    return words.length > 0 && words.every((word) => names.includes(word));
  };
  const isGroup = (metric: Metric) => groupNames(metric).some(isWanted);
  return closest(
    metrics,
    (metric) => groupNames(metric).some((group) => fieldNames(metric).some((field) => isWanted(group + field))),
    (metric) => isGroup(metric) && metric.field === "usage",
    (metric) => isGroup(metric) && metric.unit === "%",
    (metric) => fieldNames(metric).some(isWanted),
    isGroup,
    hasWords(given),
    hasWords(respelled),
  );
}

export const describeMetric = ({ path, labels, unit, isNumber }: Metric) =>
  `${withLabels(path, labels)}${isNumber ? unit && ` in ${unit}` : ", text"}`;

export function oneMetric(metrics: Metric[], given: string, app: string): Metric {
  const found = metricsLike(metrics, given);
  if (found[0] && found.length === 1) return found[0];
  const name = JSON.stringify(given);
  if (found[0]) throw new Refusal("conflict", `${name} could be: ${listed(found.map(describeMetric))}. Give one.`);
  const paths = metrics.map(({ path }) => path);
  throw new Refusal("not_found", `A ${app} monitor has no metric like ${name}. It has: ${listed(paths, 80)}.`);
}

/** One address often has several monitors, of which only one has the metric. */
export async function monitorWith(api: Api, monitors: Monitor[], given: string, metric?: string): Promise<Monitor> {
  const found = findMonitors(monitors, given);
  if (found.length === 1 || !metric) return onlyOne(found, given);
  const byType = await metricsByType(api, found);
  const matches = ({ app }: Monitor) => metricsLike(byType.get(app) ?? [], metric).length;
  const likeliest = closest(
    found,
    (each) => matches(each) === 1,
    (each) => matches(each) > 1,
    () => true,
  );
  return onlyOne(likeliest, given);
}
