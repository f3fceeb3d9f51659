// What a task has used, against its budget.
import { Group, Progress, RingProgress, Stack, Text } from "@mantine/core";
import { BUDGET_KINDS, type BudgetKind } from "@tenax/core/budget";
import type { Task } from "@tenax/core/task";
import { tokensIn, type UsageTotals } from "@tenax/core/usage";
import { useFormats } from "../base/format";
import { useWords } from "../base/words";
import { words } from "./words";

const NEARLY_SPENT = 0.8;

const spentOn = ({ usage }: Task, kind: BudgetKind) => (kind === "tokens" ? tokensIn(usage) : usage[kind]);
const shareOf = (task: Task, kind: BudgetKind) => Math.min(1, (spentOn(task, kind) ?? 0) / task.budget[kind] || 0);
const toneOf = (share: number) => `var(--mantine-color-${share < NEARLY_SPENT ? "brand" : "orange"}-text)`;

/** Dollars, or tokens where the price is unknown. */
export function Cost({ of }: { of: UsageTotals }) {
  const t = useWords(words);
  const formats = useFormats();
  return of.usd === undefined ? t.tokens(formats.short(tokensIn(of))) : formats.usd(of.usd);
}

/** It shows the limit that is nearest. */
export function BudgetRing({ task }: { task: Task }) {
  const share = Math.max(...BUDGET_KINDS.map((kind) => shareOf(task, kind)));
  const label = useWords(words).ofBudget(useFormats().percent(share));
  return (
    <RingProgress
      role="img"
      aria-label={label}
      title={label}
      flex="none"
      size={22}
      thickness={3}
      rootColor="var(--mantine-color-gray-light-hover)"
      sections={[{ value: 100 * share, color: toneOf(share) }]}
    />
  );
}

export function BudgetMeters({ task }: { task: Task }) {
  const t = useWords(words);
  const { number, short, usd, duration } = useFormats();
  const formats = { turns: number, tokens: short, usd, seconds: duration };
  return BUDGET_KINDS.map((kind) => {
    const [spent, share, format] = [spentOn(task, kind), shareOf(task, kind), formats[kind]];
    return (
      <Stack key={kind} gap={4}>
        <Group justify="space-between" gap="xs">
          <Text size="sm">{t.kinds[kind]}</Text>
          <Text size="xs" c="dimmed">
            {spent === undefined ? t.unknownPrice : format(spent)} / {format(task.budget[kind])}
          </Text>
        </Group>
        <Progress size={4} aria-label={t.kinds[kind]} value={100 * share} color={toneOf(share)} />
      </Stack>
    );
  });
}
