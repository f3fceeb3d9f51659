import { Button, Group, Stack, Text } from "@mantine/core";
import type { MemoryQuery } from "@tenax/core/memory";
import { Lightbulb, NotebookPen, Plus, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { commonWords } from "../../base/common-words";
import { useWords } from "../../base/words";
import { IfMay } from "../../parts/if-may";
import { Rows } from "../../parts/rows";
import { Empty, Loaded } from "../../parts/states";
import { useMemories } from "../queries";
import { SearchBox } from "../search-box";
import { words } from "../words";
import { MemoryDialog } from "./dialog";
import { MemoryRow } from "./row";

export function Lessons() {
  const t = useWords(words);
  const empty = (
    <Empty icon={Lightbulb} title={t.noLessons}>
      {t.noLessonsAdvice}
    </Empty>
  );
  return (
    <MemoryList query={{ accepted: false }} label={t.tabs.lessons} empty={empty}>
      <Text size="sm" c="dimmed">
        {t.lessonsAdvice}
      </Text>
    </MemoryList>
  );
}

export function Notes() {
  const t = useWords(words);
  const [q, setQ] = useState("");
  const [isAdding, setIsAdding] = useState(false);
  const empty = (
    <Empty icon={q ? SearchX : NotebookPen} title={q ? t.noMatch : t.noNotes}>
      {q ? t.noMatchAdvice : t.noNotesAdvice}
    </Empty>
  );
  return (
    <Stack gap="sm">
      <Group gap="xs">
        <SearchBox label={t.searchMemory} onSearch={setQ} />
        <IfMay to="change">
          <Button leftSection={<Plus size={16} />} onClick={() => setIsAdding(true)}>
            {t.addNote}
          </Button>
        </IfMay>
      </Group>
      <MemoryList query={{ accepted: true, q: q || undefined }} label={t.tabs.memory} empty={empty} />
      {isAdding && <MemoryDialog onClose={() => setIsAdding(false)} />}
    </Stack>
  );
}

interface Props {
  query: MemoryQuery;
  label: string;
  empty: ReactNode;
  /** Above a list that is not empty. */
  children?: ReactNode;
}

function MemoryList({ query, label, empty, children }: Props) {
  const t = useWords(commonWords);
  const { data, error, refetch, hasNextPage, fetchNextPage, isFetchingNextPage } = useMemories(query);
  if (data?.length === 0) return empty;
  return (
    <Loaded query={{ data, error, refetch }}>
      {(memories) => (
        <Stack gap="sm">
          {children}
          <Rows label={label}>
            {memories.map((memory) => (
              <MemoryRow key={memory.id} memory={memory} />
            ))}
          </Rows>
          {hasNextPage && (
            <Button variant="default" mx="auto" loading={isFetchingNextPage} onClick={() => fetchNextPage()}>
              {t.showMore}
            </Button>
          )}
        </Stack>
      )}
    </Loaded>
  );
}
