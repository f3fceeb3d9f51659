import { Table, Text } from "@mantine/core";
import { percent } from "@tenax/core/eval-numbers";
import type { VariantSummary } from "@tenax/core/eval-summary";
import type { ReactNode } from "react";
import { useFormats } from "../base/format";
import { useWords } from "../base/words";
import { Grid } from "./grid";
import css from "./report.module.css";
import { words } from "./words";

export function Figures({ variants }: { variants: VariantSummary[] }) {
  const t = useWords(words);
  const { usd, short, duration } = useFormats();
  const row = (name: string, cellOf: (variant: VariantSummary) => ReactNode, meaning?: string) => (
    <Table.Tr>
      <Table.Th scope="row">
        {name}
        <Text size="xs" c="dimmed" visibleFrom="sm">
          {meaning}
        </Text>
      </Table.Th>
      {variants.map((variant) => (
        <Table.Td key={variant.name}>{cellOf(variant) ?? "–"}</Table.Td>
      ))}
    </Table.Tr>
  );
  function costOf(variant: VariantSummary) {
    if (variant.usd !== undefined) return usd(variant.usd);
    return variant.knownUsd > 0 ? t.atLeast(usd(variant.knownUsd)) : t.unknown;
  }
  return (
    <Grid label={t.figures} firstHeading={t.figures} variants={variants}>
      {row(t.passRate, passRateOf)}
      {row(t.interval, (variant) => (
        <IntervalBar variant={variant} />
      ))}
      {row(t.falseCompletions, ({ falseCompletions }) => falseCompletions, t.falseCompletionsAre)}
      {variants.some(({ errors }) => errors > 0) && row(t.errors, ({ errors }) => errors, t.errorsAre)}
      {variants.some(({ unfinished }) => unfinished > 0) && row(t.unfinished, ({ unfinished }) => unfinished)}
      {row(t.cost, costOf)}
      {row(t.tokens, ({ mean }) => mean && t.inAndOut(short(mean.inputTokens), short(mean.outputTokens)))}
      {row(t.turns, ({ mean }) => mean?.turns.toFixed(1))}
      {row(t.time, ({ mean }) => mean && duration(mean.seconds))}
    </Grid>
  );
}

function passRateOf({ passRate, passed, graded }: VariantSummary) {
  if (passRate === undefined) return undefined;
  return (
    <>
      <Text span fz={24} fw={600} mr={4}>
        {percent(passRate)}
      </Text>{" "}
      <Text span size="xs" c="dimmed" textWrap="nowrap">
        {passed}/{graded}
      </Text>
    </>
  );
}

function IntervalBar({ variant: { interval, passRate = 0 } }: { variant: VariantSummary }) {
  const t = useWords(words);
  if (!interval) return "–";
  const { low, high } = interval;
  return (
    <>
      {t.range(percent(low), percent(high))}
      <div className={css.scale}>
        <span className={css.interval} style={{ left: percent(low), right: percent(1 - high) }} />
        <span className={css.rate} style={{ left: percent(passRate) }} />
      </div>
    </>
  );
}
