// What a task has used, kept as one line for each step and role.
import { isTurn, type Role } from "./roles.js";

export interface TokenUsage {
  /** All of the prompt, cached or not. */
  inputTokens: number;
  outputTokens: number;
  /** The part of the input that was read from the provider's cache. */
  cachedTokens?: number;
  cacheWriteTokens?: number;
}

/** One call that a provider charges for. */
export interface Charge extends TokenUsage {
  /** Absent where the price is unknown. */
  usd?: number;
}

export interface LedgerLine extends Required<Omit<Charge, "cacheWriteTokens">> {
  step?: string;
  role: Role;
  modelCalls: number;
  /** Calls whose price is unknown, and so not in `usd`. */
  unpriced: number;
}

export interface UsageTotals {
  modelCalls: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  /** Absent unless the price of every call is known. */
  usd?: number;
}

export interface Usage extends UsageTotals {
  turns: number;
  /** The time during which a model or a tool was at work. */
  seconds: number;
  byRole: Partial<Record<Role, UsageTotals>>;
  byStep: Record<string, UsageTotals>;
}

export interface Meter {
  ledger: LedgerLine[];
  workedMs: number;
  /** The moment up to which work has been counted. */
  countedUntil: number;
}

export const newMeter = (): Meter => ({ ledger: [], workedMs: 0, countedUntil: 0 });

export function addCharge({ ledger }: Meter, step: string | undefined, role: Role, charge: Charge): void {
  let line = ledger.find((each) => each.step === step && each.role === role);
  if (!line) {
    line = { step, role, modelCalls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0, unpriced: 0 };
    ledger.push(line);
  }
  line.modelCalls++;
  line.inputTokens += charge.inputTokens;
  line.outputTokens += charge.outputTokens;
  line.cachedTokens += charge.cachedTokens ?? 0;
  line.usd += charge.usd ?? 0;
  if (charge.usd === undefined) line.unpriced++;
}

/** Work that overlaps counts once. Waiting and downtime are never reported, and so never count. */
export function addWork(meter: Meter, from: number, to: number): void {
  meter.workedMs += Math.max(0, to - Math.max(from, meter.countedUntil));
  meter.countedUntil = Math.max(meter.countedUntil, to);
}

export const sumOf = (lines: LedgerLine[], key: Exclude<keyof LedgerLine, "step" | "role">): number =>
  lines.reduce((sum, line) => sum + line[key], 0);

export const turnsIn = (lines: LedgerLine[]): number =>
  sumOf(
    lines.filter(({ role }) => isTurn(role)),
    "modelCalls",
  );

export function publicUsage({ ledger, workedMs }: Meter): Usage {
  const totalsBy = (key: "role" | "step") =>
    Object.fromEntries(
      [...new Set(ledger.flatMap((line) => line[key] ?? []))].map((name) => [
        name,
        totalsOf(ledger.filter((line) => line[key] === name)),
      ]),
    );
  const seconds = workedMs / 1000;
  return { ...totalsOf(ledger), turns: turnsIn(ledger), seconds, byRole: totalsBy("role"), byStep: totalsBy("step") };
}

function totalsOf(lines: LedgerLine[]): UsageTotals {
  const isPriced = lines.length > 0 && sumOf(lines, "unpriced") === 0;
  return {
    modelCalls: sumOf(lines, "modelCalls"),
    inputTokens: sumOf(lines, "inputTokens"),
    outputTokens: sumOf(lines, "outputTokens"),
    cachedTokens: sumOf(lines, "cachedTokens"),
    usd: isPriced ? Number(sumOf(lines, "usd").toPrecision(12)) : undefined,
  };
}

export const tokensIn = ({ inputTokens, outputTokens }: UsageTotals): number => inputTokens + outputTokens;
