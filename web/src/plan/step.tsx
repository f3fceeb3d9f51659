import { Group, Text } from "@mantine/core";
import type { Step } from "@tenax/core/task";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { STATUS_LOOKS, StatusIcon } from "../parts/status";
import { useTask, useView } from "../task/context";
import { Cost } from "../tasks/usage";
import css from "./plan.module.css";
import { RetryButton, SkipButton, StepMenu } from "./step-actions";
import { canRetry, isStopped, shownStatusOfStep } from "./steps";
import { words } from "./words";

/** All that is known of a step, and what can be done to it. */
export function StepRow({ step, steps }: { step: Step; steps: Step[] }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const { usage, pending } = useTask();
  const { id, title, needs, agent, verifiedBy, reason, causedBy } = step;
  const status = shownStatusOfStep(step, pending);
  const used = Object.hasOwn(usage.byStep, id) && usage.byStep[id];
  const isToMend = isStopped(step) && canRetry(step, steps);
  return (
    <li className={css.step} aria-label={t.step(id)} data-chosen={useView().step === id || undefined}>
      <StatusIcon status={status} />
      <div className={css.body}>
        <Text size="sm" fw={step.status === "in_progress" ? 600 : 500}>
          {title}
        </Text>
        <div className={css.facts}>
          <span>{t.step(id)}</span>
          {status !== "not_started" && (
            <span style={{ color: `var(--mantine-color-${STATUS_LOOKS[status].tone}-text)` }}>
              {verifiedBy ? common.verifiedBy[verifiedBy] : common.status[status]}
            </span>
          )}
          {causedBy && <span>{t.causedBy(causedBy)}</span>}
          {needs.length > 0 && <span>{t.needs(needs)}</span>}
          {agent && <span>{agent}</span>}
          {used && (
            <span>
              <Cost of={used} />
            </span>
          )}
        </div>
        {reason && (
          <p className={css.reason} data-tone={isToMend ? STATUS_LOOKS[status].tone : undefined}>
            {reason}
          </p>
        )}
        {isToMend && (
          <Group gap={4} mt={8}>
            <RetryButton step={step} />
            <SkipButton step={step} />
          </Group>
        )}
      </div>
      <StepMenu step={step} steps={steps} />
    </li>
  );
}
