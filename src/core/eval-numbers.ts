// An evaluation's figures as every report writes them, in any language.

/** Rounding never makes all of nearly all, or none of a few. */
export function percent(share: number): string {
  return `${share > 0 && share < 1 ? Math.min(Math.max(Math.round(share * 100), 1), 99) : share * 100}%`;
}

/** A difference of pass rates, in percentage points and with its sign. */
export function describePoints(difference: number): string {
  const points = Number((difference * 100).toFixed(1));
  return `${points > 0 ? "+" : ""}${points}`;
}

export const describeChance = (pValue: number): string =>
  pValue < 0.001 ? "p < 0.001" : `p = ${Number(pValue.toPrecision(2))}`;
