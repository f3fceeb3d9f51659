import { expect, test } from "vitest";
import { checkedZone, describeTime } from "../../src/core/zones.js";
import { dueTimes, timetableOf } from "../../src/tasks/timetable.js";

const createdAt = "2027-01-01T00:00:07.500Z";
const of = (timing, timezone = "UTC") => timetableOf({ ...timing, timezone, createdAt });

function times(timetable, from, count) {
  let time = Date.parse(from);
  return Array.from({ length: count }, () => {
    time = timetable.next(time);
    return new Date(time).toISOString().slice(5, 16);
  });
}

test.each([
  ["0 7 * * 1-5", ["01-01T07:00", "01-04T07:00", "01-05T07:00"]],
  ["0 0 13 * fri", ["01-08T00:00", "01-13T00:00", "01-15T00:00"]],
  ["0 0 * * 7", ["01-03T00:00", "01-10T00:00", "01-17T00:00"]],
  ["0 0 * * 0,7", ["01-03T00:00", "01-10T00:00", "01-17T00:00"]],
  ["0 0 * JAN,jul SAT-SUN", ["01-02T00:00", "01-03T00:00", "01-09T00:00"]],
  ["  */30,0\t9 * * wed ", ["01-06T09:00", "01-06T09:30", "01-13T09:00"]],
  ["@monthly", ["02-01T00:00", "03-01T00:00", "04-01T00:00"]],
])("%s is read as cron reads it", (cron, expected) => {
  expect(times(of({ cron }), createdAt, 3)).toEqual(expected);
});

test("a daily time comes once on the days on which the clocks change", () => {
  const at = (cron) => of({ cron }, "America/New_York");
  expect(times(at("30 2 * * *"), "2027-03-13", 3)).toEqual(["03-13T07:30", "03-14T07:30", "03-15T06:30"]);
  expect(times(at("30 1 * * *"), "2027-11-06", 3)).toEqual(["11-06T05:30", "11-07T05:30", "11-08T06:30"]);
  expect(times(at("30 * * * *"), "2027-11-07T05:00Z", 3)).toEqual(["11-07T05:30", "11-07T06:30", "11-07T07:30"]);
  expect(times(at("30 * * * *"), "2027-03-14T06:00Z", 3)).toEqual(["03-14T06:30", "03-14T07:30", "03-14T08:30"]);
  const halfHourChange = of({ cron: "15 2 * * *" }, "Australia/Lord_Howe");
  expect(times(halfHourChange, "2027-10-01", 3)).toEqual(["10-01T15:45", "10-02T15:45", "10-03T15:15"]);
  // Temporal fires at the second half past one too.
  expect(dueTimes(at("30 1 * * *"), Date.parse("2027-11-07T05:30Z"), Date.parse("2027-11-07T06:30Z"))).toBeUndefined();
});

test.each([
  ["Europe/Berlin", "2027-03-28T01:00Z"],
  ["Europe/Berlin", "2027-10-31T01:00Z"],
  ["America/Santiago", "2027-09-05T04:00Z"],
  ["Australia/Lord_Howe", "2027-04-03T15:00Z"],
])("around the change in %s at %s, catching up finds the time that counting on does", (zone, change) => {
  const hours = (count) => Date.parse(change) + count * 3_600_000;
  for (const cron of ["*/20 * * * *", "10,40 0-3 * * *", "30 2 * * *"]) {
    const timetable = of({ cron }, zone);
    const all = [timetable.next(hours(-60))];
    while (all.at(-1) < hours(6)) all.push(timetable.next(all.at(-1)));
    for (let now = hours(-3); now < hours(5); now += 1_500_000)
      expect(dueTimes(timetable, hours(-60), now).last).toBe(all.findLast((time) => time <= now));
  }
});

test("an interval counts from its schedule's creation", () => {
  expect(times(of({ every: "1h 30m" }), createdAt, 2)).toEqual(["01-01T01:30", "01-01T03:00"]);
  expect(of({ every: "1w" }).next(Date.parse(createdAt))).toBe(Date.parse("2027-01-08T00:00:07Z"));
});

test.each([
  [{ cron: "* * * * *" }, "2027-01-01T00:01:00Z", "2030-06-01T12:00:00Z"],
  [{ cron: "0 7 * * *" }, "2027-01-01T07:00:00Z", "2030-06-01T07:00:00Z"],
  [{ every: "1s" }, "2027-01-01T00:00:08Z", "2030-06-01T12:00:30Z"],
])("years of downtime of %o come to a first time and a last", (timing, first, last) => {
  const due = dueTimes(of(timing), Date.parse(createdAt), Date.parse("2030-06-01T12:00:30.900Z"));
  expect(due).toEqual({ first: Date.parse(first), last: Date.parse(last) });
});

test.each([
  [{}, /either cron/],
  [{ cron: "* * * * *", every: "1m" }, /either cron/],
  [{ cron: "" }, /5 fields, and has 0/],
  [{ cron: "0 0 7 * * *" }, /5 fields, and has 6/],
  [{ cron: "61 * * * *" }, /bad minute, "61".*0-59/],
  [{ cron: "0 24 * * *" }, /bad hour/],
  [{ cron: "0 1,,2 * * *" }, /bad hour/],
  [{ cron: "*/0 * * * *" }, /bad minute/],
  [{ cron: "0 0 L * *" }, /not supported/],
  [{ cron: "0 0 * * 1#2" }, /not supported/],
  [{ cron: "0 0 * * monday" }, /bad day of week/],
  [{ cron: "0 0 30 2 *" }, /never comes/],
  [{ cron: "0 0 31 4,6 *" }, /never comes/],
  [{ cron: "@reboot" }, /not one of @hourly/],
  [{ cron: "CRON_TZ=Asia/Tokyo 0 7 * * *" }, /names a zone/],
  ...["", "15", "0s", "-5m", "1.5h", "500ms", "1M", "2y", "999d"].map((every) => [{ every }, /not an interval/]),
])("%o is refused", (timing, cause) => {
  expect(() => of(timing)).toThrow(cause);
});

test("a zone is a place or UTC, and no abbreviation", () => {
  const zones = ["europe/berlin", "utc", "Asia/Kolkata", "America/Port-au-Prince"].map(checkedZone);
  expect(zones).toEqual(["Europe/Berlin", "UTC", "Asia/Kolkata", "America/Port-au-Prince"]);
  for (const name of ["", "BST", "+02:00", "Mars/Olympus"]) expect(() => checkedZone(name)).toThrow(/not a zone/);
  expect(() => checkedZone("new york")).toThrow('"America/New_York"');
  expect(describeTime("2027-03-01T15:00Z", "Asia/Tokyo")).toBe("Tuesday 2027-03-02 00:00");
});
