// What every tool gives: first what stands out, then the figures, then what could not be read.
import { messageOf } from "../../core/errors.js";
import { oneLine, paragraphs } from "../../core/text.js";

export const FAULTS = ["job_failure", "checkpoint_failure", "stalled_stream", "backlog"] as const;

export type Cause =
  | "bad_record"
  | "code_error"
  | "out_of_memory"
  | "infrastructure"
  | "external_system"
  | "slow_operator"
  | "hot_key"
  | "upstream_silent"
  | "idle_input"
  | "records_dropped"
  | "blocked_sink"
  | "back_pressure"
  | "state_too_large"
  | "storage"
  | "unknown";

export interface Finding {
  fault: (typeof FAULTS)[number];
  cause: Cause;
  operator?: string;
  text: string;
}

export interface Digest {
  findings?: Finding[];
  /** One line or two, for a diagnosis. */
  summary?: string[];
  /** For a closer look. */
  details?: string[];
  missing?: string[];
}

const MAX_FINDINGS = 4;
const LEADS = {
  none: "Nothing stands out.",
  unknown: "Nothing stands out in what could be read, but data is missing, so this does not show health.",
};

export function render(heading: string, digests: Digest[], depth: "summary" | "details"): string {
  // A fault earlier in the list tends to bring about those after it.
  const rank = ({ fault, cause }: Finding) => FAULTS.indexOf(fault) + (cause === "unknown" ? 1.5 : 0);
  const findings = digests.flatMap((each) => each.findings ?? []).sort((a, b) => rank(a) - rank(b));
  const missing = [...new Set(digests.flatMap((each) => each.missing ?? []))];
  const facts = digests.flatMap(({ summary = [], details = [] }) =>
    depth === "summary" ? summary : [...summary, ...details],
  );
  const nothing = missing.length > 0 ? "unknown" : "none";
  const { fault, cause, operator = "" } = findings[0] ?? { fault: nothing, cause: nothing };
  const lead = [
    findings.length > 0 ? "Stands out:" : LEADS[nothing],
    ...capped(findings, MAX_FINDINGS, ({ text }) => `- ${text}`),
    // One part cannot show that the whole is healthy, nor which of several faults comes first.
    ...(depth === "summary" ? [`Points to: fault ${fault}, cause ${cause}, operator ${quoted(operator)}.`] : []),
  ].join("\n");
  return paragraphs(lead, missing.map((text) => `Missing: ${text}`).join("\n"), [heading, ...facts].join("\n"));
}

/** One part that cannot be read does not spoil the others. */
export const orMissing = (part: string, signal: AbortSignal, digest: Promise<Digest>): Promise<Digest> =>
  digest.catch((error) => {
    signal.throwIfAborted();
    return { missing: [`${part}. ${messageOf(error)}`] };
  });

export function capped<T>(items: T[], max: number, line: (item: T) => string): string[] {
  return [...items.slice(0, max).map(line), ...(items.length > max ? [`… and ${items.length - max} more`] : [])];
}

export const quoted = (name: string) => JSON.stringify(oneLine(name, 100));
export const percent = (share: number | undefined) => (share === undefined ? "missing" : `${Math.round(share * 100)}%`);
export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(Math.round(ms), 0)} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} days`;
}

/** The item with the highest value, of those that have one. */
export function highest<T>(items: T[], value: (item: T) => number | undefined): T | undefined {
  return items.filter((item) => value(item) !== undefined).sort((a, b) => (value(b) ?? 0) - (value(a) ?? 0))[0];
}
