import { useStore } from "./store";
import { type Language, LOCALES, language } from "./words";

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
] as const;

function formatsIn(locale: string) {
  const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat(locale, options).format;
  const dates = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle: "short" });
  const relative = new Intl.RelativeTimeFormat(locale, { style: "narrow" });
  const now = new Intl.RelativeTimeFormat(locale, { numeric: "auto" }).format(0, "second");
  const dollars = { style: "currency", currency: "USD", currencyDisplay: "narrowSymbol" } as const;
  const [cents, lessThanCents] = [numbers(dollars), numbers({ ...dollars, maximumSignificantDigits: 2 })];
  const unitOf = (seconds: number) => UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? UNITS[3];
  return {
    number: numbers({}),
    /** Such as 12K. */
    short: numbers({ notation: "compact" }),
    percent: numbers({ style: "percent" }),
    usd: (amount: number) => (amount > 0 && amount < 0.01 ? lessThanCents : cents)(amount),
    date: (time: string) => dates.format(new Date(time)),
    /** Such as "5m ago" or "in 2h". */
    ago(time: string) {
      const seconds = (Date.parse(time) - Date.now()) / 1000;
      const [unit, size] = unitOf(seconds);
      // In words, 35 hours ahead would be "tomorrow", which it need not be.
      return seconds <= 0 && unit === "second" ? now : relative.format(Math.trunc(seconds / size), unit);
    },
    duration(seconds: number) {
      const [unit, size] = unitOf(seconds);
      return numbers({ style: "unit", unit, unitDisplay: "narrow", maximumFractionDigits: 1 })(seconds / size);
    },
  };
}

export type Formats = ReturnType<typeof formatsIn>;
const FORMATS: Record<Language, Formats> = { en: formatsIn(LOCALES.en), zh: formatsIn(LOCALES.zh) };

export const useFormats = (): Formats => FORMATS[useStore(language)];
