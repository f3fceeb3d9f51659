import { Button, Group, MultiSelect, Paper, Stack, Text, Textarea } from "@mantine/core";
import { MAX_PLAN_STEPS } from "@tenax/core/limits";
import { ancestors } from "@tenax/core/plan";
import type { DraftStep } from "@tenax/core/plan-draft";
import { oneLine } from "@tenax/core/text";
import { ArrowDown, ArrowUp, Plus, Trash2 } from "lucide-react";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { finalId, swapped, withNewStep, without } from "./edits";
import { words } from "./words";

interface Props {
  steps: DraftStep[];
  onChange(steps: DraftStep[]): void;
}

export function PlanEditor({ steps, onChange }: Props) {
  const t = useWords(words);
  return (
    <Stack gap="xs">
      {steps.map((step) => (
        <StepEditor key={step.id} step={step} steps={steps} onChange={onChange} />
      ))}
      <Button
        variant="subtle"
        color="gray"
        size="xs"
        mr="auto"
        leftSection={<Plus size={14} />}
        disabled={steps.length >= MAX_PLAN_STEPS}
        onClick={() => onChange(withNewStep(steps))}
      >
        {t.addStep}
      </Button>
    </Stack>
  );
}

function StepEditor({ step, steps, onChange }: Props & { step: DraftStep }) {
  const t = useWords(words);
  const index = steps.indexOf(step);
  const name = t.step(finalId(steps, step.id));
  const change = (fields: Partial<DraftStep>) => onChange(steps.with(index, { ...step, ...fields }));
  // To need any other would make a cycle.
  const mayNeed = steps.filter((other) => other !== step && !ancestors(steps, other).includes(step));
  const tools = [
    { icon: ArrowUp, label: t.moveUp, disabled: index === 0, edit: () => swapped(steps, index - 1) },
    { icon: ArrowDown, label: t.moveDown, disabled: index === steps.length - 1, edit: () => swapped(steps, index) },
    { icon: Trash2, label: t.remove, disabled: steps.length === 1, edit: () => without(steps, step) },
  ];
  return (
    <Paper withBorder p="xs" pt={4} role="group" aria-label={name}>
      <Group gap={0} mb={2} wrap="nowrap">
        <Text size="xs" c="dimmed" flex={1} truncate>
          {[name, step.agent, step.redo && t.redo].filter(Boolean).join(" · ")}
        </Text>
        {tools.map(({ edit, ...tool }) => (
          <IconButton
            key={tool.label}
            {...tool}
            bg={tool.disabled ? "none" : undefined}
            onClick={() => onChange(edit())}
          />
        ))}
      </Group>
      <Textarea
        autosize
        required
        autoFocus={step.title === ""}
        aria-label={t.title}
        placeholder={t.title}
        value={step.title}
        onChange={({ target }) => change({ title: target.value })}
      />
      <Group gap="xs" mt={6} align="flex-start">
        <MultiSelect
          size="xs"
          flex="1 1 12rem"
          miw={0}
          label={t.needsLabel}
          placeholder={step.needs.length === 0 ? t.needsNothing : undefined}
          data={mayNeed.map(({ id, title }) => ({ value: id, label: oneLine(`${finalId(steps, id)}. ${title}`, 32) }))}
          value={step.needs}
          onChange={(needs) => change({ needs })}
        />
        <Textarea
          autosize
          size="xs"
          flex="1 1 12rem"
          label={t.check}
          placeholder={t.checkHint}
          spellCheck={false}
          styles={{ input: { fontFamily: step.check && "var(--mantine-font-family-monospace)" } }}
          value={step.check ?? ""}
          onChange={({ target }) => change({ check: target.value })}
        />
      </Group>
    </Paper>
  );
}
