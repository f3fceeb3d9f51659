import { Badge, Button, Group, SegmentedControl, Stack, Table, Title, UnstyledButton } from "@mantine/core";
import { trialsByCase, type VariantSummary } from "@tenax/core/eval-summary";
import type { Evaluation, Trial } from "@tenax/core/evals";
import { ChevronDown, ChevronRight, CircleCheck } from "lucide-react";
import { useMemo, useState } from "react";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { Empty } from "../parts/states";
import { Grid } from "./grid";
import css from "./report.module.css";
import { TrialDetails, TrialIcon } from "./trial";
import { words } from "./words";

const PAGE = 50;

const isFailure = ({ state }: Trial) => state === "failed" || state === "error";

export function Cases({ evaluation, variants }: { evaluation: Evaluation; variants: VariantSummary[] }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [filter, setFilter] = useState("all");
  const [length, setLength] = useState(PAGE);
  const all = useMemo(() => [...trialsByCase(evaluation.trials)], [evaluation]);
  const failures = all.filter(([, trials]) => trials.some(isFailure));
  const shown = filter === "all" ? all : failures;
  const filters = [
    { value: "all", label: `${t.all} ${all.length}` },
    { value: "failures", label: `${t.failures} ${failures.length}` },
  ];
  return (
    <Stack gap="xs">
      <Group justify="space-between">
        <Title order={2} fz="md">
          {t.cases}
        </Title>
        <SegmentedControl size="xs" aria-label={t.cases} data={filters} value={filter} onChange={setFilter} />
      </Group>
      {shown.length === 0 ? (
        <Empty icon={CircleCheck} title={t.noFailures} />
      ) : (
        <Grid label={t.cases} firstHeading={t.case} variants={variants}>
          {shown.slice(0, length).map(([name, trials]) => (
            <CaseRows key={name} name={name} trials={trials} variants={variants} />
          ))}
        </Grid>
      )}
      {shown.length > length && (
        <Button variant="default" mx="auto" onClick={() => setLength(length + PAGE)}>
          {common.showMore}
        </Button>
      )}
    </Stack>
  );
}

function CaseRows({ name, trials, variants }: { name: string; trials: Trial[]; variants: VariantSummary[] }) {
  const t = useWords(words);
  const [isOpen, setIsOpen] = useState(false);
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  const trialsIn = (variant: VariantSummary) => trials.filter((trial) => trial.variant === variant.name);
  return (
    <>
      <Table.Tr>
        <Table.Th scope="row">
          <UnstyledButton className={css.case} aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
            <Chevron size={14} />
            {name}
          </UnstyledButton>
        </Table.Th>
        {variants.map((variant) => (
          <Table.Td key={variant.name}>
            <Group gap={4}>
              {trialsIn(variant).map((trial) => (
                <TrialIcon key={trial.repeat} trial={trial} />
              ))}
              {variant.flaky.includes(name) && <Badge color="orange">{t.flaky}</Badge>}
            </Group>
          </Table.Td>
        ))}
      </Table.Tr>
      {isOpen && (
        <Table.Tr>
          <Table.Td colSpan={variants.length + 1} p={0} bg="var(--page)">
            <ul className={css.trials} aria-label={name}>
              {variants.flatMap(trialsIn).map((trial) => (
                <TrialDetails
                  key={`${trial.repeat} ${trial.variant}`}
                  trial={trial}
                  namesVariant={variants.length > 1}
                />
              ))}
            </ul>
          </Table.Td>
        </Table.Tr>
      )}
    </>
  );
}
