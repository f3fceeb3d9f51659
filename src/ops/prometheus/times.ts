// Spans, moments and steps, all in seconds.
import { Refusal } from "../../core/errors.js";
import { clip } from "../../core/text.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const UNITS = { s: 1, m: MINUTE, h: HOUR, d: DAY, w: 7 * DAY, y: 365 * DAY };
const PART =
  /(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?|y(?:ears?)?) ?/g;
const STEPS = [1, 5, 15, 30, ...[1, 2, 5, 10, 15, 30].map((n) => n * MINUTE), ...[1, 3, 6, 12].map((n) => n * HOUR)];
const MAX_POINTS = 300;

/** Such as "90m", "1h30m" or "2 days". */
function spanIn(given: string): number | undefined {
  const text = given.trim().toLowerCase();
  if (text.replace(PART, "")) return undefined;
  const parts = [...text.matchAll(PART)].map(([, n, unit = ""]) => Number(n) * UNITS[unit[0] as keyof typeof UNITS]);
  return Math.ceil(parts.reduce((sum, part) => sum + part, 0)) || undefined;
}

export function parseSpan(text: string): number {
  const span = spanIn(text);
  if (span) return span;
  throw new Refusal("invalid", `${JSON.stringify(clip(text, 50))} is no span of time. Write it like 30m, 6h or 7d.`);
}

/** Gives nothing for the present. A time with no zone is in UTC. */
export function parseMoment(given: string | undefined, now: number): number | undefined {
  const text = given?.trim() ?? "";
  if (/^(now)?$/i.test(text)) return undefined;
  if (/^\d{10}(\.\d+)?$/.test(text)) return Number(text);
  const ago = spanIn(text.replace(/^(now ?)?-| ago$/gi, ""));
  if (ago) return now - ago;
  const iso = text.replace(" ", "T").replace(/T[\d:.]+$/, "$&Z");
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(iso) / 1000 : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new Refusal(
    "invalid",
    `${JSON.stringify(clip(text, 50))} is no time. Write it like 2030-01-31T08:00:00Z or "2h ago".`,
  );
}

/** The shortest round step that keeps a series to a chart's worth of points. */
export const stepFor = (span: number): number =>
  STEPS.find((step) => span / step <= MAX_POINTS) ?? Math.ceil(span / MAX_POINTS / DAY) * DAY;

export function showSpan(seconds: number): string {
  const unit = (["d", "h", "m"] as const).find((each) => seconds % UNITS[each] === 0) ?? "s";
  return `${seconds / UNITS[unit]}${unit}`;
}

export const showTime = (seconds: number): string => new Date(seconds * 1000).toISOString().replace(/\.\d+Z$/, "Z");
