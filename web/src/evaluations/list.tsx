import { Anchor, Box, Group, Stack, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { percent } from "@tenax/core/eval-numbers";
import { summarize } from "@tenax/core/eval-summary";
import type { Evaluation } from "@tenax/core/evals";
import { FlaskConical } from "lucide-react";
import { useMemo } from "react";
import { Link } from "wouter";
import { api } from "../base/api";
import { useFormats } from "../base/format";
import { POLL_MS } from "../base/queries";
import { useWords } from "../base/words";
import { Code } from "../parts/code";
import { Page } from "../parts/page";
import { Rows } from "../parts/rows";
import { Empty, Loaded } from "../parts/states";
import { StatusIcon } from "../parts/status";
import { RunProgress } from "./progress";
import { words } from "./words";

/** The list has every trial of every run, so it is asked for less often while nothing moves. */
const IDLE_POLL_MS = 5 * POLL_MS;
const isIdle = (all: Evaluation[] = []) => all.length > 0 && all.every(({ status }) => status !== "running");

export function EvaluationList() {
  const t = useWords(words);
  const query = useQuery({
    queryKey: ["evaluations"],
    queryFn: () => api.evaluations.list(),
    refetchInterval: ({ state }) => (isIdle(state.data?.evaluations) ? IDLE_POLL_MS : POLL_MS),
  });
  const command = (
    <Box w={280} maw="100%" ta="left">
      <Code text="tenax eval starter" />
    </Box>
  );
  return (
    <Page title={t.title} description={t.description}>
      <Loaded query={query}>
        {({ evaluations }) =>
          evaluations.length === 0 ? (
            <Empty icon={FlaskConical} title={t.empty} action={command}>
              {t.emptyAdvice}
            </Empty>
          ) : (
            <Rows label={t.title}>
              {evaluations.map((evaluation) => (
                <EvaluationRow key={evaluation.id} evaluation={evaluation} />
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Page>
  );
}

function EvaluationRow({ evaluation }: { evaluation: Evaluation }) {
  const t = useWords(words);
  const { date } = useFormats();
  const { variants } = useMemo(() => summarize([evaluation]), [evaluation]);
  const { id, name, status, cases, repeats, createdAt } = evaluation;
  return (
    <Stack component="li" gap={8}>
      <Group justify="space-between" gap="6px 24px">
        <Stack gap={0} flex="1 1 16rem">
          <Group gap={8} wrap="nowrap">
            <StatusIcon status={status} />
            <Anchor component={Link} href={`/evaluations/${id}`} size="sm" fw={500} c="inherit" lh="24px">
              {name}
            </Anchor>
          </Group>
          <Text size="xs" c="dimmed" pl={24}>
            {t.size(cases.length, repeats)} · {date(createdAt)}
          </Text>
        </Stack>
        <Group gap="4px 24px" pl={24}>
          {variants.map(({ name, passRate }) => (
            <Box key={name} maw={140} ta={{ sm: "right" }}>
              <Text size="sm" fw={600} lh="24px">
                {passRate === undefined ? "–" : percent(passRate)}
              </Text>
              <Text size="xs" c="dimmed" truncate title={name}>
                {variants.length > 1 ? name : t.passRate}
              </Text>
            </Box>
          ))}
        </Group>
      </Group>
      {status === "running" && (
        <Box pl={24}>
          <RunProgress evaluation={evaluation} />
        </Box>
      )}
    </Stack>
  );
}
