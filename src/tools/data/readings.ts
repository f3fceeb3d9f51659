// The ways in which people write numbers and dates. Each pattern means the same to JavaScript and to the engine.
import { quoteText, type ReadingName } from "./source.js";

export interface Reading {
  name: ReadingName;
  kind: "number" | "time" | "boolean";
  pattern: string;
  /** SQL for a cell's value, or NULL. A number's is plain text, so that its digits can be counted. */
  value(cell: string): string;
}

/** Comes before a number that its file stores as a number, which no way of writing numbers can change. */
export const STORED = "\ue000";
export const MISSING = String.raw`n/?a|n\.a\.|null|none|nil|nan|nat|\\n|[-–—]+|[/?.]|#[a-z/0]+[!?]?|无|暂无`;
export const CURRENCY = "(?:US|HK|R)?[$]|[€£¥￥₹₩₽元]|USD|EUR|GBP|CNY|RMB|JPY|CHF";
export const UNIT = `${CURRENCY}|[%％‰℃]|°[CF]?|[kmµ]?g|[kcm]?m|m[²³]|m?l|[mµn]?s|min|h|[KMGT]i?B|km/h|m/s|kWh?|hPa|pcs|lbs?|[万亿]元?`;
export const PLAIN_NUMBER = String.raw`-?\d+(?:\.\d+)?(?:e[-+]?\d+)?`;
export const ISO_DATE = String.raw`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?`;
export const ZONE = String.raw`:\d\d(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)`;

export const matcher = (pattern: string) => new RegExp(`^(?:${pattern})$`, "i");
export const matches = (cell: string, pattern: string) => `regexp_full_match(${cell}, ${quoteText(pattern)}, 'i')`;

function numbers(name: ReadingName, point: "." | ",", groups: string): Reading {
  const [digit, minus, mark] = ["[0-9０-９]", "[-−－–]", point === "." ? "[.．]" : ","];
  // India groups by two above the first thousand.
  const lakhs = point === "." ? String.raw`|[1-9]\d?(?:,\d\d)+,\d{3}` : "";
  const whole = `${digit}+|[1-9]${digit}{0,2}(?:[${groups}]${digit}{3})+${lakhs}`;
  const amount = `(?:(?:${CURRENCY}) ?${minus}?)?(?:(?:${whole})(?:${mark}${digit}+)?|${mark}${digit}+)(?: ?(?:${UNIT}))?`;
  const plain = `[-+]?\\d+(?:[${point}]\\d+)?(?:e[-+]?\\d+)?|[-+]?inf(?:inity)?`;
  const dressed = `(?:${minus}|[+])? ?${amount}|${amount}${minus}|(?:${CURRENCY})? ?\\(${amount}\\)`;
  return {
    name,
    kind: "number",
    pattern: `${STORED}.*|${plain}|${dressed}`,
    value(cell) {
      const digits = `regexp_replace(translate(${cell}, '０１２３４５６７８９．', '0123456789.'), '[^0-9${point}]', '', 'g')`;
      return `CASE WHEN ${matches(cell, plain)} THEN ${point === "." ? cell : `replace(${cell}, ',', '.')`}
        WHEN starts_with(${cell}, '${STORED}') THEN ${cell}[2:]
        WHEN ${matches(cell, dressed)} THEN if(regexp_matches(${cell}, '${minus}|[(]'), '-', '') || replace(${digits}, ',', '.') END`;
    },
  };
}

const TIME = String.raw`(?:(?:T|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?)?`;
const TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"];
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?";
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?:\d{4}|\d\d)`;
const SHORT_DATE = String.raw`\d\d?[-/]\d\d?[-/]${YEAR}`;

/** Every reading of dates takes ISO too, because a spreadsheet turns only some of a column's cells into dates. */
function dates(name: ReadingName, spelled: string, orders: string[]): Reading {
  const zoned = String.raw`\d{4}-\d\d-\d\d[T ]\d\d(?::\d\d)?${ZONE}`;
  const formats = orders.flatMap((order) => TIMES.map((time) => quoteText(order + time)));
  const edits = [
    [String.raw`(\d)(?:st|nd|rd|th|日|T)`, String.raw`\1 `],
    ["([a-z]{3})[a-z]*", String.raw`\1`],
    [String.raw`(\d)([AP]M)$`, String.raw`\1 \2`],
    ["^([[:alnum:]]+)[-/.,年 ]+([[:alnum:]]+)[-/.,月 ]+([[:alnum:]]+),?", String.raw`\1 \2 \3`],
  ];
  return {
    name,
    kind: "time",
    pattern: `${ISO_DATE}|${zoned}|(?:${spelled})${TIME}`,
    value(cell) {
      const spaced = edits.reduce((text, [from, to]) => `regexp_replace(${text}, '${from}', '${to}', 'i')`, cell);
      return `CASE WHEN ${matches(cell, ISO_DATE)} THEN try_cast(${cell} AS TIMESTAMP)
        WHEN ${matches(cell, zoned)} THEN try_cast(regexp_replace(${cell}, '([T ]\\d\\d:\\d\\d)(:\\d\\d[.\\d]*)? ?', '\\1' || if(${cell}[17] = ':', '\\2', ':00')) AS TIMESTAMPTZ)::TIMESTAMP
        WHEN ${matches(cell, `(?:${spelled})${TIME}`)} THEN try_strptime(trim(${spaced}), [${formats}]) END`;
    },
  };
}

export const ALL_READINGS: Reading[] = [
  numbers("number", ".", ", '’"),
  numbers("decimal comma", ",", ". '’"),
  dates(
    "date",
    String.raw`\d{4}[-/.年]\d\d?[-/.月]\d\d?日?|${DAY}[-. ]+${MONTH}[-, ]+${YEAR}|${MONTH} ${DAY},? \d{4}`,
    ["%d %b %y", "%d %b %Y", "%b %d %Y", "%Y %m %d"],
  ),
  // Nobody writes the month first with dots. With a short year, 1.2.10 is more likely a version.
  dates("day first", String.raw`${SHORT_DATE}|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d`, ["%d %m %y", "%d %m %Y"]),
  dates("month first", SHORT_DATE, ["%m %d %y", "%m %d %Y"]),
  {
    name: "boolean",
    kind: "boolean",
    pattern: "true|false",
    value: (cell) => `CASE lower(${cell}) WHEN 'true' THEN true WHEN 'false' THEN false END`,
  },
];
