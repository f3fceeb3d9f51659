// The language of `compare`, evaluated as it is parsed.
import Fraction from "fraction.js";
import { Refusal } from "../../core/errors.js";
import { Quantity } from "./quantity.js";
import { MULTIPLES, unitsOf } from "./units.js";

const TOKEN =
  /(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d[\d_]*)(?:\.\d+)?(?:e[-+]?\d+)?|\.\d+|[<>=!]=|<>|\*\*|&&|\|\||[百千万萬亿億](?![克米瓦])|每|°?(?:(?!每)\p{L})+|\S/giu;
const SPELLINGS: Record<string, string> = {
  ...{ "×": "*", x: "*", of: "*", "÷": "/", per: "/", 每: "/", "−": "-", "**": "^", to: "in", as: "in" },
  ...{ "≥": ">=", "≤": "<=", "≠": "!=", "<>": "!=", "=": "==", "&&": "and", "||": "or", AND: "and", OR: "or" },
};
const RELATIONS = new Map<string, (order: number) => boolean>([
  [">", (order) => order > 0],
  [">=", (order) => order >= 0],
  ["<", (order) => order < 0],
  ["<=", (order) => order <= 0],
  ["==", (order) => order === 0],
  ["!=", (order) => order !== 0],
]);

const isNumber = (token = "") => /^\.?\d/.test(token);
const isUnit = (token = "") => /^[\p{L}\p{Sc}°%‰]/u.test(token) && !["in", "and", "or"].includes(token);
const isCurrency = (token = "") => /^\p{Sc}$/u.test(token);
const multipleOf = (token = "") => (Object.hasOwn(MULTIPLES, token) ? MULTIPLES[token] : undefined);

/** A quantity, or "true" or "false" with both sides in one unit. */
export function evaluate(text: string): string {
  const tokens = text.normalize("NFKC").match(TOKEN) ?? [];
  return new Parser(tokens.map((token) => (Object.hasOwn(SPELLINGS, token) && SPELLINGS[token]) || token)).whole();
}

class Parser {
  private at = 0;
  private readonly facts: string[] = [];

  constructor(private readonly tokens: string[]) {}

  whole(): string {
    const isQuestion = this.tokens.some((token) => RELATIONS.has(token));
    const value = isQuestion ? `${this.either()} (${this.facts.join("; ")})` : `${this.conversion()}`;
    if (this.at < this.tokens.length) throw this.unexpected();
    return value;
  }

  private either(): boolean {
    const holds = [this.both()];
    while (this.take("or")) holds.push(this.both());
    return holds.some(Boolean);
  }

  private both(): boolean {
    const holds = [this.comparison()];
    while (this.take("and")) holds.push(this.comparison());
    return holds.every(Boolean);
  }

  /** Also a chain, as in 1s < 1500ms < 2s. */
  private comparison(): boolean {
    const holds: boolean[] = [];
    let left = this.conversion();
    for (let test = RELATIONS.get(this.next ?? ""); test; test = RELATIONS.get(this.next ?? "")) {
      this.at++;
      const right = this.conversion();
      left.checkAgainst(right);
      const order = left.value.compare(right.value);
      const { units } = left.units.size > 0 ? left : right;
      this.facts.push(`${new Quantity(left.value, units)} ${"<=>"[order + 1]} ${new Quantity(right.value, units)}`);
      holds.push(test(order));
      left = right;
    }
    if (holds.length === 0) throw this.unexpected();
    return holds.every(Boolean);
  }

  private conversion(): Quantity {
    const value = this.sum();
    return this.take("in") ? value.in(this.unit().units) : value;
  }

  private sum(): Quantity {
    let value = this.product();
    for (let sign = this.take("+", "-"); sign; sign = this.take("+", "-")) {
      const term = this.product();
      value = value.plus(sign === "-" ? term.negated() : term);
    }
    return value;
  }

  private product(): Quantity {
    let value = this.signed();
    for (let sign = this.take("*", "/"); sign; sign = this.take("*", "/"))
      value = value.times(this.signed().toPower(sign === "/" ? -1 : 1));
    return value;
  }

  private signed(): Quantity {
    const sign = this.take("+", "-");
    if (sign) return sign === "-" ? this.signed().negated() : this.signed();
    return this.raised(this.take("(") ? this.bracketed() : this.literal());
  }

  private raised(base: Quantity): Quantity {
    if (!this.take("^")) return base;
    const { value, units } = this.signed();
    if (units.size === 0 && value.d === 1n) return base.toPower(value.valueOf());
    throw new Refusal("invalid", "A power must be a whole number. Use python_execute for roots.");
  }

  private bracketed(): Quantity {
    const value = this.conversion();
    if (!this.take(")")) throw this.unexpected();
    return isUnit(this.next) ? value.times(this.unit()) : value;
  }

  /** A number and its unit bind more tightly than any operator, so 1GB / 10MB/s is a time. */
  private literal(): Quantity {
    const currency = isCurrency(this.next) ? this.tokens[this.at++] : undefined;
    const amount = this.amount();
    const hasUnit = isUnit(this.next) || this.isPerUnit;
    const unit = currency || hasUnit ? this.unit(currency) : new Quantity(new Fraction(1));
    const value = new Quantity(amount.mul(unit.value), unit.units);
    // 1h 30min, and 1亿2000万. In 1万5 the 5 would mean thousands, so the second part must say what it counts.
    const isContinued = isNumber(this.next) && isUnit(this.tokens[this.at + 1]) && !isNumber(this.tokens[this.at - 1]);
    if (!isContinued) return value;
    const rest = this.literal();
    return (hasUnit || currency ? value : Quantity.of(amount, rest.units)).plus(rest);
  }

  private amount(): Fraction {
    if (!isNumber(this.next)) throw this.unexpected();
    const [digits = "", exponent = "0"] = `${this.tokens[this.at++]}`.replace(/[,_]/g, "").split(/e/i);
    let amount = new Fraction(digits).mul(new Quantity(new Fraction(10)).toPower(Number(exponent)).value);
    for (let multiple = multipleOf(this.next); multiple; multiple = multipleOf(this.tokens[++this.at]))
      amount = amount.mul(multiple);
    return amount;
  }

  /** One of a unit such as MB/s, m^2 or 万元. */
  private unit(given?: string): Quantity {
    const named = (name = ""): Quantity => {
      const multiple = multipleOf(name);
      if (multiple) return this.multiple(name, new Fraction(multiple));
      if (/^[kKMG](rps|qps|Hz)$/.test(name))
        return named(name.slice(1)).times(new Quantity(new Fraction(multipleOf(name[0]) ?? 1)));
      return this.raised(Quantity.of(new Fraction(1), unitsOf(name)));
    };
    if (!given && !isUnit(this.next) && this.next !== "/") throw this.unexpected();
    let value = given || this.next !== "/" ? named(given ?? this.tokens[this.at++]) : new Quantity(new Fraction(1));
    while (this.isPerUnit) {
      this.at += 2;
      value = value.times(named(this.tokens[this.at - 1]).toPower(-1));
    }
    return value;
  }

  /** 万 or 万元 as the unit in which to show an amount. */
  private multiple(name: string, size: Fraction): Quantity {
    const [first] = isUnit(this.next) ? this.unit().units : [];
    const [dimension, factor] = first ?? ["ratio", { name: "", size: new Fraction(1), power: 1 }];
    const scaled = { ...factor, name: name + factor.name, size: size.mul(factor.size) };
    return Quantity.of(new Fraction(1), new Map([[dimension, scaled]]));
  }

  /** A sign of currency after the slash begins an amount instead: $10 / $4. */
  private get isPerUnit(): boolean {
    return this.next === "/" && isUnit(this.tokens[this.at + 1]) && !isCurrency(this.tokens[this.at + 1]);
  }

  private get next(): string | undefined {
    return this.tokens[this.at];
  }

  private take(...wanted: string[]): string | undefined {
    return wanted.includes(this.next ?? "") ? this.tokens[this.at++] : undefined;
  }

  private unexpected(): Refusal {
    const found = this.next === undefined ? "It ends too early" : `"${this.next}" was not expected`;
    const fix =
      this.next === ","
        ? "Write decimals with a point."
        : "Use numbers with units, + - * / ^ ( ), > >= < <= == != and in.";
    return new Refusal("invalid", `${found}. ${fix}`);
  }
}
