// Reads what Alertmanager and HertzBeat send.
import { z } from "zod";
import { sha256 } from "../../computer/hash.js";
import { ALERT_SOURCES, type Alert, type AlertSource } from "../../core/alerts.js";
import { messageOf, Refusal } from "../../core/errors.js";
import { clip } from "../../core/text.js";
import { describeIssues } from "../requests.js";

const MAX_PAIRS = 64;
const MAX_NAME_CHARS = 100;
const MAX_VALUE_CHARS = 1000;

const value = z.union([z.string(), z.number(), z.boolean()], { error: "must be text" }).transform(String);
const pairs = z.record(z.string(), value.nullable());
const status = z
  .string()
  .toLowerCase()
  .pipe(z.enum(["firing", "resolved"]));
const time = z.string().refine((text) => /^\d{4}-/.test(text) && !Number.isNaN(Date.parse(text)), "must be a time");

const alertmanagerSchema = z.object({
  status: status.optional(),
  groupKey: z.string().optional(),
  truncatedAlerts: z.int().nonnegative().optional(),
  alerts: z.array(
    z.object({
      status: status.optional(),
      labels: pairs,
      annotations: pairs.nullish(),
      startsAt: time,
      endsAt: time.nullish().catch(undefined),
      generatorURL: z.string().nullish(),
      fingerprint: z.string().optional(),
    }),
  ),
});

/** Its own template writes the server's local time with no zone. Another may write milliseconds. */
const hertzBeatTime = z.union([z.string().max(40), z.int().min(0).max(1e14).transform(isoOf)]);

const hertzBeatSchema = z.object({
  status: z.string().optional(),
  alerts: z.array(
    z.object({
      labels: pairs,
      annotations: pairs.nullish(),
      content: z.string().nullish(),
      startAt: hertzBeatTime,
      endAt: hertzBeatTime.nullish(),
    }),
  ),
});

/** Each alert once. */
export function readNotification(source: AlertSource, body: string): Alert[] {
  const alerts = source === "alertmanager" ? fromAlertmanager(body) : fromHertzBeat(body);
  return [...new Map(alerts.map((alert) => [alert.key, alert])).values()];
}

function fromAlertmanager(body: string): Alert[] {
  const source = "alertmanager";
  const { alerts, groupKey, truncatedAlerts, status } = parse(source, body, alertmanagerSchema);
  const group = digestOf(source, groupKey ?? namesIn(alerts));
  return alerts.map(({ labels, annotations, fingerprint, generatorURL, ...alert }) => {
    const startsAt = isoOf(alert.startsAt);
    const isResolved = (alert.status ?? status) === "resolved";
    // Prometheus's link has the rule's expression, which is where an investigation begins.
    const expression = URL.parse(generatorURL ?? "", "http://localhost")?.searchParams.get("g0.expr");
    return {
      ...{ key: digestOf(source, fingerprint || sorted(labels), startsAt), source, group, isResolved, startsAt },
      endsAt: isResolved && alert.endsAt ? isoOf(alert.endsAt) : undefined,
      labels: bounded(labels),
      annotations: bounded({ expression, ...annotations }),
      cutBySender: truncatedAlerts,
    };
  });
}

/** It sends no fingerprint and no group, and a status only for the whole. */
function fromHertzBeat(body: string): Alert[] {
  const source = "hertzbeat";
  const { alerts, status } = parse(source, repaired(body), hertzBeatSchema);
  const group = digestOf(source, namesIn(alerts));
  return alerts.map(({ labels, annotations, content, startAt, endAt }) => ({
    ...{ key: digestOf(source, sorted(labels), startAt), source, group, startsAt: startAt },
    isResolved: status === "resolved" || Boolean(endAt),
    endsAt: endAt || undefined,
    labels: bounded(labels),
    annotations: bounded({ content, ...annotations }),
  }));
}

/** HertzBeat's template leaves commas before braces, in 1.7.0 doubles one, and does not escape `alertName`. */
function repaired(body: string): string {
  let inString = false;
  return body.replace(/^ {4}"alertName": ".*"\r?$/m, "").replace(/\\.|"|,(?=\s*[,}\]])/gs, (found) => {
    if (found === '"') inString = !inString;
    return found === "," && !inString ? "" : found;
  });
}

function parse<Shape>(source: AlertSource, body: string, schema: z.ZodType<Shape>): Shape {
  const refusal = (cause: string) =>
    new Refusal("invalid", clip(`This is not a notification of ${ALERT_SOURCES[source]}'s. ${cause}`, 2000));
  let json: unknown;
  try {
    json = JSON.parse(body);
  } catch (error) {
    throw refusal(`It is not JSON: ${messageOf(error)}`);
  }
  const parsed = schema.safeParse(json);
  if (!parsed.success) throw refusal(describeIssues(parsed.error));
  return parsed.data;
}

type Pairs = Record<string, string | null | undefined>;

function bounded(all: Pairs): Record<string, string> {
  const kept = Object.entries(all).flatMap(([name, text]) =>
    text ? [[clip(name, MAX_NAME_CHARS), clip(text, MAX_VALUE_CHARS)]] : [],
  );
  return Object.fromEntries(kept.slice(0, MAX_PAIRS));
}

function isoOf(time: string | number): string {
  return new Date(time).toISOString();
}

const sorted = (labels: Pairs) => Object.entries(labels).sort(([a], [b]) => (a < b ? -1 : 1));
const namesIn = (alerts: { labels: Pairs }[]) => [...new Set(alerts.map(({ labels }) => labels.alertname))].sort();
const digestOf = (...parts: unknown[]) => sha256(JSON.stringify(parts));
