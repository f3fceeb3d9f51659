// What the task waits for, answered in place.

import { Button, Code, Group, NumberInput, Text, Textarea } from "@mantine/core";
import { amountsOf, type Budget, reached } from "@tenax/core/budget";
import type { PendingItem, Resolution } from "@tenax/core/task";
import { Hand } from "lucide-react";
import { useId, useState } from "react";
import { api } from "../base/api";
import { useFormats } from "../base/format";
import { isSendKey } from "../base/keys";
import { useCommand, useRights } from "../base/queries";
import { useWords } from "../base/words";
import { useDraft } from "../composer/draft";
import { IfMay } from "../parts/if-may";
import { Fault } from "../parts/states";
import { Visible } from "../parts/visible";
import { PlanApproval } from "../plan/approval";
import { useFeed, useTask } from "../task/context";
import css from "./pending.module.css";
import { Request } from "./request";
import { StepTag } from "./step-tag";
import { words } from "./words";

const FORMS = { question: Question, approval: Approval, budget: MoreBudget, plan: PlanApproval };

interface Props {
  item: PendingItem;
}

/** `place` is given where several things are asked at once. */
export function Pending({ item, place }: Props & { place?: string }) {
  const t = useWords(words);
  const heading = useId();
  const { change, approve } = useRights();
  const Form = change ? FORMS[item.kind] : Request;
  return (
    <section className={css.pending} aria-labelledby={heading} tabIndex={-1} data-pending>
      <Group gap={8}>
        <Hand size={16} />
        <h2 id={heading}>{t.asks[item.kind]}</h2>
        {item.step && <StepTag step={item.step} />}
        {place && (
          <Text size="xs" c="dimmed" ml="auto">
            {place}
          </Text>
        )}
      </Group>
      <Form item={item} />
      {change && !approve && item.kind !== "question" && (
        <Text size="xs" c="dimmed">
          {t.mayNotApprove}
        </Text>
      )}
    </section>
  );
}

/** With the text that goes with the response, which is kept until that is accepted. */
function useResponse({ id }: PendingItem) {
  const { id: taskId } = useFeed();
  const [{ text }, change] = useDraft(`${taskId}/${id}`);
  const { mutate, error, isPending, isSuccess } = useCommand(
    (resolution: Resolution) => api.resolve(taskId, id, resolution),
    {
      showsError: true,
      refreshes: ["tasks"],
      onSuccess: () => change({ text: "" }),
    },
  );
  return {
    text,
    setText: (typed: string) => change({ text: typed }),
    respond: mutate,
    error,
    isBusy: isPending || isSuccess,
  };
}

function Question({ item }: Props) {
  const t = useWords(words);
  const { text, setText, respond, error, isBusy } = useResponse(item);
  const answer = () => text.trim() && !isBusy && respond({ answer: text });
  return (
    <>
      <Request item={item} />
      <Group gap="xs" align="flex-end" wrap="nowrap">
        <Textarea
          flex={1}
          autosize
          maxRows={8}
          aria-label={t.yourAnswer}
          placeholder={t.yourAnswer}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => {
            if (!isSendKey(event)) return;
            event.preventDefault();
            answer();
          }}
        />
        <Button loading={isBusy} disabled={!text.trim()} onClick={answer}>
          {t.answer}
        </Button>
      </Group>
      <Fault error={error} />
    </>
  );
}

function Approval({ item }: Props) {
  const t = useWords(words);
  const { approve } = useRights();
  const { text, setText, respond, error, isBusy } = useResponse(item);
  return (
    <>
      <Request item={item} />
      <Textarea
        autosize
        maxRows={4}
        aria-label={t.reason}
        placeholder={t.reason}
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <Group gap="xs">
        <IfMay to="approve">
          <Button disabled={isBusy} onClick={() => respond({ approve: true })}>
            {t.approve}
          </Button>
          {item.always && (
            <Button variant="default" disabled={isBusy} onClick={() => respond({ approve: true, always: true })}>
              {t.approveAlways}
            </Button>
          )}
        </IfMay>
        <Button
          variant="default"
          disabled={isBusy}
          onClick={() => respond({ approve: false, reason: text.trim() || undefined })}
        >
          {t.deny}
        </Button>
      </Group>
      {item.always && approve && (
        <Text size="xs" c="dimmed">
          {t.always}{" "}
          <Code>
            <Visible text={item.always.join(", ")} />
          </Code>
        </Text>
      )}
      <Fault error={error} />
    </>
  );
}

function MoreBudget({ item }: Props) {
  const t = useWords(words);
  const formats = useFormats();
  const { budget, usage } = useTask();
  const { respond, error, isBusy } = useResponse(item);
  const spent = amountsOf(usage);
  const kinds = reached(budget, spent);
  const [typed, setTyped] = useState<Partial<Budget>>({});
  const raised = Object.fromEntries(kinds.map((kind) => [kind, typed[kind] ?? Math.ceil(spent[kind] + budget[kind])]));
  return (
    <>
      {/* The page cannot see dollars that are known for only some of the calls. */}
      {kinds.length === 0 && <Request item={item} />}
      {kinds.map((kind) => (
        <NumberInput
          key={kind}
          maw={280}
          label={t.limits[kind]}
          description={t.used((kind === "usd" ? formats.usd : formats.number)(spent[kind]))}
          thousandSeparator
          hideControls
          allowNegative={false}
          allowDecimal={kind === "usd"}
          defaultValue={raised[kind]}
          onChange={(value) => setTyped({ ...typed, [kind]: Number(value) })}
        />
      ))}
      <Group gap="xs">
        <IfMay to="approve">
          <Button disabled={isBusy} onClick={() => respond(kinds.length > 0 ? { budget: raised } : { approve: true })}>
            {t.allowMore}
          </Button>
        </IfMay>
        <Button variant="default" disabled={isBusy} onClick={() => respond({ approve: false })}>
          {t.stop}
        </Button>
      </Group>
      <Fault error={error} />
    </>
  );
}
