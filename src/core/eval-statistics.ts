// How sure a pass rate is, and whether two of them differ.

const Z_95 = 1.959964;

/** One case's graded trials in one variant. */
export interface Tally {
  passed: number;
  graded: number;
}

export interface Interval {
  low: number;
  high: number;
}

export const sum = <T>(items: T[], amountOf: (item: T) => number): number =>
  items.reduce((total, item) => total + amountOf(item), 0);

function wilson(rate: number, size: number): Interval {
  const weight = Z_95 ** 2 / size;
  const middle = (rate + weight / 2) / (1 + weight);
  const half = Math.sqrt(weight * rate * (1 - rate) + weight ** 2 / 4) / (1 + weight);
  return { low: rate === 0 ? 0 : middle - half, high: rate === 1 ? 1 : middle + half };
}

/**
 * Wilson's 95% interval for the pass rate on cases like these. Repeats of a case tend to end alike, so the sample
 * size is an effective one: the number of cases if they always do, and up to the number of trials if they do not.
 */
export function passInterval(cases: Tally[]): Interval {
  const trials = sum(cases, ({ graded }) => graded);
  const rate = sum(cases, ({ passed }) => passed) / trials;
  const worst = rate * (1 - rate);
  if (worst === 0 || cases.length === 1) return wilson(rate, cases.length);
  const spread = sum(cases, ({ passed, graded }) => (passed - rate * graded) ** 2) / (trials / cases.length) ** 2;
  // A few cases can look alike by luck, so one more is counted that differs as much as a case can.
  const variance = (spread + worst) / cases.length ** 2;
  return wilson(rate, Math.min(Math.max(worst / variance, cases.length), trials));
}

/**
 * The two-sided chance of so large a gain, were each case's passes dealt to the two sides at random. It is exact. With
 * one trial on each side it is the sign test; with repeats it is Fisher's test, stratified by case.
 */
export function chanceOfGain(pairs: [loser: Tally, winner: Tally][]): number {
  // chances[n]: that the winner is dealt n passes more than the least that it must get.
  let chances = [1];
  let seen = 0;
  for (const [loser, winner] of pairs) {
    const passes = loser.passed + winner.passed;
    const least = Math.max(0, passes - loser.graded);
    const weights = [1];
    for (let won = least; won < Math.min(passes, winner.graded); won++) {
      const ratio = ((winner.graded - won) * (passes - won)) / ((won + 1) * (loser.graded - passes + won + 1));
      weights.push((weights.at(-1) ?? 1) * ratio);
    }
    const total = sum(weights, (weight) => weight);
    chances = convolve(
      chances,
      weights.map((weight) => weight / total),
    );
    seen += winner.passed - least;
  }
  return Math.min(1, 2 * sum(chances.slice(seen), (chance) => chance));
}

function convolve(left: number[], right: number[]): number[] {
  return Array.from({ length: left.length + right.length - 1 }, (_, at) =>
    right.reduce((total, chance, step) => total + (step > at ? 0 : chance * (left[at - step] ?? 0)), 0),
  );
}
