import { Anchor, Box, Button, Divider, Group, Popover, Stack, Text, VisuallyHidden } from "@mantine/core";
import { oneLine } from "@tenax/core/text";
import { Gauge } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { useFormats } from "../base/format";
import { useWords } from "../base/words";
import { Labels } from "../tasks/labels";
import { BudgetMeters, BudgetRing, Cost } from "../tasks/usage";
import { useTask } from "./context";
import { headerWords } from "./header-words";

/** The cost so far, which opens the budget and all else that there is to know of the task. */
export function TaskDetails() {
  const t = useWords(headerWords);
  const task = useTask();
  return (
    <Popover position="bottom-end" width={330} shadow="md" trapFocus returnFocus>
      <Popover.Target>
        <Button variant="subtle" color="gray" size="compact-sm" h={28} px={4} fz="xs" fw={500} flex="none">
          <VisuallyHidden>{t.details}</VisuallyHidden>
          <Group component="span" visibleFrom="sm" gap={4} pr={4} wrap="nowrap">
            <BudgetRing task={task} />
            <Cost of={task.usage} />
          </Group>
          <Box component={Gauge} hiddenFrom="sm" w={16} h={16} mx={2} />
        </Button>
      </Popover.Target>
      <Popover.Dropdown p={0}>
        <Stack gap="sm" p="md" mah="75dvh" tabIndex={0} style={{ overflowY: "auto", outline: "none" }}>
          <BudgetMeters task={task} />
          <Divider color="var(--line)" mt={4} />
          <Facts />
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}

function Facts() {
  const t = useWords(headerWords);
  const { date } = useFormats();
  const { owner, agent, model, repo, labels, createdAt, endedAt, forkedFrom, used = [] } = useTask();
  return (
    <Stack component="dl" gap={6} m={0}>
      {owner && <Fact name={t.owner}>{owner}</Fact>}
      <Fact name={t.agent}>{agent}</Fact>
      <Fact name={t.model}>{model ?? t.defaultModel}</Fact>
      {repo && <Fact name={t.repo}>{repo}</Fact>}
      <Fact name={t.created}>{date(createdAt)}</Fact>
      {endedAt && <Fact name={t.ended}>{date(endedAt)}</Fact>}
      {forkedFrom && (
        <Fact name={t.forkedFrom}>
          <Anchor component={Link} href={`/tasks/${forkedFrom.task}`} inherit>
            {t.origin(forkedFrom.afterEvent)}
          </Anchor>
        </Fact>
      )}
      {Object.keys(labels).length > 0 && (
        <Fact name={t.labels}>
          <Group gap={4}>
            <Labels labels={labels} />
          </Group>
        </Fact>
      )}
      {[...new Set(used.map(({ kind }) => kind))].map((kind) => (
        <Fact key={kind} name={t.used[kind]}>
          {used
            .filter((each) => each.kind === kind)
            .map(({ id, title, source }) => (
              <div key={id} title={source}>
                {oneLine(title, 120)}
              </div>
            ))}
        </Fact>
      ))}
    </Stack>
  );
}

function Fact({ name, children }: { name: string; children: ReactNode }) {
  return (
    <Group gap="xs" align="baseline" wrap="nowrap">
      <Text component="dt" size="xs" c="dimmed" w={76} flex="none">
        {name}
      </Text>
      <Text component="dd" size="sm" miw={0}>
        {children}
      </Text>
    </Group>
  );
}
