// Alerts, and the rules that raise them.
import { z } from "zod";
import { count, oneLine } from "../../core/text.js";
import { listed, pairsOf } from "../names.js";
import { dialectOf, monitorsOf, rulesOf } from "./catalogue.js";
import { reading } from "./define.js";
import { bullets, timeOf, withTable } from "./digest.js";
import { boundIds, flawOf } from "./rule-expression.js";
import { alertShape, SEVERITIES } from "./shapes.js";

const mentions = (search: string | undefined) => (row: object) =>
  !search || Object.values(row).join(" ").toLowerCase().includes(search.toLowerCase());

const withoutInternal = (labels: object) =>
  Object.fromEntries(Object.entries(labels).filter(([name]) => !name.startsWith("__")));

const rankOf = (severity = "") => (SEVERITIES as readonly string[]).concat(severity).indexOf(severity);

export const alerts = reading({
  name: "hertzbeat_alerts",
  description: "HertzBeat's alerts, worst first, each with its monitor, its message and the rule that raised it.",
  schema: z.object({
    status: z.enum(["firing", "resolved", "all"]).default("firing"),
    search: z.string().optional().describe("text in the monitor, rule, labels or message"),
  }),
  headline: ({ status, search }) => search ?? status,
  async read(api, { status, search }, context) {
    const all = await api.list("/api/alerts", alertShape, { status: status === "all" ? undefined : status });
    const [rules, monitors] = await Promise.all([rulesOf(api), monitorsOf(api)]);
    const rows = all
      .sort((a, b) => rankOf(a.labels.severity) - rankOf(b.labels.severity) || (b.startAt ?? 0) - (a.startAt ?? 0))
      .map((alert) => {
        // `instance` is the monitor's id in 1.7, and its address in 1.8.
        const { alertname, defineid, severity, instancename, instance, instancehost, ...labels } = alert.labels;
        const rule = rules.find(({ id, name }) => (defineid ? String(id) === defineid : name === alertname));
        // A periodic rule's alert has the labels of its series instead.
        const monitor = monitors.find(({ id, name }) =>
          instancename ? name === instancename : String(id) === (labels.__monitor_id__ ?? instance),
        );
        // Nothing resolves an alert once its rule or its monitor is deleted.
        const isOrphan = alert.status === "firing" && defineid && (!rule || (instancename && !monitor));
        return {
          ...{ status: alert.status, severity, rule: alertname, monitor: instancename ?? monitor?.name },
          address: instancehost ?? instance,
          monitor_status: monitor?.status,
          ...{ started_at: timeOf(alert.startAt), active_at: timeOf(alert.activeAt), ended_at: timeOf(alert.endAt) },
          ...{ times: alert.triggerTimes, message: alert.content, expression: rule?.expr },
          ...{ labels: pairsOf(withoutInternal(labels)), annotations: pairsOf(alert.annotations) },
          note: isOrphan
            ? "STALE: its rule or monitor is deleted or renamed, so it says nothing about now."
            : undefined,
        };
      })
      .filter(mentions(search));

    const total = `${count(all.length, status === "all" ? "alert" : `${status} alert`)} in ${api.connection.label}.`;
    const head = search ? `${total} Matching: ${rows.length}.` : total;
    const alerted = new Set(all.flatMap((each) => (each.status === "firing" ? each.labels.instancename : [])));
    const silent = monitors.filter((each) => each.status === "down" && !alerted.has(each.name)).map(({ name }) => name);
    const note = status !== "resolved" && silent.length > 0 && `Down, with no alert firing: ${listed(silent)}.`;
    const lines = rows.map((row) =>
      [
        `${row.status}, ${row.severity ?? "no severity"}: ${JSON.stringify(row.rule ?? "")}`,
        `on ${row.monitor ?? "no monitor"} (${[row.address, row.monitor_status].filter(Boolean).join(", ")})`,
        `since ${row.started_at ?? "an unknown time"}${row.ended_at ? ` until ${row.ended_at}` : ""}.`,
        row.note,
        `Message: ${JSON.stringify(oneLine(row.message, 200))}.`,
        `Rule: ${row.expression ?? "unknown"}`,
        row.labels && `[${row.labels}]`,
      ]
        .filter(Boolean)
        .join(" "),
    );
    return withTable(context, api, ["alerts", status, search], rows, () => [head, bullets(lines, 15), note]);
  },
});

export const rules = reading({
  name: "hertzbeat_rules",
  description: "List HertzBeat's threshold rules, and say which of them can never fire.",
  schema: z.object({ search: z.string().optional().describe("text in the name, expression or monitors") }),
  headline: ({ search }) => search ?? "all",
  async read(api, { search }, context) {
    const [all, monitors] = await Promise.all([rulesOf(api), monitorsOf(api)]);
    const dialect = await dialectOf(api, monitors);
    const nameOf = (id: string) => monitors.find((each) => String(each.id) === id)?.name ?? `${id} (deleted)`;
    const rows = all
      .map((rule) => ({
        ...{ name: rule.name, type: rule.type, severity: rule.labels.severity, times: rule.times },
        ...{ expression: rule.expr, monitors: boundIds(rule.expr).map(nameOf).join(", ") },
        ...{ labels: pairsOf(rule.labels), template: rule.template, never_fires: flawOf(rule, dialect) },
      }))
      .filter(mentions(search));
    const head = `${count(all.length, "rule")} in ${api.connection.label}.${search ? ` Matching: ${rows.length}.` : ""}`;
    const lines = rows.map(
      (row) =>
        `${JSON.stringify(row.name)}${row.never_fires ? ` NEVER FIRES (${row.never_fires})` : ""}: ${row.type}, ` +
        `${row.severity ?? "no severity"}, ${count(row.times ?? 1, "time")}${row.monitors && `, on ${row.monitors}`}: ${row.expression}`,
    );
    return withTable(context, api, ["rules", search], rows, () => [head, bullets(lines)]);
  },
});
