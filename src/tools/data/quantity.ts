// An exact amount with its units.
import Fraction from "fraction.js";
import { Refusal } from "../../core/errors.js";
import type { Units } from "./units.js";

const SHOWN_DIGITS = 15;
const MAX_DIGITS = 400;
const MAX_EXACT_DECIMALS = 40;

export class Quantity {
  /** `value` is in base units. `units` say how it is shown. */
  constructor(
    readonly value: Fraction,
    readonly units: Units = new Map(),
  ) {
    if (`${value.n}${value.d}`.length > MAX_DIGITS) throw tooLarge();
  }

  static of(amount: Fraction, units: Units): Quantity {
    return new Quantity(amount.mul(sizeOf(units)), units);
  }

  get isRatio(): boolean {
    return this.units.has("ratio");
  }

  times(other: Quantity): Quantity {
    const units: Units = new Map();
    for (const [dimension, factor] of [...this.units, ...other.units]) {
      const known = units.get(dimension);
      units.set(dimension, known ? { ...known, power: known.power + factor.power } : factor);
    }
    // 15% of 200 is 30, and not 3000%.
    for (const [dimension, { power }] of units) if (power === 0 || dimension === "ratio") units.delete(dimension);
    return new Quantity(this.value.mul(other.value), units);
  }

  toPower(exponent: number): Quantity {
    if (exponent < 0 && this.value.equals(0)) throw new Refusal("invalid", "It divides by zero.");
    if (Math.abs(exponent) > MAX_DIGITS * 4) throw tooLarge();
    const units = [...this.units].map(
      ([dimension, each]) => [dimension, { ...each, power: each.power * exponent }] as const,
    );
    return new Quantity(this.value.pow(exponent), new Map(units.filter(([dimension]) => dimension !== "ratio")));
  }

  negated(): Quantity {
    return new Quantity(this.value.neg(), this.units);
  }

  plus(other: Quantity): Quantity {
    this.checkAgainst(other);
    return new Quantity(this.value.add(other.value), this.value.equals(0) ? other.units : this.units);
  }

  in(units: Units): Quantity {
    const converted = new Quantity(this.value, units);
    if (dimensionsOf(this.units) === dimensionsOf(units)) return converted;
    throw mismatch(this, Quantity.of(new Fraction(1), units));
  }

  /** Refuses to add or compare what is not of one kind. A bare zero is of every kind. */
  checkAgainst(other: Quantity): void {
    const bare = [this, other].find(({ units }) => units.size === 0);
    if (bare?.value.equals(0)) return;
    if (dimensionsOf(this.units) !== dimensionsOf(other.units)) throw mismatch(this, other);
    if (!bare || this.isRatio === other.isRatio || bare.value.abs().lte(1)) return;
    throw new Refusal(
      "invalid",
      `${bare} beside a percentage is ambiguous. Write ${bare}% if it is one. For a rise of 10%, write ${bare} * (1 + 10%).`,
    );
  }

  toString(): string {
    const named = (sign: number) =>
      [...this.units.values()]
        .filter(({ power }) => power * sign > 0)
        .map(({ name, power }) => (power * sign === 1 ? name : `${name}^${power * sign}`));
    const unit = [named(1).join("*"), ...named(-1)].join("/");
    return `${decimalOf(this.value.div(sizeOf(this.units)))}${/^$|^[%‰/]/.test(unit) ? "" : " "}${unit}`;
  }
}

const tooLarge = () => new Refusal("too_large", `A number would have over ${MAX_DIGITS} digits. Use python_execute.`);

const sizeOf = (units: Units) =>
  [...units.values()].reduce((product, { size, power }) => product.mul(size.pow(power)), new Fraction(1));

function dimensionsOf(units: Units): string {
  const parts = [...units]
    .filter(([dimension]) => dimension !== "ratio")
    .sort(([a, { power: p }], [b, { power: q }]) => q - p || a.localeCompare(b))
    .map(
      ([dimension, { power }]) =>
        `${power < 0 ? "per " : ""}${dimension}${Math.abs(power) > 1 ? `^${Math.abs(power)}` : ""}`,
    );
  return parts.join(" ") || "no unit";
}

function mismatch(a: Quantity, b: Quantity): Refusal {
  const hasMetres = [a, b].some(({ units }) => units.get("length")?.name === "m");
  const fix = hasMetres ? "m is metres: write min for minutes." : "Give both sides units of one kind.";
  return new Refusal(
    "invalid",
    `${a} (${dimensionsOf(a.units)}) does not match ${b} (${dimensionsOf(b.units)}). ${fix}`,
  );
}

/** Every digit of a number that ends. One that does not is rounded, and marked. */
function decimalOf({ s, n, d }: Fraction): string {
  const isExact = (n * 10n ** BigInt(MAX_EXACT_DECIMALS)) % d === 0n;
  const decimals = isExact ? MAX_EXACT_DECIMALS : Math.max(2, SHOWN_DIGITS - `${n}`.length + `${d}`.length - 1);
  const digits = `${(2n * n * 10n ** BigInt(decimals) + d) / (2n * d)}`.padStart(decimals + 1, "0");
  const text = `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`.replace(/\.?0*$/, "");
  return `${isExact ? "" : "≈"}${s < 0n ? "-" : ""}${text}`;
}
