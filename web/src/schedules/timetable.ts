// A schedule's times: as a person chooses them, as the API takes them, and in words.
import type { NewSchedule } from "@tenax/core/schedule";
import cronstrue from "cronstrue";
import "cronstrue/locales/zh_CN";
import { type Language, LOCALES } from "../base/words";
import { words } from "./words";

export type Timetable = Pick<NewSchedule, "cron" | "every">;

export interface Choice {
  repeat: keyof typeof words.en.repeats;
  amount: string;
  unit: keyof typeof words.en.units;
  /** 0 is Sunday. */
  day: string;
  /** Such as 07:30. */
  time: string;
  cron: string;
}

export const FIRST_CHOICE: Choice = { repeat: "daily", amount: "30", unit: "m", day: "1", time: "09:00", cron: "" };

export function timetableOf({ repeat, amount, unit, day, time, cron }: Choice): Timetable {
  if (repeat === "interval") return { every: amount + unit };
  if (repeat === "cron") return { cron: cron.trim() };
  const [hour, minute] = time.split(":").map(Number);
  return { cron: `${minute} ${hour} * * ${{ daily: "*", weekdays: "1-5", weekly: day }[repeat]}` };
}

const UNITS: Record<string, string> = { s: "second", m: "minute", h: "hour", d: "day", w: "week" };

function describeInterval(every: string, language: Language): string | undefined {
  const parts = [...every.replace(/\s/g, "").matchAll(/(\d+)([smhdw])/g)].map(([, amount, unit = ""]) =>
    Number(amount).toLocaleString(LOCALES[language], { style: "unit", unit: UNITS[unit], unitDisplay: "long" }),
  );
  return parts.length > 0 ? words[language].every(parts.join(" ")) : undefined;
}

/** 1 January 2024 was a Monday. */
export const weekdayName = (day: number, language: Language): string =>
  new Date(2024, 0, day).toLocaleDateString(LOCALES[language], { weekday: "long" });

/** The lines that the form's simple choices give, in plainer words than the library has. */
function describeSimple(cron: string, language: Language): string | undefined {
  const [, minute = "", hour = "", days] = /^([0-5]?\d) ([01]?\d|2[0-3]) \* \* (\*|1-5|[0-7])$/.exec(cron) ?? [];
  if (!days) return undefined;
  const t = words[language];
  const time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (days === "*") return t.at(t.repeats.daily, time);
  return t.at(days === "1-5" ? t.repeats.weekdays : t.weekly(weekdayName(Number(days), language)), time);
}

function describeCron(cron: string, language: Language): string | undefined {
  try {
    const text = cronstrue.toString(cron, {
      locale: LOCALES[language].replace("-", "_"),
      use24HourTimeFormat: true,
    });
    return language === "zh" ? text.replaceAll(", ", "，") : text;
  } catch {
    return undefined;
  }
}

/** Undefined for what cannot be read. It is the server that decides what is valid. */
export const describeTimetable = ({ cron = "", every }: Timetable, language: Language): string | undefined =>
  every === undefined
    ? (describeSimple(cron, language) ?? describeCron(cron, language))
    : describeInterval(every, language);
