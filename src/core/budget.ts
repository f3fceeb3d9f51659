import { type Meter, sumOf, tokensIn, turnsIn, type Usage } from "./usage.js";

export const BUDGET_KINDS = ["turns", "tokens", "usd", "seconds"] as const;
export type BudgetKind = (typeof BUDGET_KINDS)[number];
export type Budget = Record<BudgetKind, number>;

export const DEFAULT_BUDGET: Budget = { turns: 1000, tokens: 30_000_000, usd: 10, seconds: 24 * 3600 };

/** Dollars are those that are known. */
export function spentOf({ ledger, workedMs }: Meter): Budget {
  return {
    turns: turnsIn(ledger),
    tokens: sumOf(ledger, "inputTokens") + sumOf(ledger, "outputTokens"),
    usd: sumOf(ledger, "usd"),
    seconds: workedMs / 1000,
  };
}

export function amountsOf(usage: Usage): Budget {
  const { turns, usd = 0, seconds } = usage;
  return { turns, tokens: tokensIn(usage), usd, seconds };
}

/** The limits that `amounts` reach together. */
export function reached(budget: Budget, ...amounts: Partial<Budget>[]): BudgetKind[] {
  return BUDGET_KINDS.filter((kind) => amounts.reduce((sum, amount) => sum + (amount[kind] ?? 0), 0) >= budget[kind]);
}

export function formatAmount(kind: BudgetKind, amount: number): string {
  if (kind !== "usd") return `${Number(amount.toFixed(1))} ${kind}`;
  return `$${amount > 0 && amount < 0.1 ? amount.toPrecision(2) : amount.toFixed(2)}`;
}

export function describeReached(budget: Budget, spent: Budget): string {
  return reached(budget, spent)
    .map((kind) => `${formatAmount(kind, spent[kind])} of its budget of ${formatAmount(kind, budget[kind])}`)
    .join(", and ");
}
