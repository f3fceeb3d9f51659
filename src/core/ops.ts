// The systems that the on-call agents read.
import { isAmong } from "./agents.js";

export const OPS_KINDS = ["flink", "hertzbeat", "prometheus"] as const;
export type OpsKind = (typeof OPS_KINDS)[number];

export const OPS_NAMES: Record<OpsKind, string> = { flink: "Flink", hertzbeat: "HertzBeat", prometheus: "Prometheus" };

/** A profile has these only if it lists them. */
export const OPS_TOOLS: Record<OpsKind, string[]> = {
  flink: ["flink_diagnose", "flink_inspect", "flink_logs", "flink_jobs"],

  hertzbeat: [
    "monitors",
    "current",
    "history",
    "alerts",
    "rules",
    "metrics",
    "form",
    "add_monitor",
    "set_threshold",
  ].map((name) => `hertzbeat_${name}`),

  prometheus: ["prometheus_query", "prometheus_range", "prometheus_metrics", "prometheus_alerts"],
};

/** The kinds of which a profile lists a tool. `*` was written before there were such tools, and does not stand for them. */
export function opsKindsIn(tools: string[]): OpsKind[] {
  const patterns = tools.filter((pattern) => pattern !== "*");
  return OPS_KINDS.filter((kind) => OPS_TOOLS[kind].some((name) => isAmong(patterns, name)));
}
