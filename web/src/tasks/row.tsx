import { Menu, Text } from "@mantine/core";
import type { Task } from "@tenax/core/task";
import { oneLine } from "@tenax/core/text";
import { Ellipsis, Trash2 } from "lucide-react";
import { Link } from "wouter";
import { commonWords } from "../base/common-words";
import { useFormats } from "../base/format";
import { useRights } from "../base/queries";
import { useWords } from "../base/words";
import { IconButton } from "../parts/buttons";
import { IfMay } from "../parts/if-may";
import { STATUS_LOOKS, StatusIcon, shownStatusOf } from "../parts/status";
import { useControls } from "./controls";
import type { Filters } from "./filters";
import { Labels } from "./labels";
import css from "./tasks.module.css";
import { BudgetRing, Cost } from "./usage";
import { words } from "./words";

/** The commonest of Markdown's, which would clutter a line of an answer. */
const MARKS = /\*\*|`|(?<=^| )#+ |!?\[(?=[^\]]*\]\()|\]\([^)]*\)/g;

export function TaskRow({ task, filters, onDelete }: { task: Task; filters: Filters; onDelete(): void }) {
  const t = useWords(words);
  const common = useWords(commonWords);
  const { ago, date } = useFormats();
  const controls = useControls(task);
  const owner = useRights().seeAll && task.owner;
  const status = shownStatusOf(task);
  const doing = task.plan?.steps.find((step) => step.status === "in_progress")?.title;
  const detail = task.reason ?? (status === "completed" ? task.answer : doing);
  return (
    <li className={css.row}>
      <StatusIcon status={status} />
      <div className={css.text}>
        <Link href={`/tasks/${task.id}`} className={css.prompt}>
          {oneLine(task.prompt, 200)}
        </Link>
        <Text size="xs" c="dimmed" className={css.detail}>
          <span style={{ color: `var(--mantine-color-${STATUS_LOOKS[status].tone}-text)` }}>
            {common.status[status]}
          </span>
          {owner && ` · ${owner}`}
          {detail && ` · ${oneLine(detail, 240).replace(MARKS, "")}`}
        </Text>
      </div>
      <div className={css.facts}>
        <span className={css.labels}>
          <Labels labels={task.labels} within={filters} />
        </span>
        <span className={css.usage}>
          <BudgetRing task={task} />
          <Cost of={task.usage} />
        </span>
        <time dateTime={task.createdAt} title={date(task.createdAt)}>
          {ago(task.createdAt)}
        </time>
      </div>
      <IfMay to="change">
        <Menu position="bottom-end">
          <Menu.Target>
            <IconButton icon={Ellipsis} label={t.actions} loading={controls.some(({ isPending }) => isPending)} />
          </Menu.Target>
          <Menu.Dropdown>
            {controls.map(({ verb, icon: Icon, label, run }) => (
              <Menu.Item key={verb} leftSection={<Icon size={15} />} onClick={run}>
                {label}
              </Menu.Item>
            ))}
            <Menu.Item color="red" leftSection={<Trash2 size={15} />} onClick={onDelete}>
              {common.delete}
            </Menu.Item>
          </Menu.Dropdown>
        </Menu>
      </IfMay>
    </li>
  );
}
