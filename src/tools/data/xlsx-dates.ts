// A spreadsheet stores a date as a number of days, and only the cell's format says that it is one.

export type DateStyle = "date" | "time" | "duration";

const DAY_MS = 86_400_000;

export function dateStyleOf(id: number, code: string | undefined): DateStyle | undefined {
  if (code === undefined) {
    if (id === 46) return "duration";
    if ([18, 19, 20, 21, 32, 33, 45, 47, 55, 56].includes(id)) return "time";
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? "date" : undefined;
  }
  if (/\[(h+|m+|s+)\]/i.test(code)) return "duration";
  const letters = code.replace(/"[^"]*"|\[[^\]]*\]|[\\_*].|General/gi, "");
  if (/[yd]|mmm/i.test(letters)) return "date";
  if (/[hs]/i.test(letters)) return "time";
  return /m/i.test(letters) && !/[0#]/.test(letters) ? "date" : undefined;
}

/** As ISO text, or `undefined` for a number that is no date. */
export function fromSerial(days: number, style: DateStyle, is1904: boolean): string | undefined {
  if (days < 0 || days > 2_900_000) return undefined;
  // The 1900 system counts a 29 February 1900, which never was.
  const start = is1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, days < 60 ? 31 : 30);
  const elapsed = Math.round(days * DAY_MS);
  const [date, time = ""] = new Date(start + elapsed)
    .toISOString()
    .replace(/(\.000)?Z$/, "")
    .split("T");
  if (style === "duration") return `${Math.floor(elapsed / 3_600_000)}${time.slice(2)}`;
  if (style === "time" && days < 1) return time;
  return time === "00:00:00" ? date : `${date} ${time}`;
}
