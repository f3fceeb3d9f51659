import { Anchor, Divider, Text } from "@mantine/core";
import type { EventData, StoredEvent } from "@tenax/core/events";
import { Info, Lightbulb } from "lucide-react";
import { memo } from "react";
import { Link } from "wouter";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";
import { StatusBadge, StatusIcon } from "../parts/status";
import { PlanCard } from "../plan/card";
import type { Action } from "../task/timeline";
import { ActionRow } from "./action-row";
import css from "./conversation.module.css";
import { AgentSaid, PersonSaid } from "./messages";
import { Resolved } from "./resolved";
import { stepsAnswerIn } from "./rows";
import { InStep, StepTag } from "./step-tag";
import { words } from "./words";

interface Props {
  stored: StoredEvent;
  action?: Action;
  resolution?: EventData["resolved"];
  /** The row before belongs to the same step, which need not be named again. */
  continues: boolean;
}

export const Row = memo(function Row({ stored: { event }, continues, ...more }: Props) {
  if (event.type === "step") return <StepLine step={event.data} />;
  return (
    <InStep step={event.step} isNamed={!continues}>
      <Content event={event} {...more} />
    </InStep>
  );
});

function Content({ event, action, resolution }: Pick<StoredEvent, "event"> & Pick<Props, "action" | "resolution">) {
  switch (event.type) {
    case "message":
      return event.data.role === "user" ? <PersonSaid {...event.data} /> : <AgentSaid {...event.data} />;
    case "tool_call":
      if (stepsAnswerIn(event)) return <AgentSaid text={stepsAnswerIn(event)} />;
      return action && <ActionRow action={action} />;
    case "plan":
      return <PlanCard plan={event.data} />;
    case "pending":
      return resolution && <Resolved item={event.data} resolution={resolution} />;
    case "notice":
      return <Notice {...event.data} />;
    case "status":
      return (
        <div>
          <Divider my={4} label={<StatusBadge status={event.data.status} />} />
          <Text size="xs" c="dimmed" ta="center">
            {event.data.reason}
          </Text>
        </div>
      );
    default:
      return null;
  }
}

function Notice({ text, memory }: EventData["notice"]) {
  const t = useWords(words);
  return (
    <div className={css.notice}>
      {memory ? <Lightbulb size={14} /> : <Info size={14} />}
      <span>
        {memory ? (
          <>
            {t.proposed}{" "}
            <Anchor component={Link} href="/knowledge/lessons" inherit underline="always">
              {t.review}
            </Anchor>
          </>
        ) : (
          text
        )}
      </span>
    </div>
  );
}

/** What happened to a step then. The plan shows how it stands now. */
function StepLine({ step: { id, title, status, reason, verifiedBy } }: { step: EventData["step"] }) {
  const t = useWords(commonWords);
  if (status === "in_progress") {
    return (
      <InStep>
        <div className={css.stepStart}>
          <StepTag step={id} />
          <span>{title}</span>
        </div>
      </InStep>
    );
  }
  return (
    <InStep>
      <div className={css.stepEnd}>
        <StepTag step={id} />
        <StatusIcon status={status} size={14} />
        <span>{[t.status[status], reason ?? (verifiedBy ? t.verifiedBy[verifiedBy] : title)].join(" · ")}</span>
      </div>
    </InStep>
  );
}
