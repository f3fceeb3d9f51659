// Time zones.
import { Refusal } from "./errors.js";

const formats = new Map<string, Intl.DateTimeFormat>();

/** The zone's name as Temporal takes it. */
export function checkedZone(name: string): string {
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    // Node reads "BST" as Bangladesh and "CST" as Chicago, and some versions take an offset, which Temporal does not.
    if (known === "UTC") return known;
    if (name.includes("/")) return isSpelled(name) && name.toLowerCase() !== known.toLowerCase() ? name : known;
  } catch {}
  const city = `/${name.split("/").at(-1)?.trim().replaceAll(" ", "_").toLowerCase()}`;
  const meant = Intl.supportedValuesOf("timeZone").find((zone) => zone.toLowerCase().endsWith(city));
  throw new Refusal(
    "invalid",
    `timezone: ${JSON.stringify(name)} is not a zone's name. Give one such as "${meant ?? "Europe/Berlin"}" or "UTC".`,
  );
}

/** Node answers with old names, such as Asia/Calcutta, so a newer one is kept where it has its capitals. */
const isSpelled = (name: string) => /^[A-Z][a-z]+([/_][A-Z][a-z]+)+$/.test(name);

/** A date whose UTC fields are what a clock in the zone shows. */
function wallClock(time: number, timeZone: string): Date {
  const format =
    formats.get(timeZone) ?? new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  formats.set(timeZone, format);
  return new Date(`${format.format(time).replace(" ", "T")}Z`);
}

/** How far the zone is ahead of UTC at that time, in milliseconds. */
export function offsetAt(time: number, zone: string): number {
  return wallClock(time, zone).getTime() - Math.floor(time / 1000) * 1000;
}

/** Such as "Monday 2027-03-01 07:00". Seconds are shown where there are any. */
export function describeTime(time: number | string, zone: string): string {
  const clock = wallClock(new Date(time).getTime(), zone);
  const weekday = clock.toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });
  return `${weekday} ${clock.toISOString().slice(0, 19).replace("T", " ").replace(/:00$/, "")}`;
}
