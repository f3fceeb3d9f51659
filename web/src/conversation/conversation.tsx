import { Button, Group, Text } from "@mantine/core";
import { hasEnded } from "@tenax/core/task";
import { useRef } from "react";
import { api, queries } from "../base/api";
import { useWords } from "../base/words";
import { Composer } from "../composer/composer";
import type { Draft } from "../composer/draft";
import { IfMay } from "../parts/if-may";
import { PlanStrip } from "../plan/strip";
import { show, useTask, useView } from "../task/context";
import css from "./conversation.module.css";
import { Transcript } from "./transcript";
import { upload } from "./upload";
import { useKeptFocus } from "./use-kept-focus";
import { words } from "./words";

export function Conversation() {
  const t = useWords(words);
  const { step } = useView();
  const transcript = useRef<{ goToEnd(): void }>(null);
  return (
    <>
      {step !== undefined && (
        <Group className={css.filter} justify="space-between" wrap="nowrap">
          <Text size="sm" truncate>
            {t.onlyStep(step)}
          </Text>
          <Button variant="subtle" size="compact-sm" flex="none" onClick={() => show({ step: undefined })}>
            {t.showAll}
          </Button>
        </Group>
      )}
      <Transcript key={step} onlyStep={step} ref={transcript} />
      <div className={css.foot}>
        <PlanStrip />
        <IfMay to="change">
          <MessageBox onSent={() => transcript.current?.goToEnd()} />
        </IfMay>
      </div>
    </>
  );
}

function MessageBox({ onSent }: { onSent(): void }) {
  const t = useWords(words);
  const { id, status, pending } = useTask();
  const box = useRef<HTMLTextAreaElement>(null);
  useKeptFocus(box);
  // Someone who is asked one thing types the answer here as readily as in its own field.
  const question = pending.length === 1 && pending.find(({ kind }) => kind === "question");

  async function send({ text: typed, attachments, idempotencyKey }: Draft): Promise<void> {
    const paths = await upload(id, attachments);
    const text = paths.length > 0 ? `${typed}\n\n${t.attached(paths.join(", "))}` : typed;
    await (question
      ? api.resolve(id, question.id, { answer: text }, { idempotencyKey })
      : api.send(id, text, { idempotencyKey }));
    void queries.invalidateQueries({ queryKey: ["tasks"] });
    show({ step: undefined, call: undefined });
    onSent();
  }

  const placeholder = t.placeholders[question ? "answer" : hasEnded(status) ? "followUp" : "steer"];
  return <Composer ref={box} name={id} label={t.message} placeholder={placeholder} sendLabel={t.send} send={send} />;
}
