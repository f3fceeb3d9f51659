// Decides what of a result is drawn, and turns its rows into points.
import { Refusal } from "../../core/errors.js";
import { count } from "../../core/text.js";
import type { Look } from "./look.js";
import type { Column, Result } from "./source.js";

export interface Point {
  x: string | number;
  /** Null leaves a gap in a line. */
  y: number | null;
  series: string;
}

export interface Plot {
  kind: NonNullable<Look["kind"]>;
  x: Column;
  ys: Column[];
  /** The column that names the series. Without one, each of `ys` is a series. */
  series?: Column;
  /** Whether x is a list of categories, and not a scale. */
  isDiscrete: boolean;
  points: Point[];
  notes: string[];
}

export const MAX_POINTS = 50_000;
const MAX_SERIES = 20;
const MAX_BARS = 120;
const PERIOD = /^(19|20)\d\d([-/年] ?(\d\d?月?|[QW]\d\d?)?)?$|^\d\d?:\d\d(:\d\d)?$/i;
/** What says nothing in a label when every time has it: those of years, of months, of days and of minutes. */
const REDUNDANT_ENDS = [/-01-01( 00:00:00.*)?$/, /-01( 00:00:00.*)?$/, / 00:00:00.*$/, /(?<=:\d\d):00([-+].*)?$/];
const IDENTIFIER = /(^|_)id$/i;

/** A time has no zone, so that every viewer shows the clock time that the data has. */
export function datumOf(cell: string | null | undefined, { kind }: Column): string | number | boolean | null {
  if (cell === null || cell === undefined) return null;
  if (kind === "number") return Number.isFinite(Number(cell)) ? Number(cell) : null;
  if (kind !== "time") return kind === "boolean" ? cell === "true" : cell;
  const [, date, time = "00:00:00"] = /^(\d{4}-\d\d-\d\d)(?: ([\d:]{8}(?:\.\d{1,3})?))?/.exec(cell) ?? [];
  return date && !Number.isNaN(Date.parse(date)) ? `${date}T${time}` : null;
}

export const distinct = <T>(values: T[]) => [...new Set(values)];
export const listColumns = (columns: Column[]) => columns.map(({ name, kind }) => `${name} (${kind})`).join(", ");

export function plotOf(result: Result, look: Look): Plot {
  const { columns, rows } = result;
  const { x, ys, series } = chooseColumns(result, look);
  const at = (row: Result["rows"][number], column: Column) => row[columns.indexOf(column)] ?? null;
  const isPeriods = rows.every((row) => PERIOD.test(at(row, x) ?? ""));
  const isText = x.kind === "text" || x.kind === "boolean";
  const kind = look.kind ?? (x.kind === "time" || isPeriods ? "line" : isText ? "bar" : "scatter");
  const isBars = kind === "bar" || kind === "stacked_bar";
  const places = distinct(rows.map((row) => at(row, x))).length;
  const isDiscrete = isText || kind === "pie" || (isBars && places <= MAX_BARS);

  const redundant =
    REDUNDANT_ENDS.find((end) => x.kind === "time" && rows.every((row) => end.test(at(row, x) ?? ""))) ?? "";
  const all = rows.flatMap((row) =>
    ys.map((y) => ({
      x: isDiscrete ? (at(row, x)?.replace(redundant, "") ?? "(none)") : datumOf(at(row, x), x),
      y: datumOf(at(row, y), y),
      series: [series && (at(row, series) ?? "(none)"), (!series || ys.length > 1) && y.name]
        .filter(Boolean)
        .join(", "),
    })),
  );
  const points = all.filter((point): point is Point => point.x !== null);
  // Categories keep the order of the rows. Times and numbers have an order of their own.
  if (isDiscrete && x.kind === "time") points.sort((a, b) => `${a.x}`.localeCompare(`${b.x}`));
  const missing = all.length - points.filter(({ y }) => y !== null).length;
  const plot = { kind, x, ys, series, isDiscrete, points };
  const fault = missing === all.length ? "Every value is NULL, so there is nothing to draw." : faultOf(plot, places);
  if (fault) throw new Refusal("invalid", fault);
  return {
    ...plot,
    notes: missing > 0 ? [`${count(missing, "value")} could not be drawn, for a NULL in x or y.`] : [],
  };
}

function chooseColumns({ columns, rows }: Result, look: Look): Pick<Plot, "x" | "ys" | "series"> {
  const refuse = (text: string): never => {
    throw new Refusal("invalid", `${text} The columns are: ${listColumns(columns)}.`);
  };
  const named = (name: string) =>
    columns.find((column) => column.name.toLowerCase() === name.toLowerCase()) ??
    refuse(`There is no column "${name}".`);
  const givenYs = look.y?.map(named);
  const givenSeries = look.series === undefined ? undefined : named(look.series);
  const free = columns.filter((column) => column !== givenSeries && !givenYs?.includes(column));
  const others = free.filter(({ name }) => !IDENTIFIER.test(name));
  const numbers = others.filter(({ kind }) => kind === "number");
  const first = look.kind === "scatter" && numbers.length > (givenYs ? 0 : 1) ? numbers[0] : others[0];
  const x = look.x ? named(look.x) : (first ?? free[0] ?? refuse("No column is left for x."));
  const ys = givenYs ?? numbers.filter((column) => column !== x).slice(0, look.kind === "pie" ? 1 : undefined);
  if (ys.length === 0) refuse("No column of numbers is left for y.");
  const text = ys.find(({ kind }) => kind !== "number");
  if (text) refuse(`y must be numbers, and ${text.name} is not. Categories go in x, even for bars that lie.`);
  const sizeOf = (column: Column) => distinct(rows.map((row) => row[columns.indexOf(column)])).length;
  const [label, another] = others.filter((column) => column !== x && column.kind === "text");
  const isLongForm = label && !another && look.kind !== "pie" && sizeOf(x) < rows.length && sizeOf(label) <= MAX_SERIES;
  return { x, ys, series: givenSeries ?? (isLongForm ? label : undefined) };
}

/** Why the chart would mislead, or could not be read. */
function faultOf({ kind, x, points, isDiscrete }: Omit<Plot, "notes">, places: number): string | undefined {
  const series = distinct(points.map((point) => point.series)).length;
  if (points.length > MAX_POINTS) return `That is over ${MAX_POINTS} points. Aggregate, as with time_bucket.`;
  if (series > MAX_SERIES) return `${series} series are too many to tell apart. Keep ${MAX_SERIES} at most.`;
  if (kind === "scatter") return undefined;
  const seen = new Set<string>();
  const repeat = points.find((point) => seen.size === seen.add(`${point.x}\0${point.series}`).size);
  if (repeat) return `Several rows have ${x.name} = ${repeat.x}. Give series, or a query with GROUP BY.`;
  const most = kind === "pie" ? MAX_SERIES : kind.endsWith("bar") ? MAX_BARS : Infinity;
  if (isDiscrete && places > most)
    return `${places} categories are too many. Keep ${most} at most, with ORDER BY and LIMIT.`;
  if (kind !== "pie") return undefined;
  if (series > 1) return "A pie has one y and no series.";
  const values = points.map(({ y }) => y ?? 0);
  return values.some((y) => y < 0) || !values.some(Boolean) ? "A pie needs positive values. Use bar." : undefined;
}
