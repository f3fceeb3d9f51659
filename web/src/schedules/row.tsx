import { Badge, Button, Group, Stack, Text } from "@mantine/core";
import { DEFAULT_AGENT } from "@tenax/core/agents";
import type { Schedule } from "@tenax/core/schedule";
import { Pause, Play, Trash2, TriangleAlert, Zap } from "lucide-react";
import { useState } from "react";
import { api } from "../base/api";
import { commonWords } from "../base/common-words";
import { useFormats } from "../base/format";
import { useCommand } from "../base/queries";
import { useStore } from "../base/store";
import { language, useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { DeleteDialog } from "../parts/delete-dialog";
import { IfMay } from "../parts/if-may";
import { RecentRuns } from "./runs";
import { describeTimetable } from "./timetable";
import { words } from "./words";

export function ScheduleRow({ schedule }: { schedule: Schedule }) {
  const t = useWords(words);
  const { cron, every, timezone, task, keepWorkspace } = schedule;
  const facts = [
    describeTimetable(schedule, useStore(language)) ?? cron ?? every,
    cron && timezone,
    task.agent !== DEFAULT_AGENT && task.agent,
    keepWorkspace && t.keepsFiles,
  ];
  return (
    <Stack component="li" gap={6}>
      <Group justify="space-between" align="flex-start" gap="6px 24px">
        <Stack gap={2} flex="1 1 20rem">
          <Text size="sm" fw={500} lineClamp={3} title={task.prompt}>
            {task.prompt}
          </Text>
          <Text size="sm" c="dimmed" title={cron}>
            {facts.filter(Boolean).join(" · ")}
          </Text>
        </Stack>
        <NextRun schedule={schedule} />
      </Group>
      <Lapses schedule={schedule} />
      <Group justify="space-between" gap={6}>
        <RecentRuns schedule={schedule} />
        <IfMay to="change">
          <Controls schedule={schedule} />
        </IfMay>
      </Group>
    </Stack>
  );
}

function NextRun({ schedule: { nextRunAt } }: { schedule: Schedule }) {
  const t = useWords(words);
  const { ago, date } = useFormats();
  if (!nextRunAt) {
    return (
      <Badge color="gray" fz="xs" h={22} leftSection={<Pause size={12} />}>
        {t.paused}
      </Badge>
    );
  }
  return (
    <Stack gap={2} ta={{ sm: "right" }}>
      <Text size="sm">{Date.parse(nextRunAt) > Date.now() ? `${t.next}${ago(nextRunAt)}` : t.due}</Text>
      <Text size="xs" c="dimmed">
        {date(nextRunAt)}
      </Text>
    </Stack>
  );
}

function Lapses({ schedule: { heldUp, skipped, superseded } }: { schedule: Schedule }) {
  const t = useWords(words);
  const { date } = useFormats();
  const lines = [
    heldUp && `${t.heldUp} · ${heldUp}`,
    skipped && `${t.skipped(skipped.count, date(skipped.lastAt))} · ${skipped.reason}`,
    superseded && `${t.superseded(superseded.count, date(superseded.lastAt))} · ${superseded.reason}`,
  ];
  return lines.filter(Boolean).map((line) => (
    <Group key={line} gap={6} wrap="nowrap" align="flex-start" c="var(--mantine-color-orange-text)">
      <TriangleAlert size={13} style={{ flex: "none", marginTop: 2 }} />
      <Text size="xs">{line}</Text>
    </Group>
  ));
}

function Controls({ schedule: { id, paused, task } }: { schedule: Schedule }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const [isDeleting, setIsDeleting] = useState(false);
  const refreshes = ["schedules"];
  const trigger = useCommand(() => api.controlSchedule(id, "trigger"), { refreshes });
  const toggle = useCommand(() => api.controlSchedule(id, paused ? "resume" : "pause"), { refreshes });
  return (
    <Group gap={4} ml="auto">
      <Button
        variant="default"
        size="compact-sm"
        fz="xs"
        leftSection={<Zap size={13} />}
        loading={trigger.isPending}
        onClick={() => trigger.mutate()}
      >
        {t.runNow}
      </Button>
      <IconButton icon={paused ? Play : Pause} label={paused ? t.resume : t.pause} onClick={() => toggle.mutate()} />
      <IconButton icon={Trash2} label={common.delete} onClick={() => setIsDeleting(true)} />
      {isDeleting && (
        <DeleteDialog
          title={t.deleteTitle}
          name={task.prompt}
          consequence={t.deleteConsequence}
          remove={() => api.removeSchedule(id)}
          refreshes={refreshes}
          onClose={() => setIsDeleting(false)}
        />
      )}
    </Group>
  );
}
