import { Text, ThemeIcon } from "@mantine/core";
import { useForceUpdate, useInterval } from "@mantine/hooks";
import { GitFork, type LucideIcon, SquareTerminal } from "lucide-react";
import { type ReactNode, useState } from "react";
import { commonWords } from "../base/common-words";
import { useFormats } from "../base/format";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { IfMay } from "../parts/if-may";
import { type ShownStatus, StatusIcon } from "../parts/status";
import { useTask } from "../task/context";
import { ForkDialog } from "../task/fork";
import type { Action } from "../task/timeline";
import { useDescription } from "./describe";
import css from "./pane.module.css";
import { computerWords } from "./words";

export function ActionTitle({ action }: { action: Action }) {
  const t = useWords(computerWords);
  const { duration } = useFormats();
  const step = useTask().plan?.steps.find(({ id }) => id === action.step)?.title ?? action.step;
  // The pane may move on while the dialog is open.
  const [forkAfter, setForkAfter] = useState<number>();
  const { at, endedAt, status } = action;
  const facts = (
    <>
      {endedAt && <span>{duration((Date.parse(endedAt) - Date.parse(at)) / 1000)}</span>}
      {status === "running" && <Elapsed since={at} />}
      {step && <span title={step}>{step}</span>}
    </>
  );
  return (
    <Title {...useDescription(action)} status={status} facts={facts}>
      <IfMay to="change">
        <IconButton icon={GitFork} label={t.fork} onClick={() => setForkAfter(action.eventId)} />
      </IfMay>
      {forkAfter && <ForkDialog afterEvent={forkAfter} onClose={() => setForkAfter(undefined)} />}
    </Title>
  );
}

export function OwnCommandTitle() {
  const t = useWords(computerWords);
  return <Title icon={SquareTerminal} verb={t.verbs.run} subject={t.ownCommand} status="running" />;
}

function Elapsed({ since }: { since: string }) {
  useInterval(useForceUpdate(), 1000, { autoInvoke: true });
  return <span>{useFormats().duration(Math.max(0, Math.floor((Date.now() - Date.parse(since)) / 1000)))}</span>;
}

interface Props {
  icon: LucideIcon;
  verb: string;
  subject: string;
  status: ShownStatus;
  facts?: ReactNode;
  children?: ReactNode;
}

function Title({ icon: Icon, verb, subject, status, facts, children }: Props) {
  return (
    <div className={css.title}>
      <ThemeIcon size={36} variant="light" color="gray">
        <Icon size={18} />
      </ThemeIcon>
      <div className={css.words}>
        <Text component="h2" size="sm" truncate title={subject}>
          <Text span inherit fw={600}>
            {verb}
          </Text>{" "}
          {subject}
        </Text>
        <div className={css.facts}>
          <span className={css.status} aria-hidden>
            <StatusIcon status={status} size={12} />
          </span>
          <span>{useWords(commonWords).status[status]}</span>
          {facts}
        </div>
      </div>
      {children}
    </div>
  );
}
