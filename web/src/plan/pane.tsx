import { Group, SegmentedControl, Stack, Text, Title } from "@mantine/core";
import { Hand, ListChecks } from "lucide-react";
import { lazy, Suspense, useState } from "react";
import { readSaved, save } from "../base/saved";
import { useWords } from "../base/words";
import { IfMay } from "../parts/if-may";
import { Empty, Loading } from "../parts/states";
import { useTask } from "../task/context";
import css from "./plan.module.css";
import { DoneCount, StepBar } from "./progress";
import { Replan } from "./replan";
import { StepRow } from "./step";
import { words } from "./words";

const PlanGraph = lazy(() => import("./graph"));

export function PlanPane() {
  const t = useWords(words);
  const { plan, pending } = useTask();
  const [view, setView] = useState(() => (readSaved("plan-view") === "graph" ? "graph" : "list"));
  if (!plan) {
    const isWaiting = pending.some(({ kind }) => kind === "plan");
    return (
      <Empty icon={isWaiting ? Hand : ListChecks} title={isWaiting ? t.waits : t.none}>
        {isWaiting ? t.waitsAdvice : t.noneAdvice}
      </Empty>
    );
  }
  const { title, rationale, steps } = plan;
  const choose = (chosen: string) => {
    setView(chosen);
    save("plan-view", chosen);
  };
  return (
    <div className={css.pane}>
      <Stack gap={6} className={css.head}>
        <Title order={2} fz={17}>
          {title}
        </Title>
        {rationale && (
          <Text size="sm" c="dimmed" style={{ whiteSpace: "pre-wrap" }}>
            {rationale}
          </Text>
        )}
        <Group gap="sm" mt={6} wrap="nowrap">
          <DoneCount steps={steps} />
          <StepBar steps={steps} />
          <SegmentedControl
            size="xs"
            flex="none"
            aria-label={t.view}
            value={view}
            onChange={choose}
            data={[
              { value: "list", label: t.list },
              { value: "graph", label: t.graph },
            ]}
          />
        </Group>
      </Stack>
      {view === "graph" ? (
        <Suspense fallback={<Loading />}>
          <PlanGraph steps={steps} />
        </Suspense>
      ) : (
        <ol className={css.steps}>
          {steps.map((step) => (
            <StepRow key={step.id} step={step} steps={steps} />
          ))}
        </ol>
      )}
      <Group p="xs">
        <IfMay to="change">
          <Replan />
        </IfMay>
      </Group>
    </div>
  );
}
