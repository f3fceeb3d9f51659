// The end of the conversation: what is being written, what is asked, and how the task stands.
import { Loader, VisuallyHidden } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { hasEnded } from "@tenax/core/task";
import { Clock } from "lucide-react";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { shownStatusOf } from "../parts/status";
import { useLive, useTask, useView } from "../task/context";
import css from "./conversation.module.css";
import { AgentSaid } from "./messages";
import { Outcome } from "./outcome";
import { Pending } from "./pending";
import { InStep } from "./step-tag";
import { words } from "./words";

/** When one request is answered, the next may slide under the pointer. A second click must not approve that too. */
const SETTLING_MS = 700;

export function Present() {
  const t = useWords(words);
  const task = useTask();
  const { status, reason, pending } = task;
  const asked = pending.map(({ id }) => id).join();
  const [askedBefore] = useDebouncedValue(asked, SETTLING_MS);
  return (
    <div className={css.present} data-settling={(asked !== askedBefore && asked !== "") || undefined}>
      <LiveReplies />
      {pending.map((item, index) => (
        <InStep key={item.id}>
          <Pending item={item} place={pending.length > 1 ? t.place(index + 1, pending.length) : undefined} />
        </InStep>
      ))}
      {hasEnded(status) && (
        <InStep>
          <Outcome />
        </InStep>
      )}
      {!hasEnded(status) && pending.length === 0 && (
        <InStep>
          <div className={css.notice}>
            {status === "running" ? (
              <Loader type="dots" size={16} h={24} color="var(--mantine-color-dimmed)" />
            ) : (
              <Clock size={14} />
            )}
            <span>{reason ?? (status === "queued" ? t.queued : t.working)}</span>
          </div>
        </InStep>
      )}
      <VisuallyHidden role="status">{useWords(commonWords).status[shownStatusOf(task)]}</VisuallyHidden>
    </div>
  );
}

function LiveReplies() {
  const { step: onlyStep } = useView();
  const live = useLive().filter(({ data, step }) => data.kind !== "output" && (onlyStep ?? step) === step);
  const replies = new Map(live.map(({ data, step }) => [data.id, step]));
  return [...replies].map(([id, step]) => {
    const [text = "", reasoning] = ["text", "reasoning"].map(
      (kind) => live.find(({ data }) => data.id === id && data.kind === kind)?.data.text,
    );
    return (
      <InStep key={id} step={step}>
        <AgentSaid isLive text={text} reasoning={reasoning} />
      </InStep>
    );
  });
}
