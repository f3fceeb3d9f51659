// An amount such as "5 seconds", in the unit of a metric.
import Fraction from "fraction.js";
import { Refusal } from "../../core/errors.js";
import { Quantity } from "../../tools/data/quantity.js";
import { unitsOf } from "../../tools/data/units.js";

/** HertzBeat's templates write MB, Mb and MByte alike for what `free -m` counts: 1024² bytes. */
function asMeant(unit: string): string {
  const size = /^([KMGT])i?(b|bytes?)?$/i.exec(unit)?.[1]?.toUpperCase();
  return size ? `${size}iB` : unit;
}

/** A bare number is already in `unit`. The result has only digits, a sign and a point. */
export function amountIn(unit: string, given: string): string {
  const [, digits, written = ""] = /^(-?\d{1,18}(?:\.\d{1,9})?)\s*(\D*)$/.exec(given.normalize("NFKC").trim()) ?? [];
  if (!digits) throw new Refusal("invalid", `${JSON.stringify(given)} is not a number with a unit, such as 5s or 80%.`);
  const amount = new Fraction(digits);
  const decimal = (value: Fraction) => value.round(9).toString(12);
  if (!written || written === unit) return decimal(amount);
  const to = unitsOf(asMeant(unit));
  const from = unitsOf(to.has("time") ? written.replace(/^m$/, "min").replace(/^W$/, "w") : asMeant(written));
  if (String([...from.keys()]) !== String([...to.keys()]))
    throw new Refusal("invalid", `${JSON.stringify(given)} cannot be converted to ${unit || "a number with no unit"}.`);
  return decimal(Quantity.of(amount, from).value.div(Quantity.of(new Fraction(1), to).value));
}
