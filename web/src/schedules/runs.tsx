import { ActionIcon, Anchor, Group, Text, Tooltip } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SCHEDULE_LABEL, type Schedule } from "@tenax/core/schedule";
import { hasEnded } from "@tenax/core/task";
import { Link } from "wouter";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useFormats } from "../base/format";
import { POLL_MS } from "../base/queries";
import { useWords } from "../base/words";
import { StatusIcon, shownStatusOf } from "../parts/status";
import { words } from "./words";

const SHOWN = 8;

/** Oldest first, as on a timeline. */
export function RecentRuns({ schedule: { id, runs, lastRun } }: { schedule: Schedule }) {
  const t = useWords(words);
  const { status } = useWords(commonWords);
  const { date } = useFormats();
  const label = `${SCHEDULE_LABEL}:${id}`;
  const { data } = useQuery({
    // The list of schedules tells of each new run, so an idle schedule costs no requests.
    queryKey: ["tasks", "runs", id, lastRun],
    queryFn: () => api.list({ label: [label], limit: SHOWN }),
    enabled: runs > 0,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => state.data?.tasks.some((task) => !hasEnded(task.status)) && POLL_MS,
  });
  return (
    <Group role="group" aria-label={t.recentRuns} gap={0} mih={26}>
      {runs > 0 ? (
        <Anchor component={Link} href={`/tasks?label=${label}`} size="xs" c="dimmed" mr={6}>
          {t.runs(runs)}
        </Anchor>
      ) : (
        <Text size="xs" c="dimmed">
          {t.noRuns}
        </Text>
      )}
      {data?.tasks.toReversed().map((task) => {
        const name = `${status[shownStatusOf(task)]} · ${date(task.createdAt)}`;
        return (
          <Tooltip key={task.id} label={name}>
            <ActionIcon component={Link} href={`/tasks/${task.id}`} aria-label={name} size={26}>
              <StatusIcon status={shownStatusOf(task)} />
            </ActionIcon>
          </Tooltip>
        );
      })}
    </Group>
  );
}
