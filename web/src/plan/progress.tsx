import { isDone } from "@tenax/core/plan";
import type { Step } from "@tenax/core/task";
import { useWords } from "../base/words";
import { STATUS_LOOKS } from "../parts/status";
import css from "./plan.module.css";
import { words } from "./words";

export function DoneCount({ steps }: { steps: Step[] }) {
  return <span className={css.count}>{useWords(words).progress(steps.filter(isDone).length, steps.length)}</span>;
}

/** A piece for each step, in the colour of its status. */
export function StepBar({ steps }: { steps: Step[] }) {
  return (
    <div className={css.bar} aria-hidden>
      {steps.map(({ id, status }) => (
        <span key={id} data-tone={status === "not_started" ? undefined : STATUS_LOOKS[status].tone} />
      ))}
    </div>
  );
}
