import { Skeleton, Text } from "@mantine/core";
import { oneLine } from "@tenax/core/text";
import { Link, useLocation } from "wouter";
import { useWords } from "../base/words";
import { StatusIcon, shownStatusOf } from "../parts/status";
import { useTaskList } from "./lists";
import css from "./tasks.module.css";
import { words } from "./words";

const SIZES = { pending: 10, blocked: 3, page: 20 };

export function RecentTasks() {
  const t = useWords(words);
  const [path] = useLocation();
  const { data, error } = useTaskList({}, SIZES);
  const tasks = data && [...data.urgent, ...data.others].slice(0, SIZES.page);
  return (
    <section aria-label={t.recent}>
      <Text size="xs" fw={500} c="dimmed" px={8} pt={8} pb={4}>
        {t.recent}
      </Text>
      {!tasks && !error && <Skeleton h={12} m={8} w="70%" />}
      {(tasks ? tasks.length === 0 : error) && (
        <Text size="xs" c="dimmed" px={8}>
          {tasks ? t.noRecent : t.recentFailed}
        </Text>
      )}
      {tasks?.map((task) => {
        const [href, prompt] = [`/tasks/${task.id}`, oneLine(task.prompt, 120)];
        return (
          <Link key={task.id} href={href} title={prompt} className={css.recent} aria-current={path === href && "page"}>
            <StatusIcon status={shownStatusOf(task)} size={14} />
            <span>{prompt}</span>
          </Link>
        );
      })}
    </section>
  );
}
