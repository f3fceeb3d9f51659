import { Anchor, Group, Paper, Stack, Text } from "@mantine/core";
import type { EventData } from "@tenax/core/events";
import { ListChecks } from "lucide-react";
import { useWords } from "../base/words";
import { show, useTask, useTimeline } from "../task/context";
import { StepLine } from "./line";
import css from "./plan.module.css";
import { DoneCount } from "./progress";
import { shownStatusOfStep } from "./steps";
import { words } from "./words";

const MAX_LINES = 8;

/** A plan, where it was made in the conversation. */
export function PlanCard({ plan }: { plan: EventData["plan"] }) {
  const t = useWords(words);
  const task = useTask();
  const isReplaced = useTimeline().events.some(
    ({ event }) => event.type === "plan" && event.data.revision > plan.revision,
  );
  const { steps } = (!isReplaced && task.plan) || plan;
  const hidden = steps.length - MAX_LINES;
  return (
    <Paper withBorder p="sm" radius="lg">
      <Stack gap={6}>
        <Group gap={8} wrap="nowrap">
          <ListChecks size={14} color="var(--mantine-color-dimmed)" style={{ flex: "none" }} />
          <Text size="sm" fw={600} flex={1} truncate>
            {plan.title}
          </Text>
          {isReplaced ? <span className={css.count}>{t.replaced}</span> : <DoneCount steps={steps} />}
        </Group>
        {plan.rationale && (
          <Text fz={13} c="dimmed" lineClamp={2}>
            {plan.rationale}
          </Text>
        )}
        {steps.slice(0, MAX_LINES).map((step) => (
          <StepLine
            key={step.id}
            status={isReplaced ? undefined : shownStatusOfStep(step, task.pending)}
            title={step.title}
          />
        ))}
        <Group gap="xs">
          {hidden > 0 && <span className={css.count}>{t.more(hidden)}</span>}
          {!isReplaced && (
            <Anchor component="button" size="xs" py={3} onClick={() => show({ pane: "plan" })}>
              {t.open}
            </Anchor>
          )}
        </Group>
      </Stack>
    </Paper>
  );
}
