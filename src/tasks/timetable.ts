// When a schedule is due. Temporal's cron wants both day fields to match and ignores daylight saving, so it is given
// a specification that covers these times, and a firing at any other time starts nothing.
import { type CalendarSpec, DAYS_OF_WEEK, MONTHS, type ScheduleSpec } from "@temporalio/client";
import { CronExpressionParser, type CronFieldCollection } from "cron-parser";
import { messageOf, Refusal } from "../core/errors.js";
import type { NewSchedule } from "../core/schedule.js";
import { offsetAt } from "../core/zones.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const UNIT_MS = { s: 1000, m: 60_000, h: HOUR, d: DAY, w: 7 * DAY };
const SHORTHANDS: Record<string, string> = {
  "@hourly": "0 * * * *",
  "@daily": "0 0 * * *",
  "@midnight": "0 0 * * *",
  "@weekly": "0 0 * * 0",
  "@monthly": "0 0 1 * *",
  "@yearly": "0 0 1 1 *",
  "@annually": "0 0 1 1 *",
};
const FIELDS = ["minute", "hour", "day of month", "month", "day of week"];
const LARGEST_CHANGE = 2 * HOUR;
/** Temporal is given the times anew at each start. */
const YEARS_AHEAD = 5;
/** Any more are caught up by the next firing. */
const MAX_TIMES_AT_CHANGE = 6;

export interface Timetable {
  /** The first time after this one. */
  next(after: number): number;
  /** One of the last few times up to this one. */
  near(time: number): number;
  spec(now: number): ScheduleSpec;
}

type Timing = Pick<NewSchedule, "cron" | "every"> & { timezone: string; createdAt: string };

/** Refuses a line or an interval that cannot work. */
export function timetableOf({ cron, every, timezone, createdAt }: Timing): Timetable {
  if (cron !== undefined && every === undefined) return cronTimetable(cron, timezone);
  if (every !== undefined && cron === undefined) return intervalTimetable(every, Date.parse(createdAt));
  throw new Refusal("invalid", 'Give either cron, such as "0 7 * * 1-5", or every, such as "15m".');
}

/** The first and the last of the times after `after` that have come. */
export function dueTimes(
  timetable: Timetable,
  after: number,
  now: number,
): { first: number; last: number } | undefined {
  const first = timetable.next(after);
  if (first > now) return undefined;
  let last = Math.max(first, timetable.near(now));
  for (let next = timetable.next(last); next <= now; next = timetable.next(next)) last = next;
  return { first, last };
}

function intervalTimetable(text: string, since: number): Timetable {
  const compact = text.replace(/\s/g, "");
  const parts = /^(\d+[smhdw])+$/.test(compact) ? [...compact.matchAll(/(\d+)(.)/g)] : [];
  const every = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit as "s"], 0);
  if (every < 1000 || every > 366 * DAY) {
    throw new Refusal(
      "invalid",
      `every: ${JSON.stringify(text)} is not an interval from 1s to 366d. Write whole numbers with s, m, h, d or w, such as "15m" or "1h30m".`,
    );
  }
  const offset = (Math.floor(since / 1000) * 1000) % every;
  const near = (time: number) => time - ((time - offset) % every);
  return { near, next: (after) => near(after) + every, spec: () => ({ intervals: [{ every, offset }] }) };
}

/** The parser only counts on the face of a clock, because it loses its way where some zones change theirs. */
function cronTimetable(text: string, zone: string): Timetable {
  const line = checkedLine(text);
  const face = CronExpressionParser.parse(line, { tz: "UTC" });
  const isHourly = face.fields.hour.values.length === 24;
  const offsetsAround = (time: number, span = LARGEST_CHANGE) =>
    [offsetAt(time - span, zone), offsetAt(time + span, zone)] as const;

  /** As in cron: a set hour comes once on the day of a change, and a line for every hour goes by the time that passes. */
  const timesShowing = (shown: number): number[] => {
    const [before, after] = offsetsAround(shown, DAY);
    if (before === after) return [shown - before];
    const real = [shown - before, shown - after].filter((time) => time + offsetAt(time, zone) === shown);
    return isHourly ? real : [real[0] ?? shown - before];
  };
  const next = (after: number): number => {
    face.reset(new Date(after + Math.min(...offsetsAround(after))));
    for (let first = Number.POSITIVE_INFINITY; ; ) {
      const shown = face.next().getTime();
      first = Math.min(first, ...timesShowing(shown).filter((time) => time > after));
      // Only around a change can a later reading be an earlier time.
      if (Number.isFinite(first) && shown - Math.max(...offsetsAround(first)) >= first) return first;
    }
  };
  return {
    next,
    near(time) {
      const [before, after] = offsetsAround(time, DAY);
      face.reset(new Date(time + before - (before === after ? 0 : 2 * LARGEST_CHANGE)));
      const shown = face.prev().getTime();
      return next(shown - Math.max(...offsetsAround(shown, DAY)) - 1000);
    },
    spec(now) {
      const calendars = calendarsOf(face.fields);
      const offsets = [now, now + 182 * DAY].map((time) => offsetAt(time, zone));
      if (line.endsWith(" * * * *") && offsets.every((offset) => offset % HOUR === 0)) return { calendars };
      // Intervals count from 1970 in any zone, so one as long as all time since then names a single moment.
      return { timezone: zone, calendars, intervals: timesAtChanges(next, zone, now).map((every) => ({ every })) };
    },
  };
}

function calendarsOf({ minute, hour, dayOfMonth, month, dayOfWeek }: CronFieldCollection): CalendarSpec[] {
  const times = {
    minute: [...minute.values],
    hour: [...hour.values],
    month: MONTHS.filter((_, index) => month.values.some((value) => value === index + 1)),
  };
  const byDate = { ...times, dayOfMonth: dayOfMonth.values.map(Number) };
  const byWeekday = {
    ...times,
    dayOfWeek: DAYS_OF_WEEK.filter((_, day) => dayOfWeek.values.some((value) => value === day)),
  };
  if (dayOfWeek.isWildcard) return [byDate];
  return dayOfMonth.isWildcard ? [byWeekday] : [byDate, byWeekday];
}

/** The times in the hours that the clocks skip or repeat, which Temporal's calendars miss. */
function timesAtChanges(next: Timetable["next"], zone: string, now: number): number[] {
  const times: number[] = [];
  const yesterday = now - (now % DAY) - DAY;
  for (let week = yesterday; week < now + YEARS_AHEAD * 366 * DAY; week += 7 * DAY) {
    const before = offsetAt(week, zone);
    const jump = offsetAt(week + 7 * DAY, zone) - before;
    if (jump === 0) continue;
    let change = week;
    for (const step of [DAY, HOUR, HOUR / 4]) while (offsetAt(change + step, zone) === before) change += step;
    change += HOUR / 4;
    let time = change + Math.min(jump, 0) - 1000;
    for (let found = 0; found < MAX_TIMES_AT_CHANGE; found++) {
      time = next(time);
      if (time >= change + Math.abs(jump)) break;
      times.push(time);
    }
  }
  return times;
}

function checkedLine(text: string): string {
  const refuse = (why: string) => new Refusal("invalid", `cron: ${JSON.stringify(text)} ${why}`);
  const given = text.trim().toLowerCase();
  if (/^(cron_)?tz=/.test(given)) throw refuse("names a zone. Give that as the timezone.");
  if (given.startsWith("@") && !SHORTHANDS[given]) throw refuse(`is not one of ${Object.keys(SHORTHANDS).join(", ")}.`);
  const fields = (SHORTHANDS[given] ?? given).split(/\s+/).filter(Boolean);
  if (fields.length !== FIELDS.length)
    throw refuse(`must have 5 fields, and has ${fields.length}: ${FIELDS.join(", ")}. For seconds, use every.`);
  const line = fields
    .map((field, index) => {
      try {
        return valuesOf(field, index);
      } catch (error) {
        throw refuse(`has a bad ${FIELDS[index]}, "${field}": ${messageOf(error).replace(/^\w+ error, /, "")}.`);
      }
    })
    .join(" ");
  try {
    CronExpressionParser.parse(line, { tz: "UTC" }).next();
  } catch {
    throw refuse("names a date that never comes.");
  }
  return line;
}

/** A field as a plain list, because the parser refuses what cron takes: a value twice, or "fri-sun". */
function valuesOf(field: string, index: number): string {
  if (field === "*" || field === "?") return "*";
  if (/[#lwh]/.test(field.replace(/[a-z]{3}/g, ""))) throw new Error("L, W, H and # are not supported");
  const values = field.split(",").flatMap((item) => {
    if (!item) throw new Error("a comma has no value beside it");
    const alone = FIELDS.map((_, at) => (at === index ? item.replace(/(?<!sun|0)-sun/, "-7") : "*"));
    const { minute, hour, dayOfMonth, month, dayOfWeek } = CronExpressionParser.parse(alone.join(" ")).fields;
    const lists = [minute.values, hour.values, dayOfMonth.values, month.values];
    return (lists[index] ?? dayOfWeek.values.map((day) => Number(day) % 7)).map(Number);
  });
  return [...new Set(values)].join(",");
}
