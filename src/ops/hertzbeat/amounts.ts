// An amount such as "5 seconds", in the unit of a metric.
import Fraction from "fraction.js";
import { Refusal } from "../../core/errors.js";
import { Quantity } from "../../tools/data/quantity.js";
import { type Units, unitsOf } from "../../tools/data/units.js";

/** HertzBeat's templates write MB, Mb and MByte alike for what `free -m` counts: 1024² bytes. */
function asMeant(unit: string): string {
  const size = /^([KMGT])i?(b|bytes?)?$/i.exec(unit)?.[1]?.toUpperCase();
  return size ? `${size}iB` : unit;
}

/** In a rate, Mb and Mbps are bits, as networks count them. */
function unitsIn(unit: string): Units {
  const [amount = "", per] = unit.replace(/(?<=B)ps$/, "/s").split(/\s*(?:\/|\bper\b|每)\s*(.*)/i);
  if (!per) return unitsOf(asMeant(unit));
  const one = (name: string) => Quantity.of(new Fraction(1), unitsOf(name));
  return one(/^[KMGT]b$/.test(amount) ? amount : asMeant(amount)).times(one(asTime(per)).toPower(-1)).units;
}

const asTime = (unit: string) => unit.replace(/^m$/, "min").replace(/^W$/, "w");

const kindOf = (units: Units) => String([...units].map(([dimension, { power }]) => [dimension, power]));

/** A bare number is already in `unit`. The result has only digits, a sign and a point. */
export function amountIn(unit: string, given: string): string {
  const [, digits, written = ""] = /^(-?\d{1,18}(?:\.\d{1,9})?)\s*(\D*)$/.exec(given.normalize("NFKC").trim()) ?? [];
  if (!digits) throw new Refusal("invalid", `${JSON.stringify(given)} is not a number with a unit, such as 5s or 80%.`);
  const amount = new Fraction(digits);
  const decimal = (value: Fraction) => value.round(9).toString(12);
  if (!written || written === unit) return decimal(amount);
  const to = unitsIn(unit);
  const from = unitsIn(to.has("time") ? asTime(written) : written);
  if (kindOf(from) !== kindOf(to))
    throw new Refusal("invalid", `${JSON.stringify(given)} cannot be converted to ${unit || "a number with no unit"}.`);
  return decimal(Quantity.of(amount, from).value.div(Quantity.of(new Fraction(1), to).value));
}
