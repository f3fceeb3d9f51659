// Gives each column of `cells` its type. Every value of a column has a say, not only a sample.
import { clip, count } from "../../core/text.js";
import { type Typed, typeNumbers, typeTimes } from "./column-types.js";
import type { Engine } from "./engine.js";
import { ALL_READINGS, MISSING, matcher, matches, type Reading, STORED } from "./readings.js";
import { quoteText, type ReadingName } from "./source.js";

export interface RawColumn {
  name: string;
  /** Its name in `cells`. */
  cell: string;
  isNested: boolean;
  isNeeded: boolean;
  given?: ReadingName | "text";
}

export interface TypedColumn {
  name: string;
  sql: string;
  notes: string[];
  /** The query cannot reach it, so it is there only by name. */
  isUnread?: boolean;
  /** Why it has stayed text, and must not be used before the reader has chosen among `choices`. */
  doubt?: { text: string; choices: [ReadingName | "text", meaning: string][] };
}

interface Surroundings {
  engine: Engine;
  unit: string;
  separator?: string;
}

interface Fit {
  /** Those that read the most values. There are two only where they disagree. */
  readings: Reading[];
  /** No other reading does as well, so this column shows how the file writes such values. */
  isEvidence: boolean;
  disputed?: Example;
  unread: number;
  missing: number;
}

type Example = [line: number, value: string];

const SAMPLE = 200;
const MAX_CATEGORIES = 1000;
/** Postcodes, phone numbers and the like, which a number would damage. */
const CODE = String.raw`0\d+|\+\d{7,}|\d{39,}`;
const IP_ADDRESS = /^\d{1,3}(\.\d{1,3}){3}$/;
const MATCHERS = new Map(ALL_READINGS.map((reading) => [reading, matcher(reading.pattern)]));
const MEANINGS: Record<ReadingName, string> = {
  number: "1,234.5",
  "decimal comma": "1.234,5",
  date: "a date",
  "day first": "31/12/2024",
  "month first": "12/31/2024",
  boolean: "true or false",
};

export async function typeColumns(around: Surroundings, columns: RawColumn[]): Promise<TypedColumn[]> {
  const fits = new Map<RawColumn, Fit | undefined>();
  const fit = async (some: RawColumn[]) => {
    for (const column of some) fits.set(column, await fitOf(around.engine, column));
  };
  await fit(columns.filter(({ isNeeded }) => isNeeded));
  // Any other column may settle a dispute.
  if ([...fits.values()].some((each) => each?.disputed)) await fit(columns.filter(({ isNeeded }) => !isNeeded));
  const shown = new Set([...fits.values()].flatMap((each) => (each?.isEvidence ? each.readings : [])));
  const typed: TypedColumn[] = [];
  for (const column of columns) {
    const unread = { name: column.name, sql: "NULL", notes: [], isUnread: true };
    typed.push(column.isNeeded ? await typeColumn(around, column, fits.get(column), shown) : unread);
  }
  return typed;
}

async function fitOf(engine: Engine, { cell, given, isNested }: RawColumn): Promise<Fit | undefined> {
  if (given === "text" || isNested) return undefined;
  const candidates = given ? ALL_READINGS.filter(({ name }) => name === given) : await candidatesFor(engine, cell);
  if (candidates.length === 0) return undefined;
  // A code or a mark for "missing" never starts with 1 to 9, which spares most cells two patterns.
  const odd = (pattern: string) =>
    `count(CASE WHEN ${cell}[1] NOT BETWEEN '1' AND '9' OR strlen(${cell}) > 38 THEN nullif(${matches(cell, pattern)}, false) END)`;
  const [[all = 0, missing = 0, codes = 0, ...read] = []] = await engine.all<number[]>(
    `SELECT count(${cell}), ${odd(MISSING)}, ${odd(CODE)}, ${candidates.map(({ value }) => `count(${value(cell)})`)} FROM cells`,
  );
  const most = Math.max(...read);
  const [first, second] = candidates.filter((_, index) => read[index] === most);
  if (!first || (!given && (most * 2 < all - missing || (codes > 0 && first.kind === "number")))) return undefined;
  const fit = { readings: [first], isEvidence: !second, unread: all - missing - most, missing };
  if (!second) return fit;
  const differs = `${first.value(cell)} IS DISTINCT FROM ${second.value(cell)}`;
  const disputed = await firstWhere(engine, cell, `CASE WHEN regexp_matches(${cell}, '[-/.,]') THEN ${differs} END`);
  return disputed ? { ...fit, readings: [first, second], disputed } : fit;
}

/** The readings that do best on the column's first values. */
async function candidatesFor(engine: Engine, cell: string): Promise<Reading[]> {
  const sample = await engine.all<[string]>(
    `SELECT ${cell} FROM cells WHERE NOT ${matches(cell, MISSING)} LIMIT ${SAMPLE}`,
  );
  if (sample.every(([value]) => IP_ADDRESS.test(value))) return [];
  const scores = [...MATCHERS.values()].map((pattern) => sample.filter(([value]) => pattern.test(value)).length);
  const best = Math.max(...scores);
  return best * 2 >= sample.length ? ALL_READINGS.filter((_, index) => scores[index] === best) : [];
}

async function firstWhere(engine: Engine, cell: string, condition: string): Promise<Example | undefined> {
  const sql = `SELECT line, ltrim(${cell}, '${STORED}') FROM cells WHERE ${condition} LIMIT 1`;
  return (await engine.all<Example>(sql))[0];
}

async function typeColumn(
  { engine, unit, separator }: Surroundings,
  { name, cell, isNested, given }: RawColumn,
  fit: Fit | undefined,
  shown: Set<Reading>,
): Promise<TypedColumn> {
  const text = { name, sql: `ltrim(${cell}, '${STORED}')`, notes: [] };
  if (isNested && given !== "text") {
    const [[shape] = ['"JSON"']] = await engine.all<[string]>(`SELECT json_group_structure(${cell}::JSON) FROM cells`);
    return { ...text, sql: shape.includes("{}") ? `${cell}::JSON` : `from_json(${cell}, ${quoteText(shape)})` };
  }
  if (!fit) return { ...text, notes: await spellingsIn(engine, text.sql) };
  const place = (example?: Example) => `${JSON.stringify(clip(example?.[1] ?? "", 60))} in ${unit} ${example?.[0]}`;
  const reading = fit.disputed ? settle(fit.readings, fit.disputed[1], shown, separator) : fit.readings[0];
  if (!reading) {
    const choices = fit.readings.map(({ name }): [ReadingName, string] => [name, `as in ${MEANINGS[name]}`]);
    return { ...text, doubt: { text: `${place(fit.disputed)} can be read in two ways`, choices } };
  }
  const value = reading.value(cell);
  const isMissing = matches(cell, MISSING);
  const stray = fit.unread > 0 && place(await firstWhere(engine, cell, `${value} IS NULL AND NOT ${isMissing}`));
  const doubt = (why: string, meaning: string): TypedColumn => ({
    ...text,
    doubt: {
      text: why,
      choices: [
        [reading.name, meaning],
        ["text", "to keep every value as it is"],
      ],
    },
  });
  if (stray && !given) {
    const kind = reading.kind === "time" ? "date" : reading.kind;
    const more = fit.unread > 1 ? `, nor are ${fit.unread - 1} more` : "";
    return doubt(`${stray} is not a ${kind} like the others${more}`, "to read such values as NULL");
  }
  let typed: Typed = { sql: value, notes: [] };
  if (reading.kind === "number") typed = await typeNumbers(engine, cell, reading, given ? "" : name);
  if (reading.kind === "time") typed = await typeTimes(engine, cell, reading);
  if (typed.units && !given) return doubt(`it mixes units (${typed.units})`, "to drop the units");
  const missing = fit.missing > 0 && place(await firstWhere(engine, cell, isMissing));
  const notes = [
    ...typed.notes,
    stray && `${count(fit.unread, "value")} read as NULL, first ${stray}`,
    missing && `${count(fit.missing, "value")} read as NULL, first ${missing}`,
  ];
  return { name, sql: typed.sql, notes: notes.filter((note) => note !== false) };
}

/** A category that is written in two ways would count as two. Which is right is not for Tenax to say. */
async function spellingsIn(engine: Engine, text: string): Promise<string[]> {
  const sql = `SELECT DISTINCT ${text} AS value FROM cells WHERE value IS NOT NULL ORDER BY value LIMIT ${MAX_CATEGORIES}`;
  const values = await engine.all<[string]>(sql);
  const byKey = new Map<string, string>();
  for (const [value] of values.length < MAX_CATEGORIES ? values : []) {
    const key = value
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[.。]$/, "")
      .replace(/\s+/g, " ");
    const other = byKey.get(key);
    if (other)
      return [
        `${[other, value].map((each) => JSON.stringify(clip(each, 60))).join(" and ")} count as different values`,
      ];
    byKey.set(key, value);
  }
  return [];
}

/** Of two readings, the one that the rest of the file bears out. */
function settle(readings: Reading[], disputed: string, shown: Set<Reading>, separator?: string): Reading | undefined {
  // 1.234 is what it seems, except in the files with semicolons that decimal commas bring about.
  const isUsual = ({ name }: Reading) =>
    name === "number" && (separator === "," || (separator !== ";" && disputed.includes(".")));
  const [likely, rival] = readings.filter((reading) => shown.has(reading) || isUsual(reading));
  return rival ? undefined : likely;
}
