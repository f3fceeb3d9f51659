import { Stack, UnstyledButton, VisuallyHidden } from "@mantine/core";
import { isDone } from "@tenax/core/plan";
import { hasEnded } from "@tenax/core/task";
import { ChevronRight } from "lucide-react";
import { useWords } from "../base/words";
import { show, useTask } from "../task/context";
import { StepLine } from "./line";
import css from "./plan.module.css";
import { RetryButton } from "./step-actions";
import { canRetry, isStopped, shownStatusOfStep } from "./steps";
import { words } from "./words";

const MAX_LINES = 3;

/** Where the plan stands: the first step that stopped, and those that run. */
export function PlanStrip() {
  const t = useWords(words);
  const { plan, pending, status } = useTask();
  if (!plan) return null;
  const { steps } = plan;
  const stopped = steps.find((step) => isStopped(step) && canRetry(step, steps));
  const active = [stopped ?? [], steps.filter((step) => step.status === "in_progress")].flat();
  const shown = active.slice(0, MAX_LINES);
  const done = steps.filter(isDone).length;
  const restingStatus = done === steps.length ? "completed" : hasEnded(status) ? status : "not_started";
  return (
    <section aria-label={t.progressTitle} className={css.strip}>
      <UnstyledButton className={css.opener} onClick={() => show({ pane: "plan" })}>
        <VisuallyHidden>{t.open}</VisuallyHidden>
        <Stack component="span" gap={2} flex={1} miw={0}>
          {shown.map((step) => (
            <StepLine key={step.id} status={shownStatusOfStep(step, pending)} title={step.title} note={step.reason} />
          ))}
          {active.length === 0 && <StepLine status={restingStatus} title={plan.title} />}
        </Stack>
        {active.length > shown.length && <span className={css.count}>{t.more(active.length - shown.length)}</span>}
        <span className={css.count}>
          {done}/{steps.length}
        </span>
        {!stopped && <ChevronRight size={14} color="var(--mantine-color-dimmed)" />}
      </UnstyledButton>
      {stopped && <RetryButton step={stopped} />}
    </section>
  );
}
