import { Anchor, Button, Group, Paper, Stack, Title } from "@mantine/core";
import type { Task } from "@tenax/core/task";
import { ChevronLeft, ChevronRight, Inbox, SearchX } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import { useWords } from "../base/words";
import { Page } from "../parts/page";
import { Empty, Fault, Loaded } from "../parts/states";
import { DeleteTask } from "./delete";
import { FilterBar } from "./filter-bar";
import { addressOf, type Filters, useFilters } from "./filters";
import { useTaskList } from "./lists";
import { TaskRow } from "./row";
import { words } from "./words";

const SIZES = { pending: 20, blocked: 5, page: 30 };

export default function TasksScreen() {
  const t = useWords(words);
  const { filters, pages } = useFilters();
  const list = useTaskList(filters, SIZES, pages.at(-1));
  const [doomed, setDoomed] = useState<Task>();
  const top = useRef<HTMLDivElement>(null);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another page is the occasion
  useEffect(() => void top.current?.scrollIntoView({ block: "end" }), [pages.length]);
  const close = () => setDoomed(undefined);
  const shown = [...(list.data?.urgent ?? []), ...(list.data?.others ?? [])];
  const labels = shown.flatMap((task) => Object.entries(task.labels).map((pair) => pair.join(":")));
  const rowsOf = (tasks: Task[]) =>
    tasks.map((task) => <TaskRow key={task.id} task={task} filters={filters} onDelete={() => setDoomed(task)} />);
  return (
    <Page title={t.title}>
      <div ref={top}>
        <FilterBar filters={filters} knownLabels={[...new Set(labels)].sort()} />
      </div>
      {list.data && <Fault error={list.error} />}
      <Loaded query={list}>
        {({ urgent, overflows, others, next }) => (
          <Stack gap="lg" aria-busy={list.isPlaceholderData}>
            {urgent.length > 0 && (
              <Section title={t.attention} rows={rowsOf(urgent)}>
                {overflows.map((status) => (
                  <Anchor key={status} component={Link} href={addressOf({ ...filters, status })} size="xs">
                    {t.seeAll[status]}
                  </Anchor>
                ))}
              </Section>
            )}
            {others.length > 0 && <Section title={urgent.length > 0 ? t.others : undefined} rows={rowsOf(others)} />}
            {shown.length === 0 && <Nothing isFiltered={addressOf(filters, pages) !== addressOf({})} />}
            {!list.isPlaceholderData && <Pager filters={filters} pages={pages} next={next} />}
          </Stack>
        )}
      </Loaded>
      {doomed && <DeleteTask task={doomed} onClose={close} />}
    </Page>
  );
}

function Section({ title, rows, children }: { title?: string; rows: ReactNode; children?: ReactNode }) {
  return (
    <Stack component="section" aria-label={title} gap={8}>
      {title && (
        <Group gap="sm">
          <Title order={2} fz="sm" mr="auto">
            {title}
          </Title>
          {children}
        </Group>
      )}
      <Paper component="ul" withBorder m={0} p={0} style={{ overflow: "hidden" }}>
        {rows}
      </Paper>
    </Stack>
  );
}

function Nothing({ isFiltered }: { isFiltered: boolean }) {
  const t = useWords(words);
  const action = (
    <Button component={Link} href={isFiltered ? "/tasks" : "/"} variant="default">
      {isFiltered ? t.clear : t.newTask}
    </Button>
  );
  return (
    <Empty icon={isFiltered ? SearchX : Inbox} title={isFiltered ? t.noMatch : t.none} action={action}>
      {isFiltered ? t.noMatchAdvice : t.noneAdvice}
    </Empty>
  );
}

function Pager({ filters, pages, next }: { filters: Filters; pages: string[]; next?: string }) {
  const t = useWords(words);
  const look = { component: Link, variant: "default", size: "xs" } as const;
  return (
    <Group>
      {pages.length > 0 && (
        <Button {...look} href={addressOf(filters, pages.slice(0, -1))} leftSection={<ChevronLeft size={14} />}>
          {t.newer}
        </Button>
      )}
      {next && (
        <Button
          {...look}
          href={addressOf(filters, [...pages, next])}
          ml="auto"
          rightSection={<ChevronRight size={14} />}
        >
          {t.older}
        </Button>
      )}
    </Group>
  );
}
