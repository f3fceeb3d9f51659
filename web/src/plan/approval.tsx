import { Button, Group, Stack, Text } from "@mantine/core";
import type { DraftStep } from "@tenax/core/plan-draft";
import type { PendingItem, Resolution } from "@tenax/core/task";
import { useState } from "react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useCommand } from "../base/queries";
import { readSaved, save } from "../base/saved";
import { useWords } from "../base/words";
import { Dialog } from "../parts/dialog";
import { IfMay } from "../parts/if-may";
import { NoteField } from "../parts/note-field";
import { Fault } from "../parts/states";
import { Visible } from "../parts/visible";
import { useFeed, useTimeline } from "../task/context";
import { PlanEditor } from "./editor";
import { proposalOf } from "./edits";
import css from "./plan.module.css";
import { words } from "./words";

/** A plan that waits for a person, who may edit it. It stands in the conversation, inside the pending item's frame. */
export function PlanApproval({ item }: { item: PendingItem }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const { id } = useFeed();
  const { steps = [] } = item;
  const [edited, setEdited] = useEdits(`plan-edits.${id}.${item.id}`);
  const [isRejecting, setIsRejecting] = useState(false);
  const resolve = useCommand((resolution: Resolution) => api.resolve(id, item.id, resolution), {
    refreshes: ["tasks"],
    showsError: true,
    onSuccess: () => setEdited(undefined),
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // Steps that a person sends take the place of the agent's rationale too.
        const isChanged = edited && JSON.stringify(edited) !== JSON.stringify(steps);
        resolve.mutate({ approve: true, steps: isChanged ? proposalOf(edited) : undefined });
      }}
    >
      <Stack gap="sm">
        <Heading />
        {edited ? <PlanEditor steps={edited} onChange={setEdited} /> : <Proposed steps={steps} />}
        {!isRejecting && <Fault error={resolve.error} />}
        <Group gap="xs">
          <IfMay to="approve">
            <Button type="submit" size="xs" loading={resolve.isPending}>
              {edited ? t.runEdited : t.approve}
            </Button>
            <Button variant="default" size="xs" onClick={() => setEdited(edited ? undefined : steps)}>
              {edited ? t.discard : common.edit}
            </Button>
          </IfMay>
          <Button variant="subtle" color="gray" size="xs" onClick={() => setIsRejecting(true)}>
            {t.reject}
          </Button>
        </Group>
      </Stack>
      {isRejecting && (
        <RejectDialog
          command={resolve}
          onReject={(reason) => resolve.mutate({ approve: false, reason })}
          onClose={() => setIsRejecting(false)}
        />
      )}
    </form>
  );
}

/** They outlast a reload. */
function useEdits(name: string) {
  const [edited, setEdited] = useState(() => readSaved(name) as DraftStep[] | undefined);
  const change = (steps: DraftStep[] | undefined) => {
    setEdited(steps);
    save(name, steps);
  };
  return [edited, change] as const;
}

/** The pending item has the title and the rationale only as prose. The call that it holds up has them apart. */
function Heading() {
  const proposal = [...useTimeline().actions.values()].findLast(({ call }) => call.name === "planning");
  const { title, rationale }: { title?: unknown; rationale?: unknown } = proposal?.call.arguments ?? {};
  if (typeof title !== "string") return null;
  return (
    <div>
      <Text size="sm" fw={600}>
        {title}
      </Text>
      {typeof rationale === "string" && (
        <Text size="sm" c="dimmed">
          {rationale}
        </Text>
      )}
    </div>
  );
}

function Proposed({ steps }: { steps: DraftStep[] }) {
  const t = useWords(words);
  return (
    <Stack component="ol" gap={4} m={0} p={0}>
      {steps.map(({ id, title, needs, agent, redo, check }) => (
        <li key={id} className={css.draft} data-id={id}>
          <div className={css.body}>
            <Text size="sm">{title}</Text>
            <div className={css.facts}>
              {needs.length > 0 && <span>{t.needs(needs)}</span>}
              {agent && <span>{agent}</span>}
              {redo && <span>{t.redo}</span>}
              {check && (
                <span>
                  {t.check}{" "}
                  <code>
                    <Visible text={check} />
                  </code>
                </span>
              )}
            </div>
          </div>
        </li>
      ))}
    </Stack>
  );
}

interface RejectProps {
  command: { isPending: boolean; error: Error | null };
  onReject(reason: string | undefined): void;
  onClose(): void;
}

function RejectDialog({ onReject, ...dialog }: RejectProps) {
  const t = useWords(words);
  const [reason, setReason] = useState("");
  return (
    <Dialog title={t.rejectTitle} verb={t.reject} onSubmit={() => onReject(reason.trim() || undefined)} {...dialog}>
      <NoteField
        label={t.replanText}
        description={t.rejectAdvice}
        value={reason}
        onChange={({ target }) => setReason(target.value)}
      />
    </Dialog>
  );
}
