import { Button } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { CalendarClock, Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../base/api";
import { POLL_MS } from "../base/queries";
import { useWords } from "../base/words";
import { IfMay } from "../parts/if-may";
import { Page } from "../parts/page";
import { Rows } from "../parts/rows";
import { Empty, Loaded } from "../parts/states";
import { CreateSchedule } from "./create";
import { ScheduleRow } from "./row";
import { words } from "./words";

export default function SchedulesScreen() {
  const t = useWords(words);
  const [isCreating, setIsCreating] = useState(false);
  const query = useQuery({
    queryKey: ["schedules"],
    queryFn: () => api.listSchedules(),
    refetchInterval: POLL_MS,
    // "In 5m" has to move on although the answer stays the same.
    notifyOnChangeProps: "all",
  });
  const create = (
    <IfMay to="change">
      <Button leftSection={<Plus size={16} />} onClick={() => setIsCreating(true)}>
        {t.create}
      </Button>
    </IfMay>
  );
  return (
    <Page title={t.title} description={t.description} actions={create}>
      <Loaded query={query}>
        {({ schedules }) =>
          schedules.length === 0 ? (
            <Empty icon={CalendarClock} title={t.empty}>
              {t.emptyAdvice}
            </Empty>
          ) : (
            <Rows label={t.title}>
              {schedules.toReversed().map((schedule) => (
                <ScheduleRow key={schedule.id} schedule={schedule} />
              ))}
            </Rows>
          )
        }
      </Loaded>
      {isCreating && <CreateSchedule onClose={() => setIsCreating(false)} />}
    </Page>
  );
}
