// The narrowest type that holds all of a column's numbers or dates exactly.
import type { Engine } from "./engine.js";
import { CURRENCY, ISO_DATE, matcher, matches, PLAIN_NUMBER, type Reading, STORED, ZONE } from "./readings.js";

export interface Typed {
  sql: string;
  notes: string[];
  /** Set where the numbers do not all have the same one. */
  units?: string;
}

const MAX_EXACT_DECIMALS = 9;
const DATE_NAME = /(?<![a-z])(date|datum|fecha)(?![a-z])|日期/i;
/** The spreadsheet's day numbers from 1954 to 2064. */
const SERIAL_DAYS = [20_000, 60_000] as const;

export async function typeNumbers(engine: Engine, cell: string, reading: Reading, name: string): Promise<Typed> {
  const value = reading.value(cell);
  const isDressed = `NOT ${matches(cell, `${STORED}.*|${reading.name === "number" ? PLAIN_NUMBER : "-?\\d+"}|-?inf.*`)}`;
  type Found = [scale: number, least: number, most: number, units: string[] | null, example: string[] | null];
  const [[scale, least, most, found, example] = [0, 0, 0, null, null]] = await engine.all<Found>(`
    SELECT coalesce(max(CASE WHEN contains(lower(value), 'e')
        THEN strlen(rtrim(regexp_extract(value, '\\.(\\d+)', 1), '0')) - try_cast(regexp_extract(value, '[eE](.+)', 1) AS INTEGER)
        ELSE strlen(rtrim(split_part(value, '.', 2), '0')) END), 0),
      min(value::DOUBLE), max(value::DOUBLE),
      list(DISTINCT CASE WHEN dressed AND isfinite(value::DOUBLE) THEN regexp_extract(cell, '[^-−－–+0-9０-９.．,''’ ()eE][^-−－–0-9０-９ ()]*|EUR') ELSE '' END) FILTER (value::DOUBLE <> 0),
      arg_min([cell, value], line) FILTER (dressed)
    FROM (SELECT line, ${cell} AS cell, ${value} AS value, ${isDressed} AS dressed FROM cells) WHERE value IS NOT NULL`);
  if (DATE_NAME.test(name.replace(/([a-z])([A-Z])/g, "$1 $2")) && least > SERIAL_DAYS[0] && most < SERIAL_DAYS[1]) {
    const time = `TIMESTAMP '1899-12-30' + to_seconds(round((${value})::DOUBLE * 86400))`;
    return {
      sql: scale > 0 ? time : `(${time})::DATE`,
      notes: [`numbers such as ${least} read as a spreadsheet's dates`],
    };
  }
  // An amount with no sign of its currency is in the column's. A share with no % may be a fraction.
  const units = (found ?? []).filter((unit) => unit || !found?.some((each) => matcher(CURRENCY).test(each))).sort();
  return {
    sql: castNumber(value, Math.max(scale, 0), Math.max(-least, most)),
    notes: example ? [`"${example[0]}" read as ${example[1]}`] : [],
    units: units.length > 1 ? units.map((unit) => unit || "none").join(", ") : undefined,
  };
}

function castNumber(value: string, scale: number, largest: number): string {
  const fits = (digits: number) => largest * 10 ** scale < 10 ** digits;
  if (scale > MAX_EXACT_DECIMALS || !fits(38)) return `(${value})::DOUBLE`;
  if (scale === 0) return `(${value})::${fits(18) ? "BIGINT" : "HUGEINT"}`;
  // The narrow type is far quicker to parse, and the wide one leaves room for products.
  return `(${value})${fits(17) ? `::DECIMAL(18, ${scale})` : ""}::DECIMAL(38, ${scale})`;
}

export async function typeTimes(engine: Engine, cell: string, reading: Reading): Promise<Typed> {
  const value = reading.value(cell);
  const [[hasTimes, example] = []] = await engine.all<[boolean, string[] | null]>(`
    SELECT bool_or(value::TIME <> TIME '00:00'),
      arg_min([cell, replace(value::VARCHAR, ' 00:00:00', '')], line) FILTER (NOT ${matches("cell", `${ISO_DATE}Z?`)})
    FROM (SELECT line, ${cell} AS cell, ${value} AS value FROM cells) WHERE value IS NOT NULL`);
  const [given = "", read] = example ?? [];
  const zone = matcher(`.*${ZONE}`).test(given) ? " UTC" : "";
  return { sql: hasTimes ? value : `(${value})::DATE`, notes: read ? [`"${given}" read as ${read}${zone}`] : [] };
}
