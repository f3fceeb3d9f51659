import { Badge } from "@mantine/core";
import type { StepStatus, Task, TaskStatus } from "@tenax/core/task";
import {
  Ban,
  Circle,
  CircleCheck,
  CircleDashed,
  CirclePause,
  CircleX,
  Clock,
  Hand,
  LoaderCircle,
  type LucideIcon,
  OctagonAlert,
  SkipForward,
} from "lucide-react";
import { commonWords } from "../base/common-words";
import type { Tone } from "../base/theme";
import { useWords } from "../base/words";

export type ShownStatus = TaskStatus | StepStatus | "needs_you" | "paused" | "denied";

/** Each has a shape of its own, so that none is told by colour alone. */
export const STATUS_LOOKS: Record<ShownStatus, { icon: LucideIcon; tone: Tone }> = {
  queued: { icon: CircleDashed, tone: "gray" },
  not_started: { icon: Circle, tone: "gray" },
  running: { icon: LoaderCircle, tone: "blue" },
  in_progress: { icon: LoaderCircle, tone: "blue" },
  waiting: { icon: Clock, tone: "gray" },
  needs_you: { icon: Hand, tone: "orange" },
  paused: { icon: CirclePause, tone: "gray" },
  denied: { icon: Ban, tone: "gray" },
  completed: { icon: CircleCheck, tone: "green" },
  blocked: { icon: OctagonAlert, tone: "orange" },
  failed: { icon: CircleX, tone: "red" },
  cancelled: { icon: Ban, tone: "gray" },
  skipped: { icon: SkipForward, tone: "gray" },
};

export const shownStatusOf = ({ status, pending, isPaused }: Task): ShownStatus =>
  pending.length > 0 ? "needs_you" : isPaused ? "paused" : status;

const spinOf = (status: ShownStatus) => (STATUS_LOOKS[status].icon === LoaderCircle ? "spins" : undefined);

export function StatusIcon({ status, size = 16 }: { status: ShownStatus; size?: number }) {
  const { icon: Icon, tone } = STATUS_LOOKS[status];
  const label = useWords(commonWords).status[status];
  const style = { color: `var(--mantine-color-${tone}-text)`, flex: "none" };
  return <Icon role="img" aria-label={label} size={size} style={style} className={spinOf(status)} />;
}

export function StatusBadge({ status }: { status: ShownStatus }) {
  const { icon: Icon, tone } = STATUS_LOOKS[status];
  return (
    <Badge color={tone} fz="xs" h={22} px={8} flex="none" leftSection={<Icon size={12} className={spinOf(status)} />}>
      {useWords(commonWords).status[status]}
    </Badge>
  );
}
