import { Anchor, Group, Stack, Text } from "@mantine/core";
import { isFalseCompletion } from "@tenax/core/eval-summary";
import type { Trial } from "@tenax/core/evals";
import { Link } from "wouter";
import { useFormats } from "../base/format";
import { useWords } from "../base/words";
import { Code } from "../parts/code";
import { type ShownStatus, STATUS_LOOKS } from "../parts/status";
import { words } from "./words";

const DRAWN_AS: Record<Trial["state"], ShownStatus> = {
  not_started: "not_started",
  running: "running",
  passed: "completed",
  failed: "failed",
  error: "blocked",
  cancelled: "cancelled",
};

const outcomeOf = (trial: Trial) => (isFalseCompletion(trial) ? "falseCompletion" : trial.state);

export function TrialIcon({ trial }: { trial: Trial }) {
  const label = useWords(words).outcomes[outcomeOf(trial)];
  const { icon: Icon, tone } = STATUS_LOOKS[DRAWN_AS[trial.state]];
  return (
    <Icon
      role="img"
      aria-label={label}
      size={16}
      color={`var(--mantine-color-${tone}-text)`}
      className={trial.state === "running" ? "spins" : undefined}
    >
      <title>{label}</title>
    </Icon>
  );
}

export function TrialDetails({ trial, namesVariant }: { trial: Trial; namesVariant: boolean }) {
  const t = useWords(words);
  const { duration, usd } = useFormats();
  const { variant, repeat, usage, taskId, faults } = trial;
  const facts = [
    namesVariant && variant,
    t.trial(repeat),
    usage && t.turnCount(usage.turns),
    usage && duration(usage.seconds),
    usage?.usd !== undefined && usd(usage.usd),
  ];
  return (
    <Stack component="li" gap={6}>
      <Group gap={8} wrap="nowrap" align="baseline">
        <Group gap="2px 8px" flex={1}>
          <TrialIcon trial={trial} />
          <Text size="sm" fw={500}>
            {t.outcomes[outcomeOf(trial)]}
          </Text>
          <Text size="xs" c="dimmed">
            {facts.filter(Boolean).join(" · ")}
          </Text>
        </Group>
        {taskId && (
          <Anchor component={Link} href={`/tasks/${taskId}`} size="xs">
            {t.openTask}
          </Anchor>
        )}
      </Group>
      {faults.length > 0 && <Code text={faults.join("\n")} wraps maxHeight={240} />}
    </Stack>
  );
}
