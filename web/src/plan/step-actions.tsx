import { Button, Menu } from "@mantine/core";
import { isDone } from "@tenax/core/plan";
import type { Step } from "@tenax/core/task";
import { Ellipsis, GitFork, ListFilter, RotateCw, SkipForward } from "lucide-react";
import { api } from "../base/api";
import { useCommand } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { IfMay } from "../parts/if-may";
import { show, useFeed, useIsSideBySide, useView } from "../task/context";
import { ForkDialog } from "../task/fork";
import { canRetry, hasBegun, useSteering } from "./steps";
import { words } from "./words";

export function RetryButton({ step }: { step: Step }) {
  const retry = useSteering("retryStep", step);
  return (
    <IfMay to="change">
      <Button
        variant="default"
        size="xs"
        flex="none"
        leftSection={<RotateCw size={13} />}
        loading={retry.isPending}
        onClick={() => retry.mutate()}
      >
        {useWords(words).retry}
      </Button>
    </IfMay>
  );
}

export function SkipButton({ step }: { step: Step }) {
  const skip = useSteering("skipStep", step);
  return (
    <IfMay to="change">
      <Button variant="subtle" color="gray" size="xs" loading={skip.isPending} onClick={() => skip.mutate()}>
        {useWords(words).skip}
      </Button>
    </IfMay>
  );
}

/** A finished step is forked where it ended, and any other where it last began. That event may not be loaded. */
async function momentOf(taskId: string, step: Step): Promise<number | undefined> {
  const status = isDone(step) ? step.status : "in_progress";
  const events = (await api.history(taskId, { type: "step", limit: 1000 })).flatMap(({ id, event }) =>
    event.type === "step" && event.data.title === step.title && event.data.status === status
      ? { id, of: event.data.id }
      : [],
  );
  // A later plan may have kept the step under another id.
  return (events.findLast(({ of }) => of === step.id) ?? events.at(-1))?.id;
}

export function StepMenu({ step, steps }: { step: Step; steps: Step[] }) {
  const t = useWords(words);
  const { id } = useFeed();
  const isOnly = useView().step === step.id;
  const isSideBySide = useIsSideBySide();
  // Where a pane covers the conversation, it gives way.
  const showOnly = (only?: string) => show(isSideBySide ? { step: only } : { step: only, pane: undefined });
  const [retry, skip] = [useSteering("retryStep", step), useSteering("skipStep", step)];
  const moment = useCommand(async () => (await momentOf(id, step)) ?? Promise.reject(new Error(t.noMoment)));
  return (
    <>
      <Menu position="bottom-end">
        <Menu.Target>
          <IconButton icon={Ellipsis} label={t.actions(step.id)} />
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item leftSection={<ListFilter size={15} />} onClick={() => showOnly(isOnly ? undefined : step.id)}>
            {isOnly ? t.all : t.only}
          </Menu.Item>
          <IfMay to="change">
            {(isDone(step) || hasBegun(step, steps)) && (
              <Menu.Item leftSection={<GitFork size={15} />} onClick={() => moment.mutate()}>
                {t.fork}
              </Menu.Item>
            )}
            {canRetry(step, steps) && (
              <Menu.Item leftSection={<RotateCw size={15} />} onClick={() => retry.mutate()}>
                {t.retry}
              </Menu.Item>
            )}
            {!isDone(step) && (
              <Menu.Item leftSection={<SkipForward size={15} />} onClick={() => skip.mutate()}>
                {t.skip}
              </Menu.Item>
            )}
          </IfMay>
        </Menu.Dropdown>
      </Menu>
      {moment.isSuccess && (
        <ForkDialog
          afterEvent={moment.data}
          title={isDone(step) ? t.forkAfter(step.id) : t.forkAt(step.id)}
          onClose={moment.reset}
        />
      )}
    </>
  );
}
