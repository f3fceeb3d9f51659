import { Group, Stack, Text, ThemeIcon } from "@mantine/core";
import { describeChance, describePoints } from "@tenax/core/eval-numbers";
import type { Comparison } from "@tenax/core/eval-summary";
import { Equal, EqualApproximately, type LucideIcon, Minus, TrendingDown, TrendingUp } from "lucide-react";
import type { Tone } from "../base/theme";
import { useWords } from "../base/words";
import { words } from "./words";

type Kind = keyof typeof words.en.verdicts;

const LOOKS: Record<Kind, [LucideIcon, Tone]> = {
  none: [Minus, "gray"],
  same: [Equal, "gray"],
  noise: [EqualApproximately, "gray"],
  better: [TrendingUp, "green"],
  worse: [TrendingDown, "red"],
};

function kindOf({ cases, isWithinNoise, difference, better, worse }: Comparison): Kind {
  if (cases === 0) return "none";
  if (isWithinNoise) return better.length + worse.length > 0 ? "noise" : "same";
  return difference > 0 ? "better" : "worse";
}

export function Verdict({ comparison, isRunning }: { comparison: Comparison; isRunning: boolean }) {
  const t = useWords(words);
  const { variant, baseline, cases, difference, pValue } = comparison;
  const kind = kindOf(comparison);
  const [Icon, tone] = LOOKS[kind];
  const moved = (["better", "worse"] as const).filter((way) => comparison[way].length > 0);
  return (
    <Group component="li" wrap="nowrap" align="flex-start" gap="sm">
      <ThemeIcon variant="light" color={tone} size={32} radius="xl">
        <Icon size={16} />
      </ThemeIcon>
      <Stack gap={2} miw={0}>
        <Text fw={600}>
          {isRunning && t.soFar}
          {t.verdicts[kind](variant, baseline)}
        </Text>
        <Text size="sm" c="dimmed">
          {kind === "none" ? t.noPairs : t.difference(describePoints(difference), cases, describeChance(pValue))}
          {kind === "noise" && t.noiseAdvice}
        </Text>
        {moved.map((way) => (
          <Text key={way} size="sm" lineClamp={2}>
            <Text span inherit c="dimmed">
              {t[way]}
            </Text>
            {comparison[way].join(", ")}
          </Text>
        ))}
      </Stack>
    </Group>
  );
}
