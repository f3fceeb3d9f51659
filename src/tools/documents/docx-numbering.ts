// Word stores no list numbers, only rules for them. People cite those numbers, as in "clause 3.2".
import { attribute, childAt, childrenOf, valueAt, type XmlNode } from "./xml.js";

const LEVELS = 9;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

export class Numbering {
  private readonly counters = new Map<XmlNode, number[]>();
  private readonly begun = new Set<string>();
  private readonly lists: Map<string | undefined, XmlNode>;
  private readonly rules: Map<string | undefined, XmlNode>;

  constructor(root: XmlNode | undefined) {
    const byId = (name: string) => new Map(childrenOf(root, name).map((each) => [attribute(each, `${name}Id`), each]));
    this.lists = byId("num");
    this.rules = byId("abstractNum");
  }

  /** The label of the list's next item at this level. */
  next(id: string, level: number): string | undefined {
    const list = this.lists.get(id);
    const rules = this.rules.get(valueAt(list, "abstractNumId"));
    if (!rules || !(level >= 0 && level < LEVELS)) return undefined;
    const at = (nodes: XmlNode[], index: number) => nodes.find((each) => attribute(each, "ilvl") === String(index));
    const overrideAt = (index: number) => at(childrenOf(list, "lvlOverride"), index);
    const ruleAt = (index: number) => childAt(overrideAt(index), "lvl") ?? at(childrenOf(rules, "lvl"), index);
    const startAt = (index: number) =>
      Number(valueAt(overrideAt(index), "startOverride") ?? valueAt(ruleAt(index), "start") ?? 1);

    // Lists with the same rules count on from each other, unless one says that it starts anew.
    const earlier = this.counters.get(rules) ?? [];
    const restarts = childAt(overrideAt(level), "startOverride") && !this.begun.has(`${id}:${level}`);
    const last = restarts ? undefined : earlier[level];
    const counts = Array.from({ length: level }, (_, index) => earlier[index] ?? startAt(index));
    counts.push(last === undefined ? startAt(level) : last + 1);
    this.counters.set(rules, counts);
    this.begun.add(`${id}:${level}`);

    const rule = ruleAt(level);
    if (valueAt(rule, "numFmt") === "bullet") return "-";
    return valueAt(rule, "lvlText")?.replace(/%(\d)/g, (_, digit) =>
      spell(counts[digit - 1] ?? 1, childAt(rule, "isLgl") ? "decimal" : valueAt(ruleAt(digit - 1), "numFmt")),
    );
  }
}

function spell(number: number, format = "decimal"): string {
  if (format === "none") return "";
  if (!(number >= 1 && number < 4000)) return String(number);
  const cased = (text: string) => (format.startsWith("upper") ? text.toUpperCase() : text);
  if (format.endsWith("Letter"))
    return cased(String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26)));
  if (format.endsWith("Roman")) return cased(roman(number));
  if (/^(chinese|japanese|taiwanese)Counting/.test(format) && number < 100) return chinese(number);
  return String(number).padStart(format === "decimalZero" ? 2 : 1, "0");
}

function roman(number: number): string {
  const [letters, value] = ROMAN.find(([, each]) => each <= number) ?? [];
  return value ? letters + roman(number - value) : "";
}

function chinese(number: number): string {
  const digit = (value: number) => " 一二三四五六七八九".charAt(value).trim();
  const tens = Math.floor(number / 10);
  return `${tens > 1 ? digit(tens) : ""}${tens > 0 ? "十" : ""}${digit(number % 10)}`;
}
