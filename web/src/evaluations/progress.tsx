import { Group, Progress, Text } from "@mantine/core";
import type { Evaluation } from "@tenax/core/evals";
import { useWords } from "../base/words";
import { words } from "./words";

export function RunProgress({ evaluation: { trials } }: { evaluation: Evaluation }) {
  const ended = trials.filter(({ state }) => state !== "not_started" && state !== "running").length;
  const label = useWords(words).progress(ended, trials.length);
  return (
    <Group gap="sm" wrap="nowrap">
      <Progress value={(100 * ended) / trials.length} aria-label={label} size="sm" flex={1} />
      <Text size="xs" c="dimmed">
        {label}
      </Text>
    </Group>
  );
}
