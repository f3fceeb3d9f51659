import { Group, Title } from "@mantine/core";
import { oneLine } from "@tenax/core/text";
import { GitFork } from "lucide-react";
import { useEffect } from "react";
import { navigate } from "wouter/use-browser-location";
import { queries } from "../base/api";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { StatusBadge, StatusIcon, shownStatusOf } from "../parts/status";
import { useControls } from "../tasks/controls";
import { useTask } from "./context";
import { TaskDetails } from "./details";
import { TaskMenu } from "./menu";
import { screenWords } from "./screen-words";

export function TaskHeader() {
  const t = useWords(screenWords);
  const task = useTask();
  const controls = useControls(task);
  const status = shownStatusOf(task);
  // The sidebar would otherwise disagree until its next poll.
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new status is the occasion
  useEffect(() => void queries.invalidateQueries({ queryKey: ["tasks"] }), [status]);
  return (
    <Group
      h={{ base: 44, sm: 52 }}
      pl={{ base: 14, sm: 20 }}
      pr={{ base: 8, sm: 12 }}
      gap={4}
      flex="none"
      wrap="nowrap"
    >
      <Group flex={1} miw={0} gap="xs" wrap="nowrap">
        <Group hiddenFrom="sm">
          <StatusIcon status={status} />
        </Group>
        <Title order={1} fz="md" miw={0} textWrap="nowrap" style={{ overflow: "hidden", textOverflow: "ellipsis" }}>
          {oneLine(task.prompt, 200)}
        </Title>
        {task.forkedFrom && (
          <IconButton icon={GitFork} label={t.openOrigin} onClick={() => navigate(`/tasks/${task.forkedFrom?.task}`)} />
        )}
        <Group visibleFrom="sm" flex="none">
          <StatusBadge status={status} />
        </Group>
      </Group>
      <TaskDetails />
      {controls.map(({ verb, icon, label, isPending, run }) => (
        // Pause and resume are one button, which keeps the focus.
        <IconButton
          key={String(verb === "cancel")}
          icon={icon}
          label={label}
          aria-busy={isPending}
          onClick={() => isPending || run()}
        />
      ))}
      <TaskMenu />
    </Group>
  );
}
